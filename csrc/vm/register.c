#include "vm/register.h"

#include "base/calendar.h"

void sx_write_views(SxText *SX_RESTRICT views, const SxCompact *compact)
{
    const uint32_t *offsets = compact->values;
    uintptr_t base = compact->base;
    size_t rows = compact->rows, len = compact->len, stride = compact->stride;
    if (compact->form == SX_CODES) {
        for (size_t row = 0; row < rows; row++)
            memcpy(views + row, (const SxText *)base + ((const uint8_t *)compact->values)[row],
                   sizeof *views);
        return;
    }
    if (compact->form == SX_EVEN) {
        for (size_t row = 0; row < rows; row++, base += stride) {
            SX_KEEP_SCALAR(base);
            views[row] = (SxText){(const uint8_t *)base, len};
        }
        return;
    }
    for (size_t row = 0, start = offsets[0]; row < rows; row++) {
        size_t end = offsets[row + 1];
        SX_KEEP_SCALAR(end);
        views[row] = (SxText){(const uint8_t *)(base + start), end - start};
        start = end;
    }
    for (size_t k = 0; k < compact->patches.count; k++)
        views[compact->patches.row[k]] = compact->patches.text[k];
}

/* A count far outside the calendar stays before or after every date. */
SX_INLINE int64_t ticks_in_order(int64_t count, int64_t unit)
{
    int64_t most = SX_END_OF_TIME / unit;
    return (count > most ? most : count < -most ? -most : count) * unit + SX_UNIX_EPOCH * SX_DAY;
}

void sx_expand_now(SxRegister *reg)
{
    const SxCompact *compact = &reg->compact;
    const int64_t *microseconds = compact->values;
    const int32_t *days = compact->values;
    int64_t *SX_RESTRICT ticks = reg->own;
    size_t rows = compact->rows;
    if (reg->unchecked)
        for (size_t row = 0; row < rows; row++)
            ticks[row] = compact->form == SX_DAYS ? ticks_in_order(days[row], SX_DAY)
                                                  : ticks_in_order(microseconds[row], 10);
    else if (compact->form == SX_MICROSECONDS)
        for (size_t row = 0; row < rows; row++)
            ticks[row] = microseconds[row] * 10 + SX_UNIX_EPOCH * SX_DAY;
    else if (compact->form == SX_DAYS)
        for (size_t row = 0; row < rows; row++)
            ticks[row] = (days[row] + SX_UNIX_EPOCH) * SX_DAY;
    else
        sx_write_views(reg->own, compact);
    reg->unexpanded = false;
}

uint32_t sx_longest_step(SxLookahead *ahead, const uint32_t *offsets, size_t rows)
{
    uint32_t longest = 0;
    const uint32_t *ends = offsets + 1;
    SX_KEEP_SCALAR(ends); /* or GCC would carry each end over to the next row */
    SX_REDUCE(ahead, uint32_t, longest, SX_MOST, row, rows, ends[row] - offsets[row]);
    return longest;
}

/* Most columns have no negative value, and need only the first, cheaper pass. */
#define REACH_OF(name, Bits)                                                                       \
    static uint64_t name(SxLookahead *ahead, const Bits *values, size_t count)                     \
    {                                                                                              \
        Bits bits = 0, flipped = 0;                                                                \
        SX_REDUCE(ahead, Bits, bits, SX_OR, row, count, values[row]);                              \
        if (!(bits >> (8 * sizeof bits - 1)))                                                      \
            return sx_reach_of(bits);                                                              \
        SX_REDUCE(ahead, Bits, flipped, SX_OR, row, count,                                         \
                  values[row] ^ (0 - (values[row] >> (8 * sizeof bits - 1))));                     \
        return sx_reach_of(flipped);                                                               \
    }

REACH_OF(reach_of_i32, uint32_t)
REACH_OF(reach_of_i64, uint64_t)

uint64_t sx_reach_of_integers(SxLookahead *ahead, const void *values, unsigned kind, size_t count)
{
    return kind == SX_I32 ? reach_of_i32(ahead, values, count) : reach_of_i64(ahead, values, count);
}
