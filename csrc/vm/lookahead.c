#include "vm/lookahead.h"

void sx_plan_fetches(SxLookahead *SX_RESTRICT ahead, SxExtent *extents, size_t count)
{
    size_t planned = 0;
    for (size_t at = 0; count && planned + count <= SX_MOST_FETCHES;) {
        /* Until the shortest extent ends, each has a turn. */
        size_t shortest = 0;
        for (size_t k = 1; k < count; k++)
            shortest = extents[k].size < extents[shortest].size ? k : shortest;
        for (; at < extents[shortest].size && planned + count <= SX_MOST_FETCHES;
             at += SX_FETCHED_BYTES)
            for (size_t k = 0; k < count; k++)
                ahead->address[planned++] = extents[k].start + at;
        extents[shortest] = extents[--count];
    }
    ahead->next = 0;
    ahead->count = planned;
}
