#include "common/timestamp.h"

#include "common/clock.h"
#include "common/take.h"
#include "common/units.h"

#include <errno.h>
#include <strings.h>

#define FIRST_TIME (-62167219200 * USEC_PER_SEC)    /* 0000-01-01 */
#define LAST_TIME (253402300800 * USEC_PER_SEC - 1) /* the end of 9999 */

static void write_pair(char *at, unsigned value)
{
    at[0] = (char)('0' + value / 10);
    at[1] = (char)('0' + value % 10);
}

static void add_stamp(struct buffer *out, int64_t time, bool with_fraction)
{
    static const char form[] = "0000-00-00T00:00:00.000000Z";
    size_t len = with_fraction ? sizeof(form) - 1 : sizeof("0000-00-00T00:00:00Z") - 1;
    char *text = buffer_reserve(out, sizeof(form));

    if (!text)
        return;
    time = time < FIRST_TIME ? FIRST_TIME : time > LAST_TIME ? LAST_TIME : time;
    int64_t days = calendar_floor(time, USEC_PER_DAY);
    uint64_t in_day = (uint64_t)(time - days * USEC_PER_DAY);
    unsigned seconds = (unsigned)(in_day / USEC_PER_SEC), usec = (unsigned)(in_day % USEC_PER_SEC);
    struct calendar_date date = calendar_from_days(days);

    memcpy(text, form, sizeof(form));
    write_pair(text, (unsigned)date.year / 100);
    write_pair(text + 2, (unsigned)date.year % 100);
    write_pair(text + 5, (unsigned)date.month);
    write_pair(text + 8, (unsigned)date.day);
    write_pair(text + 11, seconds / 3600);
    write_pair(text + 14, seconds / 60 % 60);
    write_pair(text + 17, seconds % 60);
    write_pair(text + 20, usec / 10000);
    write_pair(text + 22, usec / 100 % 100);
    write_pair(text + 24, usec % 100);
    text[len - 1] = 'Z';
    buffer_commit(out, len);
}

void timestamp_add(struct buffer *out, int64_t time)
{
    add_stamp(out, time, true);
}

void timestamp_add_seconds(struct buffer *out, int64_t time)
{
    add_stamp(out, time, false);
}

/* Returns microseconds: 0 if no fraction is there. */
static inline int take_fraction(struct span *rest)
{
    static const int scale[] = { 0, 100000, 10000, 1000, 100, 10, 1 };
    struct span at = *rest;
    int value;

    if (!(take_char(&at, '.') || take_char(&at, ',')) || !take_number(&at, 1, 6, &value))
        return 0;
    value *= scale[rest->len - at.len - 1];
    take_while(&at, ascii_is_digit);
    *rest = at;
    return value;
}

static inline bool take_date(struct span *at, struct calendar_date *date)
{
    return take_number(at, 4, 4, &date->year) && take_char(at, '-') && take_number(at, 1, 2, &date->month) &&
           take_char(at, '-') && take_number(at, 1, 2, &date->day);
}

static inline bool take_date_end(struct span *at)
{
    return take_char(at, 'T') || take_char(at, 't') || take_char(at, ' ');
}

static inline bool take_minute(struct span *at, struct timestamp_parts *parts)
{
    return take_number(at, 1, 2, &parts->hour) && take_char(at, ':') && take_number(at, 2, 2, &parts->minute);
}

static inline bool take_second(struct span *at, struct timestamp_parts *parts)
{
    if (!take_char(at, ':') || !take_number(at, 2, 2, &parts->second))
        return false;
    parts->usec = take_fraction(at);
    return true;
}

static inline void take_zone(struct span *at, struct timestamp_parts *parts)
{
    parts->offset = 0;
    parts->has_offset = take_char(at, 'Z') || take_char(at, 'z') || zone_take_offset(at, &parts->offset);
}

bool timestamp_take_date(struct span *rest, struct calendar_date *date)
{
    struct span at = *rest;

    if (!take_date(&at, date))
        return false;
    *rest = at;
    return true;
}

bool timestamp_take_clock(struct span *rest, struct timestamp_parts *parts)
{
    struct span at = *rest;

    if (!take_minute(&at, parts) || !take_second(&at, parts))
        return false;
    *rest = at;
    return true;
}

bool timestamp_take_rfc3339(struct span *rest, struct timestamp_parts *parts)
{
    struct span at = *rest;

    if (!take_date(&at, &parts->date) || !take_date_end(&at) || !take_minute(&at, parts) ||
        !take_second(&at, parts))
        return false;
    *rest = at;
    take_zone(rest, parts);
    return true;
}

