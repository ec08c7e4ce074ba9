/* zone_file.h - the history of one time zone, from a TZif file (RFC 8536). Leap seconds are ignored. */
#ifndef COMMON_ZONE_FILE_H
#define COMMON_ZONE_FILE_H

#include "common/zone_rule.h"

struct zone_transition {
    int64_t seconds;
    int offset; /* from then on */
};

/* Zeroed, it is UTC. The caller frees transitions. */
struct zone_history {
    int first_offset;
    struct zone_transition *transitions; /* oldest first */
    size_t count;
    struct zone_rule rule; /* from the last transition on */
    char rule_text[64];    /* empty if the file has none */
};

/* Returns false, with history zeroed, unless path is a regular file in that format. */
bool zone_file_read(const char *path, struct zone_history *history);

#endif
