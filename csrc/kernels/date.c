/* The date functions. They work in T-SQL's ticks of 1/300 second, so .456 reads as .457 and .999
 * as the next second. */
#include "vm/numbers.h"
#include "vm/times.h"

/* ssisexpr/engine/translate.py lists these in the same order. */
typedef enum {
    PART_YEAR,
    PART_QUARTER,
    PART_MONTH,
    PART_DAY,
    PART_DAY_OF_YEAR,
    PART_WEEKDAY,
    PART_WEEK,
    PART_HOUR,
    PART_MINUTE,
    PART_SECOND,
    PART_MILLISECOND,
} SxDatePart;

/* The option is 1 for UTC. */
static SxStatus read_clock(const SxCall *call)
{
    int64_t *out = SX_RESULT;
    SX_EACH_ROW (row)
        out[row] = call->option ? call->frame->clock.utc : call->frame->clock.local;
    return SX_OK;
}

SX_INLINE uint64_t three_hundredths(uint64_t milliseconds) { return (3 * milliseconds + 5) / 10; }
SX_INLINE uint64_t milliseconds_of(uint64_t hundredths3) { return (10 * hundredths3 + 1) / 3; }

SX_INLINE int64_t rounded_ticks(int64_t ticks)
{
    return (int64_t)milliseconds_of(three_hundredths((uint64_t)ticks / SX_MILLISECOND)) *
           SX_MILLISECOND;
}

/* Rounding can carry the last instant of 9999 out of every type's range. */
SX_NOINLINE static void refuse_carry(const SxCall *call, size_t argument)
{
    if (sx_form(call->argument[argument]) == SX_DAYS)
        return;
    SxTimes times = sx_times(call->argument[argument]);
    uint64_t last = (SX_END_OF_TIME - SX_MILLISECOND) / times.unit;
    SX_EACH_ROW (row)
        if (SX_UNLIKELY(times.words[row] + times.bias >= last))
            sx_fail(call, row, SX_FUNCTION_OVERFLOW);
}

/* Rounding moves a time past the edge of a second, or of anything longer, only from .999. */
typedef struct {
    SxTimes times;
    SxDivisor divisor;
} Counter;

/* Counts the steps of `step` ticks before each rounded time. */
SX_INLINE Counter counter_of(const SxCall *call, size_t argument, uint64_t step)
{
    SxTimes times = sx_times(call->argument[argument]);
    times.bias += SX_MILLISECOND / times.unit;
    return (Counter){times, SX_ONE_ROW ? (SxDivisor){step, 0, 0} : sx_divisor(step / times.unit)};
}

SX_INLINE uint64_t count_at(Counter counter, size_t row)
{
    uint64_t units = counter.times.words[row] + counter.times.bias;
    return SX_ONE_ROW ? units / counter.divisor.value : sx_quotient(units, counter.divisor);
}

/* Writes the day of each rounded time, and gives whether any is past 9999. */
SX_INLINE bool read_days(const SxCall *call, size_t argument, uint32_t *SX_RESTRICT days)
{
    const SxRegister *reg = call->argument[argument];
    if (sx_form(reg) == SX_DAYS) {
        const uint32_t *unix_days = reg->compact.values;
        SX_EACH_ROW (row)
            days[row] = unix_days[row] + SX_UNIX_EPOCH;
        return false;
    }
    Counter counter = counter_of(call, argument, SX_DAY);
    uint32_t latest = (uint32_t)count_at(counter, 0);
    if (!SX_ONE_ROW && reg->constant) {
        SX_FOR_ROWS(row, days[row] = latest);
        return latest >= SX_FIRST_OF_10000;
    }
    SX_FOR_ROWS(row, days[row] = (uint32_t)count_at(counter, row));
    if (sx_form(reg) && reg->reach < (SX_END_OF_TIME - SX_UNIX_TICKS - SX_DAY) / 10)
        return false;
    SX_REDUCE(&call->frame->ahead, uint32_t, latest, SX_MOST, row, sx_rows(call), days[row]);
    return latest >= SX_FIRST_OF_10000;
}

/* year << 9 | month << 5 | day, so that YEAR, MONTH and DAY of one value share the work. */
static SxStatus split_date(const SxCall *call)
{
    uint32_t *out = SX_RESULT;
    bool carries = read_days(call, 0, out);
    if (SX_ONE_ROW || call->argument[0]->constant) {
        uint32_t date = sx_pack_date(sx_date_of(*out));
        SX_FOR_ROWS(row, out[row] = date);
    } else {
        sx_pack_dates(out, sx_rows(call));
    }
    if (SX_UNLIKELY(carries))
        refuse_carry(call, 0);
    return SX_OK;
}

/* Multiplying by 11/32 divides these few numbers by 3. */
SX_INLINE uint32_t quarter_of(uint32_t split) { return ((split >> 5 & 15) + 2) * 11 >> 5; }

