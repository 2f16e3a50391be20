/* How a kernel reads a block of times, in ticks or as Arrow holds them. */
#ifndef SX_TIMES_H
#define SX_TIMES_H

#include "base/calendar.h"
#include "base/divisor.h"
#include "vm/kernel.h"

#define SX_UNIX_TICKS (SX_UNIX_EPOCH * SX_DAY)
#define SX_FIRST_COMPACT_TICK (SX_FIRST_OF_1753 * SX_DAY)

SX_INLINE size_t sx_time_width(SxForm form) { return form == SX_DAYS ? 4 : 8; }
SX_INLINE int64_t sx_time_unit(SxForm form) { return form == SX_DAYS ? SX_DAY : 10; }

/* The ticks in the least step that a temporal type can hold. */
SX_INLINE int64_t sx_last_digit(const SxType *type)
{
    return type->id == SX_DT_DBDATE ? SX_DAY : (int64_t)sx_power_of_ten[7 - type->scale];
}

SX_INLINE int64_t sx_count_in(SxForm form, int64_t ticks)
{
    return (ticks - SX_UNIX_TICKS) / sx_time_unit(form);
}

/* Whether the register has a compact form, or is a constant that the form can hold. */
SX_INLINE bool sx_has_time_form(const SxRegister *reg, SxForm form)
{
    if (!form || !reg->constant)
        return form && sx_form(reg) == form;
    return reg->one.i64 >= SX_FIRST_COMPACT_TICK && reg->one.i64 % sx_time_unit(form) == 0;
}

SX_INLINE void sx_set_times(const SxCall *call, SxForm form, const void *values)
{
    sx_set_compact(call->out, (SxCompact){.form = form, .rows = sx_rows(call), .values = values});
}

/* With `bias` added, each word counts units of `unit` ticks since 0001-01-01. */
typedef struct {
    const uint64_t *words;
    uint64_t bias, unit;
} SxTimes;

SX_INLINE SxTimes sx_times(SxRegister *reg)
{
    if (sx_form(reg) == SX_MICROSECONDS)
        return (SxTimes){reg->compact.values, SX_UNIX_TICKS / 10, 10};
    return (SxTimes){sx_expanded(reg), 0, 1};
}

/* Whether every row is a whole number of `unit` ticks, which is a day or a power of ten. A NULL row
 * may make this false. */
SX_INLINE bool sx_all_whole(const SxCall *call, SxRegister *reg, uint64_t unit)
{
    if (unit == 1 || sx_form(reg) == SX_DAYS || (sx_form(reg) == SX_MICROSECONDS && unit == 10))
        return true;
    SxTimes times = sx_times(reg);
    if (SX_ONE_ROW)
        return *times.words % unit == 0;
    return sx_all_multiples(times.words, sx_rows(call), times.bias, unit / times.unit);
}

/* Whether every row that is not NULL lies from `least` to `most`. */
SX_INLINE bool sx_all_within(const SxCall *call, SxRegister *reg, int64_t least, int64_t most)
{
    if (most == SX_END_OF_TIME - 1 && least <= (sx_form(reg) ? SX_FIRST_COMPACT_TICK : 0))
        return true;
    const int64_t *ticks = sx_expanded(reg);
    if (SX_ONE_ROW)
        return *ticks >= least && *ticks <= most;
    uint64_t signs = 0;
    SX_REDUCE(&call->frame->ahead, uint64_t, signs, SX_OR, row, sx_rows(call),
              ((uint64_t)ticks[row] - (uint64_t)least) | ((uint64_t)most - (uint64_t)ticks[row]));
    if (signs <= INT64_MAX)
        return true;
    SxMask outside;
    SX_FIND_ROWS(&outside, row, (uint64_t)ticks[row] - (uint64_t)least > (uint64_t)(most - least));
    sx_drop_rows(&outside, &reg->null);
    return !sx_any_row(&outside);
}

#endif
