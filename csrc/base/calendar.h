/* The Gregorian calendar, with days counted from Monday, 0001-01-01.
 *
 * Years run from March inside the arithmetic, so that the leap day comes last (Neri and
 * Schneider, "Euclidean affine functions and their application to calendar algorithms"). */
#ifndef SX_CALENDAR_H
#define SX_CALENDAR_H

#include "base/compiler.h"

#define SX_MILLISECOND INT64_C(10000)
#define SX_SECOND INT64_C(10000000)
#define SX_MINUTE (60 * SX_SECOND)
#define SX_HOUR (60 * SX_MINUTE)
#define SX_DAY (24 * SX_HOUR)

enum {
    SX_OLE_EPOCH = 693593,  /* 1899-12-30 */
    SX_UNIX_EPOCH = 719162, /* 1970-01-01 */
    SX_FIRST_OF_100 = 36159,
    SX_FIRST_OF_1601 = 584388,
    SX_FIRST_OF_1753 = 639905,
    SX_FIRST_OF_10000 = 3652059,
    SX_MARCH_TO_JANUARY = 306,
    SX_MOST_OFFSET_MINUTES = 14 * 60,
};

#define SX_END_OF_TIME (SX_FIRST_OF_10000 * SX_DAY)

typedef struct {
    uint32_t year, month, day;
} SxDate;

/* The two halves of sx_date_of, between which a day is its year from March << 9 | its day of that
 * year. Loops run faster over each apart, since the processor then overlaps more rows. */
SX_INLINE uint32_t sx_march_day_of(uint32_t days)
{
    uint32_t quarters = 4 * (days + SX_MARCH_TO_JANUARY) + 3, in_century = quarters % 146097 | 3;
    return (quarters / 146097 * 100 + in_century / 1461) << 9 | in_century % 1461 / 4;
}

SX_INLINE SxDate sx_date_of_march_day(uint32_t march_day)
{
    uint32_t day_of_year = march_day & 511, next_year = day_of_year >= SX_MARCH_TO_JANUARY;
    uint32_t scaled = 2141 * day_of_year + 197913;
    return (SxDate){(march_day >> 9) + next_year, (scaled >> 16) - (next_year ? 12 : 0),
                    ((scaled & 0xFFFF) * 62690 >> 27) + 1}; /* the last divides by 2141 */
}

SX_INLINE SxDate sx_date_of(uint32_t days) { return sx_date_of_march_day(sx_march_day_of(days)); }

/* One word that holds a date, and compares as it does. */
SX_INLINE uint32_t sx_pack_date(SxDate date) { return date.year << 9 | date.month << 5 | date.day; }

/* Turns each day's number into its packed date. */
void sx_pack_dates(uint32_t *days, size_t count);

/* For years up to 43,698. */
SX_INLINE uint32_t sx_centuries(uint32_t year) { return year * 5243 >> 19; }

SX_INLINE uint32_t sx_days_of(SxDate date)
{
    uint32_t early = date.month < 3, year = date.year - early,
             month = date.month + (early ? 12 : 0);
    uint32_t centuries = sx_centuries(year);
    return 1461 * year / 4 - centuries + centuries / 4 + (979 * month - 2919) / 32 + date.day - 1 -
           SX_MARCH_TO_JANUARY;
}

SX_INLINE uint32_t sx_days_in_month(uint32_t year, uint32_t month)
{
    uint32_t common = (year & (year == 100 * sx_centuries(year) ? 15 : 3)) != 0;
    return 30 + ((month ^ month >> 3) & 1) - ((1 + common) & (0 - (uint32_t)(month == 2)));
}

SX_INLINE bool sx_is_date(SxDate date)
{
    return (date.year - 1 < 9999) & (date.month - 1 < 12) &
           (date.day - 1 < sx_days_in_month(date.year, date.month));
}

SX_INLINE uint32_t sx_day_number(int64_t ticks) { return (uint32_t)((uint64_t)ticks / SX_DAY); }
SX_INLINE int64_t sx_time_of_day(int64_t ticks) { return (int64_t)((uint64_t)ticks % SX_DAY); }

#endif
