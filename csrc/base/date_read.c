#include "base/date_text.h"

/* One of a date's three parts: a number, or a month's name, which has no digits. */
typedef struct {
    uint32_t value;
    size_t digits;
} Part;

static bool skip_spaces(SxText *text)
{
    size_t before = text->len;
    while (sx_take_byte(text, ' ')) {
    }
    return text->len < before;
}

/* Reads from one to `most` digits, and refuses a longer run. */
static bool take_number(SxText *text, size_t most, Part *part)
{
    *part = (Part){0, 0};
    for (; part->digits < text->len && sx_is_digit(text->ptr[part->digits]); part->digits++) {
        if (part->digits == most)
            return false;
        part->value = part->value * 10 + (uint32_t)(text->ptr[part->digits] - '0');
    }
    *text = sx_text_from(*text, part->digits);
    return part->digits;
}

static bool take_month_name(SxText *text, Part *part)
{
    static const char *const names[] = {"january",   "february", "march",    "april",
                                        "may",       "june",     "july",     "august",
                                        "september", "october",  "november", "december"};
    for (uint32_t month = 0; month < 12; month++) {
        if (sx_take_word(text, names[month], 3)) {
            sx_take_word(text, names[month] + 3, strlen(names[month]) - 3);
            *part = (Part){month + 1, 0};
            return true;
        }
    }
    return false;
}

static size_t place_in(SxText pattern, uint8_t symbol)
{
    const uint8_t *found = memchr(pattern.ptr, symbol, pattern.len);
    return found ? (size_t)(found - pattern.ptr) : SIZE_MAX;
}

static bool take_date_separator(SxText *text, bool dots, bool *comma)
{
    if (sx_take_byte(text, '-') || sx_take_byte(text, '/'))
        return true;
    bool marked = (dots && sx_take_byte(text, '.')) || (sx_take_byte(text, ',') && (*comma = true));
    return skip_spaces(text) || marked;
}

/* What the locale writes after the last part of a date, such as a closing dot. */
static SxText date_suffix(SxText pattern)
{
    size_t start = pattern.len;
    while (start && !memchr("dMy", pattern.ptr[start - 1], 3))
        start--;
    return sx_text_from(pattern, start);
}

static bool make_date(Part year, Part month, Part day, SxDate *date)
{
    uint32_t century = year.digits > 2 ? 0 : year.value < 50 ? 2000 : 1900;
    *date = (SxDate){century + year.value, month.value, day.value};
    return year.digits && month.digits <= 2 && day.digits - 1 < 2 && sx_is_date(*date);
}

/* With a month's name, the day is the earlier number unless that can only be a year. */
static bool make_named_date(const Part *parts, size_t name, bool year_leads, SxDate *date)
{
    Part first = parts[name == 0], second = parts[name == 2 ? 1 : 2];
    return (year_leads && make_date(first, parts[name], second, date)) ||
           make_date(second, parts[name], first, date) ||
           (first.value > 31 && make_date(first, parts[name], second, date));
}

static SxFault order_parts(const Part *parts, SxText pattern, SxReading reading, SxDate *date)
{
    size_t y = place_in(pattern, 'y'), m = place_in(pattern, 'M'), d = place_in(pattern, 'd');
    size_t year = (size_t)(y > m) + (y > d), month = (size_t)(m > y) + (m > d);
    size_t day = 3 - year - month, name = 0;
    while (name < 3 && parts[name].digits)
        name++;
    bool found;
    if (name < 3)
        found = make_named_date(parts, name, year == 0 || parts[name == 0].digits > 2, date);
    else if (parts[0].digits > 2)
        found = make_date(parts[0], parts[1], parts[2], date);
    else if (reading == SX_STRICT_WITHOUT_LOCALE)
        return SX_NEEDS_LOCALE;
    else
        found = make_date(parts[year], parts[month], parts[day], date) ||
                (reading == SX_AS_CAST && (make_date(parts[0], parts[1], parts[2], date) ||
                                           make_date(parts[year], parts[day], parts[month], date)));
    return found ? SX_NO_FAULT : SX_CAST_FAILED;
}

