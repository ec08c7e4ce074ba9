/* calendar.h - the Gregorian calendar, in days since 1970-01-01. Pure arithmetic, valid for any year. */
#ifndef COMMON_CALENDAR_H
#define COMMON_CALENDAR_H

#include <stdbool.h>
#include <stdint.h>

enum {
    CALENDAR_DAY_SECONDS = 86400,
    CALENDAR_CYCLE_DAYS = 146097, /* the calendar repeats every 400 years */
    CALENDAR_EPOCH_DAYS = 719468, /* from 0000-03-01 to 1970-01-01 */
};

struct calendar_date {
    int year, month, day; /* January is 1 */
};

/* Division that rounds down, as times before 1970 need. divisor is positive. */
static inline int64_t calendar_floor(int64_t value, int64_t divisor)
{
    return value / divisor - (value % divisor < 0);
}

static inline int calendar_month_days(int year, int month)
{
    if (month == 2)
        return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0) ? 29 : 28;
    return month == 4 || month == 6 || month == 9 || month == 11 ? 30 : 31;
}

static inline bool calendar_has(struct calendar_date date)
{
    return date.month >= 1 && date.month <= 12 && date.day >= 1 &&
           (date.day <= 28 || date.day <= calendar_month_days(date.year, date.month));
}

/* Both conversions count years from March: the leap day then comes last, and every five months have 153 days.
 */
static inline int64_t calendar_to_days(struct calendar_date date)
{
    int64_t year = date.year - (date.month <= 2), cycle = calendar_floor(year, 400);
    unsigned years = (unsigned)(year - cycle * 400), months = (unsigned)(date.month + 9) % 12;
    unsigned days = years * 365 + years / 4 - years / 100 + (153 * months + 2) / 5;

    return cycle * CALENDAR_CYCLE_DAYS + days + date.day - 1 - CALENDAR_EPOCH_DAYS;
}

static inline struct calendar_date calendar_from_days(int64_t days)
{
    int64_t cycle = calendar_floor(days + CALENDAR_EPOCH_DAYS, CALENDAR_CYCLE_DAYS);
    /* In quarter days, a century and a year each have a whole mean length. */
    unsigned quarters = 4 * (unsigned)(days + CALENDAR_EPOCH_DAYS - cycle * CALENDAR_CYCLE_DAYS) + 3;
    unsigned centuries = quarters / CALENDAR_CYCLE_DAYS, in_century = quarters % CALENDAR_CYCLE_DAYS | 3;
    unsigned years = in_century / 1461, in_year = in_century % 1461 / 4, months = (5 * in_year + 2) / 153;

    return (struct calendar_date){ .year = (int)(cycle * 400 + centuries * 100 + years + (months >= 10)),
                                   .month = (int)((months + 2) % 12 + 1),
                                   .day = (int)(in_year - (153 * months + 2) / 5 + 1) };
}

/* Sunday is 0. */
static inline int calendar_weekday(int64_t days)
{
    return (int)((days % 7 + 11) % 7);
}

#endif
