#include "logmgr/parse/years.h"

#include "common/clock.h"

enum {
    LEAP_GAP_YEARS = 8, /* the longest from one February 29 to the next */
    CLOCK_AHEAD_DAYS = 31,
    LATE_LINE_DAYS = 2,
    HALF_YEAR_DAYS = 180,
};

int year_of(int64_t time)
{
    return calendar_from_days(calendar_floor(time, USEC_PER_DAY)).year;
}

static bool place(struct timestamp_parts parts, int year, const struct zone *zone, int64_t near,
                  int64_t *time)
{
    parts.date.year = year;
    return timestamp_from_parts(&parts, zone, near, time);
}

static bool place_before(const struct timestamp_parts *parts, const struct zone *zone, int64_t near,
                         int64_t limit, int64_t *time)
{
    /* A day later, because east of UTC the next year begins sooner. */
    struct calendar_date last = calendar_from_days(calendar_floor(limit, USEC_PER_DAY) + 1);
    int latest = last.year - (parts->date.month > last.month);

    for (int year = latest; year >= latest - LEAP_GAP_YEARS; year--)
        if (place(*parts, year, zone, near, time) && *time <= limit)
            return true;
    return false;
}

bool year_place_live(const struct timestamp_parts *parts, const struct zone *zone, int64_t now, int64_t *time)
{
    return place_before(parts, zone, now, now + CLOCK_AHEAD_DAYS * USEC_PER_DAY, time);
}

/* Counts a February 29 that the year lacks as March 1, which is near enough to choose a year by. */
static int64_t days_after(int64_t time, struct calendar_date date, int year)
{
    date.year = year;
    return calendar_to_days(date) - calendar_floor(time, USEC_PER_DAY);
}

static bool is_close(int64_t time, struct calendar_date date, int year)
{
    return llabs(days_after(time, date, year)) <= LATE_LINE_DAYS;
}

/* Files are only roughly in order: senders lag, and a device that has just started says January 1. */
static int following_year(const struct year_tracker *years, struct calendar_date date)
{
    int year = year_of(years->previous);
    int64_t step = days_after(years->previous, date, year);

    if (step < -HALF_YEAR_DAYS)
        return year + 1;
    if (step <= HALF_YEAR_DAYS)
        return year;
    return is_close(years->previous, date, year - 1) || is_close(years->before_new_year, date, year - 1)
               ? year - 1
               : year;
}

static void advance(struct year_tracker *years, int64_t time)
{
    if (years->previous && year_of(time) > year_of(years->previous))
        years->before_new_year = years->previous;
    years->previous = time;
}

bool year_place_next(struct year_tracker *years, const struct timestamp_parts *parts, const struct zone *zone,
                     int64_t now, int64_t *time)
{
    int year = years->previous ? following_year(years, parts->date) : years->first_year;
    int64_t near = years->line_time, limit = now + USEC_PER_DAY;
    bool fits = year && place(*parts, year, zone, near, time) && (years->given || *time <= limit);

    if (!fits && (years->given || !place_before(parts, zone, near, limit, time)))
        return false;
    years->stamps++;
    if (fits || !year)
        advance(years, *time);
    else
        years->misfits++;
    return true;
}
