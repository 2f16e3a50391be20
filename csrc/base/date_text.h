/* Dates and times as text, both ways. */
#ifndef SX_DATE_TEXT_H
#define SX_DATE_TEXT_H

#include "base/calendar.h"
#include "base/number_text.h"

typedef struct {
    int64_t ticks;   /* as written, before any offset; since midnight for a time of day */
    int64_t offset;  /* in minutes */
    bool past_ticks; /* a digit after the seventh was not 0 */
} SxMoment;

/* Reads what a cast to `type` reads. The caller still fits the result to the type. */
SxFault sx_read_moment(SxText text, const SxLocale *locale, SxReading reading, const SxType *type,
                       SxMoment *result);

/* The date whose digits are the bytes of yyyy and of mmdd, or one that sx_is_date refuses. */
SX_INLINE SxDate sx_date_of_digits(uint32_t year, uint32_t month_day)
{
    year ^= (uint32_t)SX_ZERO_DIGITS;
    month_day ^= (uint32_t)SX_ZERO_DIGITS;
    uint32_t bad = (year | (year + 0x06060606) | month_day | (month_day + 0x06060606)) & 0xF0F0F0F0;
    year = year * (10 * 256 + 1) >> 8 & 0x00FF00FF;
    month_day = month_day * (10 * 256 + 1) >> 8;
    return (SxDate){year * (100 * 65536 + 1) >> 16 & (0 - (uint32_t)!bad), month_day & 0xFF,
                    month_day >> 16};
}

SX_INLINE uint32_t sx_two_pairs(const uint8_t *first, const uint8_t *second)
{
    return (uint32_t)((sx_load64(first) & 0xFFFF) | sx_load64(second) << 16);
}

/* The value of two bytes that are digits, or else at least 100. */
SX_INLINE uint16_t sx_pair_value(uint16_t bytes)
{
    uint16_t digits = bytes ^ 0x3030, bad = (digits | (uint16_t)(digits + 0x0606)) & 0xF0F0;
    return (uint16_t)(digits * (10 * 256 + 1)) >> 8 | (bad ? 0xFF : 0);
}

/* The room that sx_put_moment needs. */
SX_INLINE size_t sx_moment_room(const SxLocale *locale)
{
    return 48 + (locale->date_pattern.len + locale->time_pattern.len) *
                    (2 + sx_max(locale->am.len, locale->pm.len));
}

uint8_t *sx_put_moment(uint8_t *to, int64_t ticks, int64_t offset, const SxType *type,
                       const SxLocale *locale);

#endif
