#include "base/calendar.h"

/* Between 1900-03-01 and 2100-03-01 every fourth year is a leap year, so one table of four years
 * gives the date. It starts in March, and holds year << 9 | month << 5 | day. */
enum { MARCH_1900 = 693654, FOUR_YEARS = 1461 };

#define DAY(year, month, day) ((year) << 9 | (month) << 5 | (day))
#define WEEK(y, m, d)                                                                              \
    DAY(y, m, d + 1), DAY(y, m, d + 2), DAY(y, m, d + 3), DAY(y, m, d + 4), DAY(y, m, d + 5),      \
        DAY(y, m, d + 6), DAY(y, m, d + 7)
#define DAYS_28(y, m) WEEK(y, m, 0), WEEK(y, m, 7), WEEK(y, m, 14), WEEK(y, m, 21)
#define DAYS_30(y, m) DAYS_28(y, m), DAY(y, m, 29), DAY(y, m, 30)
#define DAYS_31(y, m) DAYS_30(y, m), DAY(y, m, 31)
#define YEAR(y)                                                                                    \
    DAYS_31(y, 3), DAYS_30(y, 4), DAYS_31(y, 5), DAYS_30(y, 6), DAYS_31(y, 7), DAYS_31(y, 8),      \
        DAYS_30(y, 9), DAYS_31(y, 10), DAYS_30(y, 11), DAYS_31(y, 12), DAYS_31(y + 1, 1),          \
        DAYS_28(y + 1, 2)

static const uint16_t four_years[FOUR_YEARS] = {YEAR(0), YEAR(1), YEAR(2), YEAR(3), DAY(4, 2, 29)};

void sx_pack_dates(uint32_t *days, size_t count)
{
    for (size_t k = 0; k < count; k++) {
        uint32_t since = days[k] - MARCH_1900;
        uint32_t cycles = (uint32_t)(since * (UINT32_MAX / FOUR_YEARS + UINT64_C(1)) >> 32);
        if (SX_LIKELY(since < 50 * FOUR_YEARS - 1))
            days[k] = ((1900 + 4 * cycles) << 9) + four_years[since - cycles * FOUR_YEARS];
        else
            days[k] = sx_pack_date(sx_date_of(days[k]));
    }
}
