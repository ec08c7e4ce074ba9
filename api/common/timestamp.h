/* timestamp.h - reading and writing times (microseconds since 1970, UTC). Thread-safe. */
#ifndef COMMON_TIMESTAMP_H
#define COMMON_TIMESTAMP_H

#include "common/buffer.h"
#include "common/error.h"
#include "common/zone.h"

/* 2026-12-24T07:26:24.118220Z, for the years 0 to 9999. */
void timestamp_add(struct buffer *out, int64_t time);
/* 2026-12-24T07:26:24Z */
void timestamp_add_seconds(struct buffer *out, int64_t time);

/* A whole RFC 3339 stamp. Without an offset it is read in zone (NULL: UTC). */
bool timestamp_parse_rfc3339(struct span text, const struct zone *zone, int64_t *time);

/* A TIME as users type it: a date, a date and time, RFC 3339, 13:05, today, yesterday, @SECONDS or an age. */
int timestamp_parse(const char *text, int64_t now, const struct zone *zone, int64_t *time,
                    struct cms_error *err);

#endif
