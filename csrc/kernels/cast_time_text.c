/* Casts between text and the temporal types. A block of ISO 8601 takes several short loops, so that
 * the arithmetic vectorises. */
#include "base/date_text.h"
#include "vm/text_results.h"
#include "vm/times.h"

enum { DATE_BYTES = 10, CLOCK_BYTES = 8, STAMP_BYTES = DATE_BYTES + 1 + CLOCK_BYTES };

/* set_time is in cast_time.c. */
static void read_time(const SxCall *call, size_t row, SxText text)
{
    const SxType *type = call->type;
    SxReading reading = (SxReading)call->option;
    SxMoment moment;
    SxFault fault = sx_read_moment(text, &call->frame->program->locale, reading, type, &moment);
    if (fault) {
        sx_fail(call, row, fault);
        return;
    }
    bool cut =
        set_time(call, row, moment.ticks - moment.offset * SX_MINUTE, moment.offset, type->least) ||
        moment.past_ticks;
    if (reading != SX_AS_CAST &&
        (cut || (type->id == SX_DT_DBDATE && sx_time_of_day(moment.ticks))))
        sx_fail(call, row, SX_LOSES_DIGITS);
    else if (cut && type->id != SX_DT_DBDATE && type->id != SX_DT_DATE)
        sx_fail(call, row, SX_TRUNCATION);
}

/* Writes the day of each row that starts with yyyy-mm-dd or yyyy/mm/dd, and 0 for any other. */
SX_INLINE void read_iso_dates(const SxCall *call, SxTexts texts, uint32_t *SX_RESTRICT days)
{
    uint32_t month_day[SX_MOST_ROWS], first_day = sx_day_number(call->type->least);
    SX_EACH_ROW (row) {
        const uint8_t *at = sx_text_at(texts, row).ptr;
        uint64_t word = sx_load64(at), marks = word >> 32 & 0xFF0000FF;
        uint32_t year = marks == 0x2D00002D || marks == 0x2F00002F ? (uint32_t)word : 0;
        SX_KEEP_SCALAR(year);
        days[row] = year;
        month_day[row] = sx_two_pairs(at + 5, at + 8);
    }
    SX_EACH_ROW (row) {
        SxDate date = sx_date_of_digits(days[row], month_day[row]);
        days[row] = date.year;
        month_day[row] = date.month | date.day << 16;
    }
    SX_EACH_ROW (row) {
        SxDate date = {days[row], month_day[row] & 0xFFFF, month_day[row] >> 16};
        uint32_t found = sx_days_of(date), usual = sx_is_date(date) & (found >= first_day);
        days[row] = found & (0 - usual);
    }
}

/* The ticks of hh:mm:ss, with a fraction whose digits past `scale` are 0; or -1. */
SX_INLINE int64_t read_clock_text(SxText text, int scale, bool may_have_fraction)
{
    int64_t ticks = sx_read_clock(text.ptr);
    if (!may_have_fraction || text.len == CLOCK_BYTES)
        return text.len == CLOCK_BYTES ? ticks : -1;
    size_t count = text.len - CLOCK_BYTES - 1;
    uint64_t digits =
        (sx_load64(text.ptr + CLOCK_BYTES + 1) ^ SX_ZERO_DIGITS) & sx_first_bytes(count);
    if (ticks < 0 || count - 1 >= 8 || text.ptr[CLOCK_BYTES] != '.' || sx_non_digits(digits) ||
        digits >> 8 * scale)
        return -1;
    return ticks + (int64_t)sx_value_of_digits(digits << 8);
}

/* Gives each row in ISO's form its ticks, and any other a negative number. */
SX_INLINE void read_iso(const SxCall *call, SxTexts texts, uint64_t reach)
{
    const SxType *type = call->type;
    int64_t *SX_RESTRICT out = SX_RESULT;
    if (sx_is_time_of_day(type)) {
        SX_EACH_ROW (row)
            out[row] = read_clock_text(sx_text_at(texts, row), type->scale, reach > CLOCK_BYTES);
        return;
    }
    uint32_t days[SX_MOST_ROWS];
    read_iso_dates(call, texts, days);
    SX_EACH_ROW (row) {
        SxText text = sx_text_at(texts, row);
        int64_t clock = text.len == DATE_BYTES ? 0 : -1;
        if (reach >= STAMP_BYTES && text.len >= STAMP_BYTES &&
            (text.ptr[DATE_BYTES] == ' ' || text.ptr[DATE_BYTES] == 'T'))
            clock = read_clock_text(sx_text_from(text, DATE_BYTES + 1), type->scale,
                                    reach > STAMP_BYTES);
        if (type->id == SX_DT_DBDATE && clock > 0)
            clock = call->option == SX_AS_CAST ? 0 : -1;
        SX_KEEP_SCALAR(clock);
        out[row] = clock >= 0 && days[row] ? days[row] * SX_DAY + clock : -1;
    }
}

