/* Casts between the temporal types, and to and from numbers. */
#include "base/real.h"
#include "vm/times.h"

/* Stores a time in UTC, dropping what the result's type lacks. Returns whether that lost digits of
 * a second. */
SX_INLINE bool set_time(const SxCall *call, size_t row, int64_t ticks, int64_t offset,
                        int64_t least)
{
    const SxType *type = call->type;
    int64_t rest = 0;
    if (sx_is_time_of_day(type))
        ticks = sx_time_of_day(ticks);
    if (ticks < least || ticks > type->most) {
        sx_fail(call, row, SX_CAST_OVERFLOW);
        return false;
    }
    if (type->id == SX_DT_DBDATE)
        ticks -= sx_time_of_day(ticks);
    else
        rest = (uint32_t)((uint64_t)ticks % SX_SECOND) % (uint32_t)sx_power_of_ten[7 - type->scale];
    ((int64_t *)SX_RESULT)[row] = ticks - rest;
    if (type->kind == SX_ZONED)
        sx_highs(call->out)[row] = offset;
    return rest;
}

/* The dates of timestamps, as Arrow holds them. */
static SxStatus drop_times_of_day(const SxCall *call)
{
    SxTimes times = sx_times(call->argument[0]);
    uint32_t *SX_RESTRICT days = sx_scratch(call, 4 * sx_rows(call));
    if (!days)
        return sx_no_room(call);
    SX_EACH_ROW (row)
        days[row] = (uint32_t)((times.words[row] + times.bias) / (SX_DAY / 10)) - SX_UNIX_EPOCH;
    sx_set_times(call, SX_DAYS, days);
    return SX_OK;
}

/* Converts a block that loses no digit, unless a row may be out of range. */
static bool convert_whole_times(const SxCall *call, int64_t missing_date, int64_t least)
{
    SxRegister *reg = call->argument[0];
    bool from_date = !sx_is_time_of_day(call->argument_type[0]),
         to_date = !sx_is_time_of_day(call->type);
    if (from_date == to_date) {
        if (to_date && !sx_all_within(call, reg, least, call->type->most))
            return false;
        sx_pass_on(call, reg);
        return true;
    }
    SxTimes times = sx_times(reg);
    uint64_t *SX_RESTRICT out = SX_RESULT;
    if (from_date)
        SX_EACH_ROW (row)
            out[row] = (times.words[row] + times.bias) * times.unit % SX_DAY;
    else
        SX_EACH_ROW (row)
            out[row] = times.words[row] % SX_DAY + (uint64_t)missing_date;
    return from_date || missing_date >= least;
}

/* Digits finer than `unit` ticks are dropped; `silently`, that is no truncation. */
static SxStatus convert_times(const SxCall *call, int64_t unit, bool silently)
{
    const SxType *from = call->argument_type[0], *type = call->type;
    SxRegister *reg = call->argument[0];
    int64_t now = call->frame->clock.local, least = type->least;
    int64_t missing_date = sx_is_time_of_day(from) ? now - sx_time_of_day(now) : 0;
    if (type->id == SX_DT_DBTIMESTAMP && (from->id == SX_DT_DBTIMESTAMP2 || from->kind == SX_ZONED))
        least = SX_FIRST_OF_1753 * SX_DAY;
    if (type->id == SX_DT_DBDATE && sx_form(reg) == SX_MICROSECONDS)
        return drop_times_of_day(call);
    if (!SX_ONE_ROW && from->kind == SX_TIME && type->kind == SX_TIME &&
        sx_all_whole(call, reg, (uint64_t)unit) && convert_whole_times(call, missing_date, least))
        return SX_OK;
    const int64_t *ticks = sx_expanded(reg), *offsets = sx_highs(reg);
    SX_EACH_ROW (row) {
        int64_t offset = from->kind == SX_ZONED ? offsets[row] : 0;
        if (set_time(call, row, missing_date + ticks[row], offset, least) && !silently)
            sx_fail(call, row, SX_TRUNCATION);
    }
    return SX_OK;
}

static SxStatus time_from_time(const SxCall *call)
{
    return convert_times(call, sx_last_digit(call->type), call->argument_type[0]->id == SX_DT_DATE);
}

/* The DT_DBTIMESTAMP that a date function makes of its argument. The date kernels themselves drop
 * digits past the third, so a block may keep them. */
static SxStatus date_argument(const SxCall *call) { return convert_times(call, 1, true); }

/* OLE's day count: the fraction is the time of day whatever the sign, to the millisecond. */
static SxStatus date_from_real(const SxCall *call)
{
    const double *count = SX_ARGUMENT(0);
    SX_EACH_ROW (row) {
        int64_t ticks = -1;
        if (fabs(count[row]) < SX_FIRST_OF_10000) {
            int64_t days = (int64_t)count[row];
            double milliseconds = round(fabs(count[row] - (double)days) * 86400000.0);
            ticks = (SX_OLE_EPOCH + days) * SX_DAY + (int64_t)milliseconds * SX_MILLISECOND;
        }
        set_time(call, row, ticks, 0, call->type->least);
    }
    return SX_OK;
}

static SxStatus real_from_date(const SxCall *call)
{
    const int64_t *ticks = SX_ARGUMENT(0);
    double *out = SX_RESULT;
    SX_EACH_ROW (row) {
        double days = (double)sx_day_number(ticks[row]) - SX_OLE_EPOCH;
        double fraction = (double)sx_time_of_day(ticks[row]) / (double)SX_DAY;
        out[row] = days < 0 ? days - fraction : days + fraction;
    }
    return SX_OK;
}

/* The count is kept whole, to its last tick. */
static SxStatus filetime_from_count(const SxCall *call)
{
    const int64_t *count = SX_ARGUMENT(0);
    int64_t *out = SX_RESULT, first = call->type->least;
    SX_EACH_ROW (row) {
        if (count[row] < 0 || count[row] > call->type->most - first)
            sx_fail(call, row, SX_CAST_OVERFLOW);
        else
            out[row] = first + count[row];
    }
    return SX_OK;
}

static SxStatus count_from_filetime(const SxCall *call)
{
    const int64_t *ticks = SX_ARGUMENT(0);
    int64_t *SX_RESTRICT out = SX_RESULT;
    SX_EACH_ROW (row)
        out[row] = ticks[row] - SX_FIRST_OF_1601 * SX_DAY;
    return SX_OK;
}