bool timestamp_take_seconds(struct span *rest, int64_t *time)
{
    struct span at = *rest, digits = take_while(&at, ascii_is_digit);
    int64_t seconds = 0;

    for (size_t i = 0; i < digits.len && seconds <= LAST_TIME / USEC_PER_SEC; i++)
        seconds = seconds * 10 + (digits.data[i] - '0');
    if (!digits.len || seconds > LAST_TIME / USEC_PER_SEC)
        return false;
    *time = seconds * USEC_PER_SEC + take_fraction(&at);
    *rest = at;
    return true;
}

bool timestamp_from_parts(const struct timestamp_parts *parts, const struct zone *zone, int64_t near,
                          int64_t *time)
{
    if (!calendar_has(parts->date) || parts->hour > 23 || parts->minute > 59 || parts->second > 60)
        return false;

    int64_t minutes = (calendar_to_days(parts->date) * 24 + parts->hour) * 60 + parts->minute;
    int64_t in_minute =
        parts->second < 60 ? parts->second * USEC_PER_SEC + parts->usec : 60 * USEC_PER_SEC - 1;
    int64_t wall = minutes * 60 * USEC_PER_SEC + in_minute;
    *time = parts->has_offset ? wall - parts->offset * USEC_PER_SEC : zone_to_utc_near(zone, wall, near);
    return true;
}

bool timestamp_parse_rfc3339(struct span text, const struct zone *zone, int64_t *time)
{
    struct timestamp_parts parts;

    return timestamp_take_rfc3339(&text, &parts) && !text.len &&
           timestamp_from_parts(&parts, zone, INT64_MIN, time);
}

static bool take_word(struct span *rest, const char *word)
{
    if (rest->len < strlen(word) || strncasecmp(rest->data, word, strlen(word)) != 0)
        return false;
    take_bytes(rest, strlen(word));
    return true;
}

/* Days are counted on the calendar: around a change of clocks, yesterday is not 24 hours before today. */
static bool take_day(struct span *rest, int64_t today, struct calendar_date *date)
{
    if (timestamp_take_date(rest, date))
        return true;
    bool yesterday = take_word(rest, "yesterday");
    *date = calendar_from_days(today - yesterday);
    return yesterday || take_word(rest, "today");
}

/* A day, a time of day, or both. */
static bool read_calendar_time(struct span rest, int64_t today, struct timestamp_parts *parts)
{
    if (take_day(&rest, today, &parts->date)) {
        if (!rest.len)
            return true;
        if (!take_date_end(&rest))
            return false;
    }
    if (!take_minute(&rest, parts) || (take_peek(rest) == ':' && !take_second(&rest, parts)))
        return false;
    take_spaces(&rest);
    take_zone(&rest, parts);
    if (!parts->has_offset)
        parts->has_offset = take_word(&rest, "UTC");
    return !rest.len;
}

/* A bare number is refused: 2026 or 1798070400 as an age would give a wrong answer without a word. */
static bool read_age(const char *text, int64_t now, int64_t *time)
{
    size_t len = strlen(text);
    int64_t age = 0;

    if (strcasecmp(text, "now") != 0 &&
        (!len || !ascii_is_letter(text[len - 1]) || units_parse_duration(text, &age, NULL) < 0))
        return false;
    *time = age < now - FIRST_TIME ? now - age : FIRST_TIME;
    return true;
}

static bool read_epoch(struct span rest, int64_t *time)
{
    return take_char(&rest, '@') && timestamp_take_seconds(&rest, time) && !rest.len;
}

int timestamp_parse(const char *text, int64_t now, const struct zone *zone, int64_t *time,
                    struct cms_error *err)
{
    int64_t today = calendar_floor(now + zone_offset(zone, now) * USEC_PER_SEC, USEC_PER_DAY);
    struct timestamp_parts parts = { 0 };

    if (read_calendar_time(span_of(text), today, &parts)) {
        if (timestamp_from_parts(&parts, zone, INT64_MIN, time))
            return 0;
        return cms_error_set(err, EINVAL, "bad time '%.60s': there is no such date or time of day", text);
    }
    if (read_epoch(span_of(text), time) || read_age(text, now, time))
        return 0;
    return cms_error_set(err, EINVAL,
                         "bad time '%.60s' (use 2026-12-24, '2026-12-24 13:05', RFC 3339, 13:05, today, "
                         "yesterday, @SECONDS or an age such as 15m)",
                         text);
}
