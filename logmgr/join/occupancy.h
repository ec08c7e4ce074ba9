/* occupancy.h - whose job ran on each node, and when. Threads: once loaded it is only read. */
#ifndef LOGMGR_JOIN_OCCUPANCY_H
#define LOGMGR_JOIN_OCCUPANCY_H

#include "logmgr/join/roster.h"
#include "server/http.h"

struct occupancy;

struct occupant {
    struct span id, user; /* empty if there is none */
};

/* Loads the runs between two times that the caller may know of, and borrows the roster. Errors are those of
 * database.h, and E2BIG. */
struct occupancy *occupancy_load(struct database_connection *connection, const struct roster *roster,
                                 const struct caller *caller, int64_t first, int64_t last,
                                 struct cms_error *err);
/* The same for the rows of job_run that a query gives; source is its SQL after FROM. */
struct occupancy *occupancy_load_from(struct database_connection *connection, const struct roster *roster,
                                      const char *source, struct cms_error *err);
void occupancy_destroy(struct occupancy *occupancy);

/* The job that a record names; else the one that started last of those running on its host; else one that had
 * only just ended there. */
struct occupant occupancy_find(const struct occupancy *occupancy, struct span job, struct span host,
                               int64_t time);

/* From when the first run was known until the last one ended; an empty range if there is none. */
void occupancy_range(const struct occupancy *occupancy, int64_t *first, int64_t *last);
/* For the two calls below; -1 if no run has that host or id. */
int occupancy_host_key(const struct occupancy *occupancy, struct span host);
int occupancy_id_key(const struct occupancy *occupancy, struct span id);
/* How long ago the host last ran a job: 0 while it does, and INT64_MAX if it never has. */
int64_t occupancy_idle_time(const struct occupancy *occupancy, int host_key, int64_t time);
/* To the nearest run of that id, from its submission to its end; INT64_MAX if there is none. */
int64_t occupancy_distance_to_run(const struct occupancy *occupancy, int id_key, int64_t time);

#endif
