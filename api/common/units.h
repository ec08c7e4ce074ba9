/* units.h - durations, sizes and counts as users write them. Errors name the bad text. */
#ifndef COMMON_UNITS_H
#define COMMON_UNITS_H

#include "common/buffer.h"
#include "common/error.h"

/* 250ms, 90s, 15m, 2h, 7d, 2w, 1h30m, 1.5h; a bare number is seconds. In microseconds. */
int units_parse_duration(const char *text, int64_t *duration, struct cms_error *err);
/* 4096, 64K, 512M, 4G, 1.5T (powers of 1024; a following B or iB is allowed). */
int units_parse_size(const char *text, uint64_t *bytes, struct cms_error *err);
/* A decimal number from min to max, and nothing else. */
int units_parse_number(const char *text, int64_t min, int64_t max, int64_t *number, struct cms_error *err);

/* For people: "3h 5m", "1.2 GiB", "41,230". */
void units_add_duration(struct buffer *out, int64_t duration);
void units_add_size(struct buffer *out, uint64_t bytes);
void units_add_count(struct buffer *out, uint64_t count);

#endif
