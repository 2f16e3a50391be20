#include "vm/lookahead.h"

void sx_plan_fetches(SxLookahead *SX_RESTRICT ahead, const SxExtent *extents, size_t count)
{
    bool is_alike = count == ahead->extent_count;
    for (size_t k = 0; k < count; k++) {
        size_t planned = ahead->extents[k].size, slack = planned / 8;
        is_alike &= extents[k].size + slack - planned <= 2 * slack;
        ahead->extents[k].start = extents[k].start;
    }
    ahead->next = 0;
    if (is_alike)
        return;
    memcpy(ahead->extents, extents, count * sizeof *extents);
    ahead->extent_count = count;
    size_t planned = 0, before = SIZE_MAX;
    for (size_t at = 0; planned != before && planned + count <= SX_MOST_FETCHES;
         at += SX_FETCHED_BYTES) {
        before = planned;
        for (size_t k = 0; k < count; k++) {
            ahead->fetches[planned].extent = (uint16_t)k;
            ahead->fetches[planned].offset = (uint16_t)at;
            planned += at < extents[k].size;
        }
    }
    ahead->count = planned;
}