static SxStatus date_field(const SxCall *call)
{
    const uint32_t *split = SX_ARGUMENT(0);
    uint32_t *SX_RESTRICT out = SX_RESULT;
    SxDatePart part = (SxDatePart)call->option;
    unsigned shift = part == PART_YEAR ? 9 : part == PART_DAY ? 0 : 5;
    uint32_t mask = part == PART_YEAR ? 0xFFFF : part == PART_DAY ? 31 : 15;
    if (part == PART_QUARTER)
        SX_FOR_ROWS(row, out[row] = quarter_of(split[row]));
    else
        SX_FOR_ROWS(row, out[row] = split[row] >> shift & mask);
    call->out->reach = mask;
    return SX_OK;
}

SX_INLINE int64_t rounded_milliseconds(int64_t ticks)
{
    return rounded_ticks(ticks) / SX_MILLISECOND;
}

SX_INLINE uint64_t ticks_in(SxDatePart part)
{
    return part == PART_HOUR ? SX_HOUR : part == PART_MINUTE ? SX_MINUTE : SX_SECOND;
}

SX_INLINE bool is_on_clock(SxDatePart part) { return part >= PART_HOUR && part <= PART_SECOND; }

/* Gives the whole count. */
SX_INLINE uint64_t set_part(Counter counter, size_t row, uint64_t modulus, uint32_t *out)
{
    uint64_t count = count_at(counter, row);
    out[row] = (uint32_t)(count % modulus);
    return count;
}

/* The parts that date_field does not give. */
static SxStatus date_part(const SxCall *call)
{
    uint32_t *SX_RESTRICT out = SX_RESULT;
    SxDatePart part = (SxDatePart)call->option;
    bool carries = true;
    if (is_on_clock(part)) {
        Counter counter = counter_of(call, 0, ticks_in(part));
        uint64_t bits = 0;
        if (part == PART_HOUR)
            SX_FOR_ROWS(row, bits |= set_part(counter, row, 24, out));
        else
            SX_FOR_ROWS(row, bits |= set_part(counter, row, 60, out));
        carries = bits >= SX_END_OF_TIME / ticks_in(part);
    } else if (part == PART_MILLISECOND) {
        const int64_t *ticks = sx_expanded(call->argument[0]);
        SX_EACH_ROW (row)
            out[row] = (uint32_t)(rounded_milliseconds(ticks[row]) % 1000);
    } else {
        carries = read_days(call, 0, out);
        SX_EACH_ROW (row) {
            uint32_t day = out[row];
            uint32_t new_year =
                part == PART_WEEKDAY ? 0 : sx_days_of((SxDate){sx_date_of(day).year, 1, 1});
            out[row] = 1 + (part == PART_WEEKDAY ? (day + 1) % 7
                            : part == PART_WEEK  ? (day + 1) / 7 - (new_year + 1) / 7
                                                 : day - new_year);
        }
    }
    if (carries)
        refuse_carry(call, 0);
    return SX_OK;
}

/* Each of these gives a negative time for one outside the years 1 to 9999. */
SX_INLINE int64_t add_months(int64_t rounded, uint32_t march_day, int64_t months)
{
    SxDate date = sx_date_of_march_day(march_day);
    months += date.year * 12 + date.month - 1;
    if (SX_UNLIKELY(months < 12 || months >= 10000 * 12))
        return -1;
    date.year = (uint32_t)months / 12;
    date.month = (uint32_t)months % 12 + 1;
    if (date.day > 28)
        date.day = (uint32_t)sx_min(date.day, sx_days_in_month(date.year, date.month));
    return sx_days_of(date) * SX_DAY + sx_time_of_day(rounded);
}

static int64_t add_milliseconds(int64_t ticks, int64_t count)
{
    int64_t step = (int64_t)three_hundredths(sx_magnitude(count));
    int64_t sum =
        (int64_t)three_hundredths((uint64_t)ticks / SX_MILLISECOND) + (count < 0 ? -step : step);
    return sum < 0 ? -1 : (int64_t)milliseconds_of((uint64_t)sum) * SX_MILLISECOND;
}

/* Adds steps of a fixed length to times in whole seconds, which need no rounding. Gives false for
 * a block with any other time, or with a sum that may be out of range. */
static bool add_steps(const SxCall *call, int64_t step, uint64_t most)
{
    if (sx_int_reach(call, 0) > most || !sx_all_whole(call, call->argument[1], SX_SECOND))
        return false;
    const uint64_t *count = SX_ARGUMENT(0);
    SxTimes times = sx_times(call->argument[1]);
    uint64_t *SX_RESTRICT out = SX_RESULT, bits = 0;
    SX_EACH_ROW (row)
        bits |= out[row] =
            (times.words[row] + times.bias) * times.unit + count[row] * (uint64_t)step;
    return bits < SX_END_OF_TIME;
}

