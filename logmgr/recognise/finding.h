/* finding.h - making a record an event, as doc/events.md describes them. Its fields then lie in scratch. */
#ifndef LOGMGR_RECOGNISE_FINDING_H
#define LOGMGR_RECOGNISE_FINDING_H

#include "common/nodeset.h"
#include "common/record.h"
#include "common/zone.h"

struct finding {
    struct record *record;
    struct record_scratch *scratch;
    const struct zone *zone; /* of times without an offset */
    int64_t near;            /* decides in an hour that the clocks repeat */
    bool had_fields;         /* set by finding_begin() */
};

/* Comes before any field. type must outlive the record; scheduler may be NULL. */
void finding_begin(struct finding *finding, const char *type, const char *scheduler);

/* Each key is added once. An empty value adds nothing, and a field that the record came with stays: the
 * manager sets some, such as uid. */
void finding_add_field(struct finding *finding, struct span key, struct span value);
void finding_add(struct finding *finding, const char *key, struct span value);
void finding_add_text(struct finding *finding, const char *key, const char *value);
/* RECORD_NO_TIME adds nothing. */
void finding_add_time(struct finding *finding, const char *key, int64_t time);
/* Folds the set, and destroys it. */
void finding_add_nodes(struct finding *finding, struct nodeset *nodes);
/* Slurm's "3:0", as exit_code and signal. */
void finding_add_exit(struct finding *finding, struct span code_and_signal);
/* A list of Slurm's, unless it is one of the ways to say that there is none. */
void finding_add_list(struct finding *finding, const char *key, struct span list);

/* RFC 3339, with or without an offset, or seconds since 1970. Anything else, and 0, is RECORD_NO_TIME. */
int64_t finding_read_time(const struct finding *finding, struct span text);
/* [DAYS-][HOURS:]MINUTES:SECONDS in microseconds, or -1. */
int64_t finding_read_duration(struct span text);

/* Whether the state daemon reads events of this type. */
bool finding_is_for_state(struct span type);

#endif
