/* zone.h - time zones that threads can use side by side, which the C library's one TZ does not allow.
 * A zone never changes once open. Wherever a zone is taken, NULL is UTC. */
#ifndef COMMON_ZONE_H
#define COMMON_ZONE_H

#include "common/error.h"
#include "common/span.h"

#include <stdint.h>

struct zone;

/* name is Europe/Paris, UTC, +05:45 or a POSIX rule, but none like UTC+3, and may come from a remote caller.
 * NULL is this process's own zone ($TZ, else /etc/localtime), which like the C library's is UTC if
 * unreadable. */
struct zone *zone_open(const char *name, struct cms_error *err);
void zone_close(struct zone *zone);

/* A name for this process's own zone that zone_open() accepts on another machine. */
void zone_local_name(char *name, size_t size);

/* Seconds east of UTC at a time in microseconds. */
int zone_offset(const struct zone *zone, int64_t time);
/* The time at which the zone's clocks show wall (microseconds, counted as if in UTC). If they show it twice,
 * the first; if they skip it, as though they had not yet changed. */
int64_t zone_to_utc(const struct zone *zone, int64_t wall);
/* The same, but of two times the one nearer to near. */
int64_t zone_to_utc_near(const struct zone *zone, int64_t wall, int64_t near);

/* Takes +05:45, -0330 or +01 off the front of *rest, as seconds east of UTC. */
bool zone_take_offset(struct span *rest, int *offset);

#endif
