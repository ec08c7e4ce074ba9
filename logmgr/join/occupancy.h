/* occupancy.h - whose job ran on each node, and when. Threads: once loaded it is only read. */
#ifndef LOGMGR_JOIN_OCCUPANCY_H
#define LOGMGR_JOIN_OCCUPANCY_H

#include "logmgr/join/roster.h"

struct occupancy;

struct occupant {
    struct span id, user; /* empty if there is none */
};

/* Loads the runs between two times, and borrows the roster. Errors are those of database.h, and E2BIG. */
struct occupancy *occupancy_load(struct database_connection *connection, const struct roster *roster,
                                 int64_t first, int64_t last, struct cms_error *err);
void occupancy_destroy(struct occupancy *occupancy);

/* The job that a record names; else the one that started last of those running on its host; else one that had
 * only just ended there. */
struct occupant occupancy_find(const struct occupancy *occupancy, struct span job, struct span host,
                               int64_t time);

#endif
