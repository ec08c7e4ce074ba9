/* job_scope.h - which records belong to some jobs: their own, and what their nodes logged while they ran.
 * Threads: once built, a scope is only read. */
#ifndef LOGMGR_JOIN_JOB_SCOPE_H
#define LOGMGR_JOIN_JOB_SCOPE_H

#include "common/clock.h"
#include "common/filter.h"
#include "logmgr/join/roster.h"
#include "server/http.h"

/* A node's last words about a job come after the scheduler's. */
#define JOB_AFTERMATH (60 * USEC_PER_SEC)

enum {
    JOB_SCOPE_MAX = 64
};

struct job_span {
    int64_t run;          /* its key in job_run; 0 for a job that the tables lack */
    struct nodeset *ids;  /* what its own records have as their job */
    int64_t own_since;    /* ids are recycled, so earlier records are another job's */
    struct filter *nodes; /* NULL if it has not run */
    int64_t since, until; /* for its nodes */
};

/* Zeroed at first. */
struct job_scope {
    struct job_span jobs[JOB_SCOPE_MAX];
    size_t count;
};

/* Adds the latest run of 4127, 4127_3 or 4127.0, or the ALPS applications of a batch job. A job that the
 * caller may not know of is like one that never was. The scope borrows the roster. Errors are those of
 * database.h, and EINVAL. */
int job_scope_add(struct job_scope *scope, struct database_connection *connection,
                  const struct roster *roster, const struct caller *caller, struct span id,
                  struct cms_error *err);
void job_scope_release(struct job_scope *scope);

/* A bit for each job of which this is an id, or a node. */
uint64_t job_scope_of_id(const struct job_scope *scope, struct span id);
uint64_t job_scope_of_host(const struct job_scope *scope, struct span host, struct filter_scratch *scratch);
/* Whether a record with those bits belongs. */
bool job_scope_holds(const struct job_scope *scope, uint64_t of_id, uint64_t of_host, int64_t time);
bool job_scope_matches(const struct job_scope *scope, const struct record *record,
                       struct filter_scratch *scratch);

/* Whether any job had nodes between two times, both included. */
bool job_scope_ran_during(const struct job_scope *scope, int64_t first, int64_t last);
/* No record before this belongs. */
int64_t job_scope_since(const struct job_scope *scope);

#endif