static SxFault take_date(SxText *text, const SxLocale *locale, SxReading reading, SxDate *date)
{
    if (text->len >= 10 && (text->ptr[4] == '-' || text->ptr[4] == '/') &&
        text->ptr[7] == text->ptr[4] &&
        sx_is_date(*date = sx_date_of_digits((uint32_t)sx_load64(text->ptr),
                                             sx_two_pairs(text->ptr + 5, text->ptr + 8)))) {
        *text = sx_text_from(*text, 10);
        return SX_NO_FAULT;
    }
    bool dots = reading != SX_AS_CAST || place_in(locale->date_pattern, '.') != SIZE_MAX;
    bool comma = false, named = false;
    Part parts[3];
    for (size_t k = 0; k < 3; k++) {
        if ((k && !take_date_separator(text, dots, &comma)) ||
            !(take_number(text, 4, parts + k) || take_month_name(text, parts + k)))
            return SX_CAST_FAILED;
        named |= !parts[k].digits;
    }
    sx_take(text, date_suffix(locale->date_pattern));
    return comma && !named ? SX_CAST_FAILED
                           : order_parts(parts, locale->date_pattern, reading, date);
}

typedef enum { NEITHER, MORNING, AFTERNOON } Half;

static Half take_half_of_day(SxText *text, const SxLocale *locale)
{
    SxText rest = *text;
    skip_spaces(&rest);
    Half half = sx_take(&rest, locale->am) || sx_take_word(&rest, "am", 2)   ? MORNING
                : sx_take(&rest, locale->pm) || sx_take_word(&rest, "pm", 2) ? AFTERNOON
                                                                             : NEITHER;
    if (half)
        *text = rest;
    return half;
}

static bool take_time_separator(SxText *text, const SxLocale *locale)
{
    return sx_take_byte(text, ':') ||
           (place_in(locale->time_pattern, '.') != SIZE_MAX && sx_take_byte(text, '.'));
}

static bool take_time(SxText *text, const SxLocale *locale, const SxType *type, SxMoment *moment)
{
    Half half = NEITHER;
    if (*locale->time_pattern.ptr == 't' && (half = take_half_of_day(text, locale)) != NEITHER)
        skip_spaces(text);
    Part hour, minute, second = {0, 0}, fraction = {0, 0};
    if (!take_number(text, 2, &hour) || !take_time_separator(text, locale) ||
        !take_number(text, 2, &minute))
        return false;
    if (take_time_separator(text, locale)) {
        if (!take_number(text, 2, &second))
            return false;
        if ((sx_take_byte(text, '.') || (type->id == SX_DT_FILETIME && sx_take_byte(text, ':'))) &&
            !take_number(text, 9, &fraction))
            return false;
    }
    half = half ? half : take_half_of_day(text, locale);
    if (hour.value > (half ? 12u : 23u) || minute.value > 59 || second.value > 59)
        return false;
    if (half)
        hour.value = hour.value % 12 + (half == AFTERNOON ? 12 : 0);
    int64_t nanoseconds = fraction.value * (int64_t)sx_power_of_ten[9 - fraction.digits];
    moment->ticks += hour.value * SX_HOUR + minute.value * SX_MINUTE + second.value * SX_SECOND +
                     nanoseconds / 100;
    moment->past_ticks = nanoseconds % 100;
    return true;
}

static bool take_offset(SxText *text, SxReading reading, int64_t *offset)
{
    skip_spaces(text);
    if (reading != SX_AS_CAST && sx_take_word(text, "z", 1))
        return true;
    bool negative = sx_take_byte(text, '-');
    if (!negative && !sx_take_byte(text, '+'))
        return false;
    skip_spaces(text);
    Part hours, minutes;
    if (!take_number(text, 2, &hours) || !sx_take_byte(text, ':') ||
        !take_number(text, 2, &minutes))
        return false;
    int64_t size = hours.value * 60 + minutes.value;
    *offset = negative ? -size : size;
    return minutes.value < 60 && size <= SX_MOST_OFFSET_MINUTES;
}

SxFault sx_read_moment(SxText text, const SxLocale *locale, SxReading reading, const SxType *type,
                       SxMoment *result)
{
    text = sx_without_blanks(text);
    if (sx_is_time_of_day(type) || type->id == SX_DT_DATE) {
        SxText rest = text;
        *result = (SxMoment){type->id == SX_DT_DATE ? SX_OLE_EPOCH * SX_DAY : 0, 0, false};
        if (take_time(&rest, locale, type, result) && !rest.len)
            return SX_NO_FAULT;
        if (sx_is_time_of_day(type))
            return SX_CAST_FAILED;
    }
    SxDate date;
    SxFault fault = take_date(&text, locale, reading, &date);
    if (fault)
        return fault;
    *result = (SxMoment){sx_days_of(date) * SX_DAY, 0, false};
    if (text.len && !((skip_spaces(&text) || sx_take_byte(&text, 'T')) &&
                      take_time(&text, locale, type, result)))
        return SX_CAST_FAILED;
    if (text.len && type->kind == SX_ZONED && !take_offset(&text, reading, &result->offset))
        return SX_CAST_FAILED;
    return text.len ? SX_CAST_FAILED : SX_NO_FAULT;
}