static SxStatus date_add(const SxCall *call)
{
    /* Months for the first three parts, and ticks for the rest. */
    static const int64_t steps[] = {
        12,         3,       1,         SX_DAY,    SX_DAY,        SX_DAY,
        7 * SX_DAY, SX_HOUR, SX_MINUTE, SX_SECOND, SX_MILLISECOND};
    const int64_t *count = SX_ARGUMENT(0), *ticks;
    int64_t *out = SX_RESULT, step = steps[call->option];
    uint64_t most = (uint64_t)((SX_END_OF_TIME + SX_DAY) / step);
    uint32_t march_days[SX_MOST_ROWS];
    if (!SX_ONE_ROW && call->option > PART_MONTH && call->option < PART_MILLISECOND &&
        add_steps(call, step, most))
        return SX_OK;
    ticks = sx_expanded(call->argument[1]);
    SX_EACH_ROW (row)
        march_days[row] = sx_day_number(out[row] = rounded_ticks(ticks[row]));
    if (call->option <= PART_MONTH)
        SX_EACH_ROW (row)
            march_days[row] = sx_march_day_of(march_days[row]);
    SX_EACH_ROW (row) {
        if (sx_magnitude(count[row]) > most)
            out[row] = -1;
        else if (call->option <= PART_MONTH)
            out[row] = add_months(out[row], march_days[row], count[row] * step);
        else if (call->option == PART_MILLISECOND)
            out[row] = add_milliseconds(ticks[row], count[row]);
        else
            out[row] += count[row] * step;
        if (SX_UNLIKELY((uint64_t)out[row] >= SX_END_OF_TIME))
            sx_fail(call, row, SX_FUNCTION_OVERFLOW);
    }
    refuse_carry(call, 1);
    return SX_OK;
}

SX_INLINE uint32_t months_in(uint32_t split) { return 12 * (split >> 9) + (split >> 5 & 15); }
SX_INLINE uint32_t quarters_in(uint32_t split) { return 4 * (split >> 9) + quarter_of(split); }

/* DATEDIFF in years, quarters or months, of two split dates. */
static SxStatus calendar_difference(const SxCall *call)
{
    const uint32_t *start = SX_ARGUMENT(0), *end = SX_ARGUMENT(1);
    uint32_t *SX_RESTRICT out = SX_RESULT;
    if (call->option == PART_YEAR)
        SX_FOR_ROWS(row, out[row] = (end[row] >> 9) - (start[row] >> 9));
    else if (call->option == PART_QUARTER)
        SX_FOR_ROWS(row, out[row] = quarters_in(end[row]) - quarters_in(start[row]));
    else
        SX_FOR_ROWS(row, out[row] = months_in(end[row]) - months_in(start[row]));
    return SX_OK;
}

/* Whole days need no calendar. Weeks start on Sunday. */
static SxStatus days_between(const SxCall *call)
{
    uint32_t start[SX_MOST_ROWS], end[SX_MOST_ROWS], *SX_RESTRICT out = SX_RESULT;
    bool carries = read_days(call, 0, start);
    carries |= read_days(call, 1, end);
    if (call->option == PART_WEEK)
        SX_EACH_ROW (row)
            out[row] = (end[row] + 1) / 7 - (start[row] + 1) / 7;
    else
        SX_FOR_ROWS(row, out[row] = end[row] - start[row]);
    for (size_t argument = 0; SX_UNLIKELY(carries) && argument < 2; argument++)
        refuse_carry(call, argument);
    return SX_OK;
}

SX_INLINE void set_difference(const SxCall *call, size_t row, int64_t crossed)
{
    ((int32_t *)SX_RESULT)[row] = (int32_t)crossed;
    if (SX_UNLIKELY((int32_t)crossed != crossed))
        sx_fail(call, row, SX_FUNCTION_OVERFLOW);
}

static SxStatus date_difference(const SxCall *call)
{
    SxDatePart part = (SxDatePart)call->option;
    if (part <= PART_WEEK)
        return days_between(call);
    uint64_t bits = UINT64_MAX;
    if (is_on_clock(part)) {
        Counter start = counter_of(call, 0, ticks_in(part)),
                end = counter_of(call, 1, ticks_in(part));
        bits = 0;
        SX_EACH_ROW (row) {
            uint64_t from = count_at(start, row), to = count_at(end, row);
            set_difference(call, row, (int64_t)to - (int64_t)from);
            bits |= from | to;
        }
    } else {
        const int64_t *start = sx_expanded(call->argument[0]),
                      *end = sx_expanded(call->argument[1]);
        SX_EACH_ROW (row)
            set_difference(call, row,
                           rounded_milliseconds(end[row]) - rounded_milliseconds(start[row]));
    }
    for (size_t argument = 0; bits >= SX_END_OF_TIME / ticks_in(part) && argument < 2; argument++)
        refuse_carry(call, argument);
    return SX_OK;
}
