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

/* The words of each row that hold its digits. */
typedef struct {
    uint32_t year[SX_MOST_ROWS], month[SX_MOST_ROWS], day[SX_MOST_ROWS]; /* yyyy  -mm-  dd h */
    uint32_t hour[SX_MOST_ROWS], second[SX_MOST_ROWS];                   /* hh:m  m:ss */
    uint32_t len[SX_MOST_ROWS];
} Fields;

SX_INLINE uint32_t word_at(const uint8_t *at) { return (uint32_t)sx_scalar(sx_load32(at)); }

SX_INLINE void gather_fields(const SxCall *call, SxTexts texts, Fields *SX_RESTRICT fields,
                             bool date, bool clock)
{
    SX_EACH_SLOW_ROW (row) {
        const uint8_t *at = sx_text_at(texts, row).ptr;
        if (date) {
            fields->year[row] = word_at(at);
            fields->month[row] = word_at(at + 4);
            fields->day[row] = word_at(at + 8);
            at += DATE_BYTES + 1;
        }
        if (clock) {
            fields->hour[row] = word_at(at);
            fields->second[row] = word_at(at + 4);
        }
        if (!texts.by_offsets)
            fields->len[row] = sx_length_at(texts, row);
    }
    if (texts.by_offsets)
        SX_EACH_ROW (row)
            fields->len[row] = sx_length_at(texts, row);
}

/* Writes the day of each row that starts with yyyy-mm-dd or yyyy/mm/dd, and 0 for any other. Most
 * of the work is in 16 bits, of which a vector holds more. */
static void read_days_of(const SxCall *call, const Fields *fields, uint32_t *SX_RESTRICT days)
{
    uint16_t years[SX_MOST_ROWS], months[SX_MOST_ROWS], dates[SX_MOST_ROWS];
    uint16_t first_year = (uint16_t)sx_date_of(sx_day_number(call->type->least)).year;
    SX_EACH_ROW (row) {
        uint32_t marks = fields->month[row] & 0xFF0000FF;
        uint16_t century = sx_pair_value((uint16_t)fields->year[row]);
        uint16_t in_century = sx_pair_value((uint16_t)(fields->year[row] >> 16));
        bool has_marks = (marks == 0x2D00002D) | (marks == 0x2F00002F);
        uint16_t usual = has_marks & (century < 100) & (in_century < 100);
        years[row] = (uint16_t)(100 * century + in_century) & (uint16_t)(0 - usual);
        months[row] = sx_pair_value((uint16_t)(fields->month[row] >> 8));
        dates[row] = sx_pair_value((uint16_t)fields->day[row]);
    }
    SX_EACH_ROW (row) {
        uint16_t month = months[row], day = dates[row], early = month < 3;
        uint16_t year = (uint16_t)(years[row] - early), from_march = (uint16_t)(month + 12 * early);
        uint16_t start = (uint16_t)(979 * from_march - 2919) >> 5;
        uint16_t end = (uint16_t)(979 * from_march - 1940) >> 5;
        uint16_t centuries = (uint16_t)((uint16_t)(year >> 2) * 5243u >> 17);
        uint16_t in_year = (uint16_t)(start + day);
        /* The 29th of February is left to the reader of single rows. */
        uint16_t usual = (years[row] >= first_year) & ((uint16_t)(month - 1) < 12) & (day != 0) &
                         (in_year <= end) & (in_year <= 365);
        uint16_t kept = (uint16_t)(0 - usual);
        years[row] = year & kept;
        dates[row] = (uint16_t)((year >> 2) - centuries + (centuries >> 2) + in_year) & kept;
    }
    SX_EACH_ROW (row) {
        int32_t day = 365 * years[row] + dates[row] - 1 - SX_MARCH_TO_JANUARY;
        days[row] = (uint32_t)(day > 0 ? day : 0);
    }
}

/* Writes the second of each row that is hh:mm:ss from `start` on, and a negative number for any
 * other. With `start`, a row may instead end after its date. */
