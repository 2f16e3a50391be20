/* Loads dates and times. */
#include "arrow/column.h"
#include "vm/times.h"

static void convert_times(const SxCall *call, SxFormat format, const uint8_t *values, size_t first,
                          const size_t *positions)
{
    int64_t *out = SX_RESULT, unit = format.unit ? format.unit : 1;
    int64_t least = -format.epoch / unit, most = (SX_END_OF_TIME - 1 - format.epoch) / unit;
    SX_EACH_ROW (row) {
        int64_t count =
            (int64_t)sx_integer_at(&format, values, positions ? positions[row] : first + row).low;
        bool whole = format.unit || count % 100 == 0;
        count = format.unit ? count : count / 100;
        if (SX_LIKELY(whole && count >= least && count <= most))
            out[row] = format.epoch + count * unit;
        else
            sx_fail(call, row, SX_MISFIT);
    }
}

static void load_exact_times(const SxCall *call, size_t width, const uint8_t *values, size_t first,
                             const size_t *positions)
{
    SX_EACH_ROW (row) {
        const uint8_t *at = values + (positions ? positions[row] : first + row) * width;
        uint64_t ticks = sx_reversed_bytes(sx_load64(at));
        int64_t offset = width == 8 ? 0 : ((at[8] << 8 | at[9]) ^ 0x8000) - 0x8000;
        uint64_t local = ticks + (uint64_t)(offset * SX_MINUTE);
        if (ticks < SX_END_OF_TIME && local < SX_END_OF_TIME &&
            sx_magnitude(offset) <= SX_MOST_OFFSET_MINUTES) {
            ((uint64_t *)SX_RESULT)[row] = ticks;
            call->out->high[row] = offset;
        } else {
            sx_fail(call, row, SX_MISFIT);
        }
    }
}

/* Whether every count lies from `least`, which is negative, to `most`. Most columns have nothing
 * before 1970, and need only the first, cheaper pass. */
#define ALL_BETWEEN(name, Count)                                                                   \
    static bool name(const SxCall *call, const Count *counts, Count least, Count most)             \
    {                                                                                              \
        SxLookahead *ahead = &call->frame->ahead;                                                  \
        Count bits = 0, signs = 0;                                                                 \
        SX_REDUCE(ahead, Count, bits, SX_OR, row, sx_rows(call), counts[row]);                     \
        if (bits <= most) {                                                                        \
            call->out->reach = bits;                                                               \
            return true;                                                                           \
        }                                                                                          \
        SX_REDUCE(ahead, Count, signs, SX_OR, row, sx_rows(call),                                  \
                  (counts[row] - least) | (most - counts[row]));                                   \
        return !(signs >> (8 * sizeof signs - 1));                                                 \
    }

ALL_BETWEEN(days_between, uint32_t)
ALL_BETWEEN(microseconds_between, uint64_t)

/* Leaves dates and timestamps where they are, if they have a compact form. */
static bool borrow_times(const SxCall *call, const SxFormat *format, const void *values)
{
    SxForm form = format->unit == SX_DAY ? SX_DAYS : SX_MICROSECONDS;
    int64_t least = sx_count_in(form, SX_FIRST_COMPACT_TICK),
            most = sx_count_in(form, SX_END_OF_TIME) - 1;
    if (call->type->kind != SX_TIME || !format->epoch || format->unit != sx_time_unit(form) ||
        (uintptr_t)values % format->width)
        return false;
    if (sx_need(call) == SX_NEEDS_COMPARISON && !call->type->least)
        call->out->unchecked = true;
    else if (!(form == SX_DAYS
                   ? days_between(call, values, (uint32_t)least, (uint32_t)most)
                   : microseconds_between(call, values, (uint64_t)least, (uint64_t)most)))
        return false;
    sx_set_times(call, form, values);
    call->out->column = call->option;
    return true;
}

/* Converts with no branch, and gives false if any row needs a closer look. */
SX_INLINE bool convert_times_quickly(const SxCall *call, const SxFormat *format,
                                     const uint8_t *values, size_t width, bool nanoseconds)
{
    const SxFormat counts = {.layout = SX_LAYOUT_SIGNED, .width = width};
    uint64_t unit = nanoseconds ? 1 : (uint64_t)format->unit,
             start = (uint64_t)format->epoch / unit;
    uint64_t *SX_RESTRICT out = SX_RESULT, bits = 0;
    SX_EACH_ROW (row) {
        int64_t count = (int64_t)sx_integer_at(&counts, values, row).low;
        SX_KEEP_SCALAR(count);
        /* Multiplying by the inverse of 25 and rotating divides a multiple of 100 exactly, and
         * takes any other count out of range. */
        uint64_t quarter = (uint64_t)count * 0x8F5C28F5C28F5C29u;
        uint64_t ticks = quarter >> 2 | quarter << 62;
        uint64_t units = (nanoseconds ? ticks : (uint64_t)count) + start;
        out[row] = units * unit;
        bits |= nanoseconds ? ticks : units;
    }
    return bits < (nanoseconds ? INT64_MAX / 100 : SX_END_OF_TIME / unit);
}

void sx_load_times(const SxCall *call, const SxFormat *format, const uint8_t *values, size_t first,
                   const size_t *positions)
{
    if (format->layout == SX_LAYOUT_EXACT_TIME) {
        load_exact_times(call, format->width, values, first, positions);
        return;
    }
    const uint8_t *start = values + first * format->width;
    bool done =
        !positions && (borrow_times(call, format, start) ||
                       (format->width == 4 ? convert_times_quickly(call, format, start, 4, false)
                        : format->unit     ? convert_times_quickly(call, format, start, 8, false)
                                           : convert_times_quickly(call, format, start, 8, true)));
    if (!done)
        convert_times(call, *format, values, first, positions);
    if (call->type->kind == SX_ZONED)
        memset(call->out->high, 0, sx_rows(call) * sizeof(int64_t));
}
