#include "triggers/language/schedule.h"

#include "common/calendar.h"
#include "common/clock.h"
#include "common/take.h"
#include "server/memory.h"

#include <errno.h>
#include <strings.h>

#define USEC_PER_MINUTE (60 * USEC_PER_SEC)

enum field {
    MINUTE,
    HOUR,
    DAY,
    MONTH,
    WEEKDAY,
    FIELDS
};

enum {
    NAME_LEN = 3,
    DAY_MINUTES = 1440,
    SEARCH_DAYS = 41 * 366, /* 29 February can take 40 years to fall on the same weekday again */
    LARGEST_SHIFT_MINUTES = 180,
};

static const struct field_kind {
    const char *title;
    int min, max;
    const char *names;
} kinds[FIELDS] = {
    { "minute", 0, 59, "" },
    { "hour", 0, 23, "" },
    { "day", 1, 31, "" },
    { "month", 1, 12, "janfebmaraprmayjunjulaugsepoctnovdec" },
    { "weekday", 0, 7, "sunmontuewedthufrisat" },
};

static const char *const shorthands[][2] = {
    { "@hourly", "0 * * * *" },  { "@daily", "0 0 * * *" },  { "@weekly", "0 0 * * 0" },
    { "@monthly", "0 0 1 * *" }, { "@yearly", "0 0 1 1 *" },
};

struct schedule {
    uint64_t allowed[FIELDS]; /* a bit for each value */
    bool is_starred[FIELDS];
    struct zone *zone;
};

static bool take_value(struct span *rest, const struct field_kind *kind, int *value)
{
    for (size_t at = 0; rest->len >= NAME_LEN && kind->names[at]; at += NAME_LEN) {
        if (strncasecmp(rest->data, kind->names + at, NAME_LEN) == 0) {
            take_bytes(rest, NAME_LEN);
            *value = kind->min + (int)at / NAME_LEN;
            return true;
        }
    }
    return take_number(rest, 1, 2, value) && *value >= kind->min && *value <= kind->max;
}

static bool take_range(struct span *rest, const struct field_kind *kind, uint64_t *allowed)
{
    int first = kind->min, last = kind->max, step = 1;

    if (!take_char(rest, '*')) {
        if (!take_value(rest, kind, &first))
            return false;
        if (take_peek(*rest) != '/')
            last = first;
        if (take_char(rest, '-') && !take_value(rest, kind, &last))
            return false;
    }
    if (kind == &kinds[WEEKDAY] && first > 0 && last == 0) /* fri-sun */
        last = kind->max;
    if (take_char(rest, '/') && !take_number(rest, 1, 2, &step))
        return false;
    for (int value = first; step && value <= last; value += step)
        *allowed |= UINT64_C(1) << value;
    return step && first <= last;
}

static bool is_field_char(char c)
{
    return !ascii_is_space(c);
}

static int read_field(struct schedule *schedule, enum field field, struct span text, struct cms_error *err)
{
    const struct field_kind *kind = &kinds[field];
    struct span rest = text;
    bool fits;

    schedule->is_starred[field] = take_peek(text) == '*';
    do
        fits = take_range(&rest, kind, &schedule->allowed[field]);
    while (fits && take_char(&rest, ','));
    if (!fits || rest.len)
        return cms_error_set(err, EINVAL, "bad %s '%.*s': it takes %d to %d, *, lists, ranges and /STEP",
                             kind->title, (int)text.len, text.data, kind->min, kind->max);
    return 0;
}

static int read_fields(struct schedule *schedule, const char *text, struct cms_error *err)
{
    struct span rest = span_trim(span_of(text)), words[FIELDS];

    for (size_t i = 0; i < ARRAY_SIZE(shorthands); i++)
        if (span_is(rest, shorthands[i][0]))
            rest = span_of(shorthands[i][1]);
    for (int field = 0; field < FIELDS; field++) {
        words[field] = take_while(&rest, is_field_char);
        take_while(&rest, ascii_is_space);
    }
    if (rest.len || !words[WEEKDAY].len)
        return cms_error_set(err, EINVAL, "five fields are needed: minute, hour, day, month and weekday");
    for (int field = 0; field < FIELDS; field++)
        if (read_field(schedule, field, words[field], err) < 0)
            return -1;
    schedule->allowed[WEEKDAY] |= schedule->allowed[WEEKDAY] >> kinds[WEEKDAY].max; /* 7 is Sunday too */
    if (schedule_next(schedule, 0) == INT64_MAX)
        return cms_error_set(err, EINVAL, "no month has that day");
    return 0;
}

struct schedule *schedule_create(const char *text, struct zone *zone, struct cms_error *err)
{
    struct schedule *schedule = memory_alloc(1, sizeof(*schedule));

    schedule->zone = zone;
    if (read_fields(schedule, text, err) == 0)
        return schedule;
    schedule_destroy(schedule);
    return NULL;
}

void schedule_destroy(struct schedule *schedule)
{
    if (schedule)
        zone_close(schedule->zone);
    free(schedule);
}

static bool allows(const struct schedule *schedule, enum field field, int value)
{
    return schedule->allowed[field] >> value & 1;
}

static bool allows_day(const struct schedule *schedule, int64_t day)
{
    struct calendar_date date = calendar_from_days(day);
    bool by_day = allows(schedule, DAY, date.day),
         by_weekday = allows(schedule, WEEKDAY, calendar_weekday(day));
    bool needs_both = schedule->is_starred[DAY] || schedule->is_starred[WEEKDAY];

    return allows(schedule, MONTH, date.month) && (needs_both ? by_day && by_weekday : by_day || by_weekday);
}

/* Where the clocks jump, their order is not that of time, so the search looks a little to either side. */
int64_t schedule_next(const struct schedule *schedule, int64_t after)
{
    int64_t wall = after + zone_offset(schedule->zone, after) * USEC_PER_SEC, best = INT64_MAX;
    int64_t minute = calendar_floor(wall, USEC_PER_MINUTE) - LARGEST_SHIFT_MINUTES;

    for (int64_t end = minute + (int64_t)SEARCH_DAYS * DAY_MINUTES; minute < end; minute++) {
        int64_t day = calendar_floor(minute, DAY_MINUTES);
        int of_day = (int)(minute - day * DAY_MINUTES);
        if (!allows_day(schedule, day)) {
            minute += DAY_MINUTES - 1 - of_day;
        } else if (allows(schedule, HOUR, of_day / 60) && allows(schedule, MINUTE, of_day % 60)) {
            int64_t time = zone_to_utc(schedule->zone, minute * USEC_PER_MINUTE);
            if (time > after && time < best) {
                best = time;
                end = minute + LARGEST_SHIFT_MINUTES;
            }
        }
    }
    return best;
}