SX_INLINE void read_seconds_of(const SxCall *call, const Fields *fields, uint32_t start,
                               int32_t *SX_RESTRICT seconds)
{
    SX_EACH_ROW (row) {
        uint32_t front = fields->hour[row], back = fields->second[row];
        uint16_t hour = sx_pair_value((uint16_t)front),
                 second = sx_pair_value((uint16_t)(back >> 16));
        uint16_t minute = sx_pair_value((uint16_t)(front >> 24 | back << 8));
        bool usual = ((front & 0xFF0000) + (back & 0xFF00) == 0x3A3A00) & (hour < 24) &
                     (minute < 60) & (second < 60);
        seconds[row] = ((uint16_t)(60 * hour + minute) * 60 + second) | (usual - 1);
    }
    SX_EACH_ROW (row) {
        uint32_t between = start ? fields->day[row] & 0xFF0000 : 0x200000;
        bool has_clock = (fields->len[row] >= start + CLOCK_BYTES) &
                         ((between == 0x200000) | (between == 0x540000));
        bool is_date = (start != 0) & (fields->len[row] == DATE_BYTES);
        seconds[row] = (seconds[row] | (has_clock - 1)) & (is_date - 1);
    }
}

/* The ticks of a point and up to eight digits, of which those past `scale` are 0; or -1. */
SX_INLINE int64_t read_fraction(SxText text, int scale)
{
    uint64_t digits = (sx_load64(text.ptr + 1) ^ SX_ZERO_DIGITS) & sx_first_bytes(text.len - 1);
    bool usual =
        (text.len - 2 < 8) & (*text.ptr == '.') & !(sx_non_digits(digits) | digits >> 8 * scale);
    return usual ? (int64_t)sx_value_of_digits(digits << 8) : -1;
}

/* Gives each row in ISO's form its ticks, and any other a negative number. */
static void read_iso(const SxCall *call, SxRegister *reg)
{
    const SxType *type = call->type;
    bool has_date = !sx_is_time_of_day(type), has_clock = !has_date || reg->reach >= STAMP_BYTES;
    uint32_t days[SX_MOST_ROWS], start = has_date ? DATE_BYTES + 1 : 0;
    int32_t seconds[SX_MOST_ROWS];
    int64_t *SX_RESTRICT out = SX_RESULT;
    Fields fields;
    SX_WITH_TEXTS(texts, reg,
                  !has_date   ? gather_fields(call, texts, &fields, false, true)
                  : has_clock ? gather_fields(call, texts, &fields, true, true)
                              : gather_fields(call, texts, &fields, true, false));
    if (!has_date) {
        read_seconds_of(call, &fields, 0, seconds);
        memset(days, 0, sx_rows(call) * sizeof *days);
    } else {
        read_days_of(call, &fields, days);
        if (has_clock)
            read_seconds_of(call, &fields, DATE_BYTES + 1, seconds);
        else
            SX_EACH_ROW (row)
                seconds[row] = (fields.len[row] == DATE_BYTES) - 1;
        /* A cast to a date drops the time, but a strict reading must not. */
        int32_t kept = type->id == SX_DT_DBDATE ? 0 : -1,
                refused = !kept && call->option != SX_AS_CAST ? -1 : 0;
        SX_EACH_ROW (row) {
            int32_t second = seconds[row],
                    odd = (second < 0) | !days[row] | ((second & refused) != 0);
            seconds[row] = (second & kept) | -odd;
            days[row] &= (uint32_t)odd - 1;
        }
    }
    SX_FOR_ROWS(row, out[row] = days[row] * SX_DAY + seconds[row] * SX_SECOND);
    if (reg->reach <= start + CLOCK_BYTES)
        return;
    SxTexts texts = sx_texts(reg);
    SX_EACH_ROW (row) {
        SxText text = sx_text_at(texts, row);
        if (text.len > start + CLOCK_BYTES && out[row] >= 0) {
            int64_t fraction = read_fraction(sx_text_from(text, start + CLOCK_BYTES), type->scale);
            out[row] = fraction < 0 ? -1 : out[row] + fraction;
        }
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
    read_iso(call, reg);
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
    if (len == DATE_BYTES && sx_form(call->argument[0]) == SX_DAYS) {
        const uint32_t *unix_days = call->argument[0]->compact.values;
        SX_FOR_ROWS(row, dates[row] = unix_days[row] + SX_UNIX_EPOCH);
    } else {
        SxTimes times = sx_times(call->argument[0]);
        SX_EACH_SLOW_ROW (row) {
            uint64_t whole = (times.words[row] + times.bias) * times.unit / SX_SECOND;
            dates[row] = (uint32_t)(whole / 86400);
            seconds[row] = (uint32_t)(whole % 86400);
        }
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
