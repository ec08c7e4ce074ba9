/* timestamp.h - reading and writing times (microseconds since 1970, UTC). Thread-safe. */
#ifndef COMMON_TIMESTAMP_H
#define COMMON_TIMESTAMP_H

#include "common/buffer.h"
#include "common/calendar.h"
#include "common/error.h"
#include "common/zone.h"

/* 2026-12-24T07:26:24.118220Z, for the years 0 to 9999; other times give the nearer end of that range. */
void timestamp_add(struct buffer *out, int64_t time);
/* 2026-12-24T07:26:24Z */
void timestamp_add_seconds(struct buffer *out, int64_t time);

/* What a stamp says, before a zone is applied. The parts are as written, and may be impossible. */
struct timestamp_parts {
    struct calendar_date date;
    int hour, minute, second, usec;
    bool has_offset;
    int offset; /* seconds east of UTC */
};

/* These take what they name off the front of *rest, or return false and leave it as it was. */
/* 2026-12-24T07:26:24[.118220][Z|+01:00], also with a small t or z, a space for T, a comma, +0100 or +01. */
bool timestamp_take_rfc3339(struct span *rest, struct timestamp_parts *parts);
/* 2026-12-24 */
bool timestamp_take_date(struct span *rest, struct calendar_date *date);
/* 7:26:24[.118220]; digits past the microsecond are cut. */
bool timestamp_take_clock(struct span *rest, struct timestamp_parts *parts);
/* 1798070400[.118220], in microseconds. */
bool timestamp_take_seconds(struct span *rest, int64_t *time);

/* False if there is no such date or time. Without an offset the parts are read in zone, and near decides as
 * in zone_to_utc_near(). A leap second is the last microsecond of its minute. */
bool timestamp_from_parts(const struct timestamp_parts *parts, const struct zone *zone, int64_t near,
                          int64_t *time);

/* A whole RFC 3339 stamp. Without an offset it is read in zone (NULL: UTC). */
bool timestamp_parse_rfc3339(struct span text, const struct zone *zone, int64_t *time);

/* A TIME as users type it: a date, a date and time, RFC 3339, 13:05, today, yesterday, @SECONDS or an age. */
int timestamp_parse(const char *text, int64_t now, const struct zone *zone, int64_t *time,
                    struct cms_error *err);

#endif