static SxStatus time_from_text(const SxCall *call)
{
    SxRegister *reg = call->argument[0];
    if (call->type->kind == SX_ZONED || !sx_mostly_valued(call)) {
        SxTexts texts = sx_texts(reg);
        SX_EACH_VALUE (row)
            read_time(call, row, sx_text_at(texts, row));
        return SX_OK;
    }
    SX_WITH_TEXTS(texts, reg, read_iso(call, texts, reg->reach));
    int64_t *out = SX_RESULT;
    SxMask unread;
    SxRowList rows;
    SX_FIND_ROWS(&unread, row, out[row] < 0);
    sx_list(call, &rows, &unread);
    SX_EACH_LISTED (row, rows) {
        /* Any time will do for a NULL, and one in this era keeps the block on the quick paths. */
        out[row] = sx_is_time_of_day(call->type) ? 0 : SX_UNIX_TICKS;
        if (!sx_is_null(call->out, row))
            read_time(call, row, sx_text_at(sx_texts(reg), row));
    }
    return SX_OK;
}

/* Writes times in whole seconds as yyyy-mm-dd, hh:mm:ss or both, `len` bytes each. */
static void put_iso(const SxCall *call, uint8_t *to, size_t len)
{
    uint32_t dates[SX_MOST_ROWS], seconds[SX_MOST_ROWS], first[SX_MOST_ROWS];
    SxTimes times = sx_times(call->argument[0]);
    SX_EACH_ROW (row) {
        uint64_t whole = (times.words[row] + times.bias) * times.unit / SX_SECOND;
        dates[row] = (uint32_t)(whole / 86400);
        seconds[row] = (uint32_t)(whole % 86400);
    }
    if (len != CLOCK_BYTES) {
        sx_pack_dates(dates, sx_rows(call));
        SX_EACH_ROW (row) {
            first[row] = sx_four_digits(dates[row] >> 9);
            dates[row] = sx_two_numbers(dates[row] >> 5 & 15, dates[row] & 31);
        }
        SX_EACH_ROW (row) {
            uint8_t *at = to + row * len;
            sx_store64(at, (first[row] | (uint64_t)(dates[row] & 0xFFFF) << 40) +
                               sx_load64("0000-00-"));
            sx_store64(at + 8, (dates[row] >> 16) + sx_load64("00 ....."));
        }
    }
    if (len == DATE_BYTES)
        return;
    SX_EACH_ROW (row) {
        uint32_t minutes = seconds[row] / 60, hours = minutes / 60;
        first[row] = sx_two_numbers(hours, minutes - 60 * hours);
        seconds[row] = sx_two_numbers(seconds[row] - 60 * minutes, 0);
    }
    SX_EACH_ROW (row) {
        uint64_t digits = (first[row] & 0xFFFF) | (uint64_t)(first[row] >> 16) << 24 |
                          (uint64_t)seconds[row] << 48;
        sx_store64(to + (row + 1) * len - CLOCK_BYTES, digits + sx_load64("00:00:00"));
    }
}

/* The bytes of every row, if put_iso can write them; or else 0. */
static size_t iso_length(const SxCall *call)
{
    const SxType *from = call->argument_type[0];
    if (from->id == SX_DT_DBTIMESTAMP)
        return sx_all_whole(call, call->argument[0], SX_SECOND) ? STAMP_BYTES : 0;
    if (from->scale || from->kind == SX_ZONED)
        return 0;
    return from->id == SX_DT_DBDATE  ? DATE_BYTES
           : sx_is_time_of_day(from) ? CLOCK_BYTES
                                     : STAMP_BYTES;
}

static SxStatus text_from_time(const SxCall *call)
{
    const SxType *from = call->argument_type[0];
    const SxLocale *locale = &call->frame->program->locale;
    size_t len = SX_ONE_ROW ? 0 : iso_length(call);
    SxWriter writer = sx_start_rows(call, sx_rows(call) * sx_moment_room(locale), false);
    uint8_t *to = writer.start;
    if (!to)
        return sx_no_room(call);
    if (len) {
        put_iso(call, to, len);
        sx_keep(call, to + len * sx_rows(call));
        sx_space_evenly(call, to, len, len);
    } else {
        const int64_t *ticks = sx_expanded(call->argument[0]),
                      *offsets = sx_highs(call->argument[0]);
        SX_EACH_ROW (row) {
            to = sx_put_moment(to, ticks[row], from->kind == SX_ZONED ? offsets[row] : 0, from,
                               locale);
            sx_row_ends(writer, row, to);
        }
        sx_finish_rows(call, writer, to);
    }
    call->out->ascii = from->id != SX_DT_DATE;
    return sx_fit(call);
}
