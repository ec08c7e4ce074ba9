/* request.h - the parameters of a search, a tail or one of their kin, checked. */
#ifndef LOGMGR_QUERY_REQUEST_H
#define LOGMGR_QUERY_REQUEST_H

#include "common/record_json.h"
#include "logmgr/join/job_scope.h"
#include "logmgr/join/ownership.h"
#include "logmgr/query/group_key.h"
#include "server/http.h"

enum {
    NO_LIMIT = -1
};

enum query_kind {
    QUERY_SEARCH,
    QUERY_TAIL,
    QUERY_JOB,
    QUERY_SILENT
};

/* Where a request's nodes, states and jobs are looked up. */
struct query_context {
    struct roster_keeper *rosters;
    struct database *database;
};

/* It borrows from the HTTP request. */
struct query_request {
    enum query_kind kind;
    int64_t now;
    struct roster *roster;
    struct filter *filter;
    struct job_scope jobs;
    const struct caller *caller;
    struct ownership *ownership; /* NULL if the caller may read everything */
    bool follows_state;          /* it was resolved against node states or jobs, which change */
    bool with_clock, with_places;
    struct zone *zone;
    int64_t limit, context, silence;
    int64_t histogram; /* at most this many bars; 0 for another kind of answer */
    bool has_since;    /* the caller gave it; the filter may also have one from a job */
    bool count, nodeset, with_pattern, only_new;
    struct group_keys by;
    enum record_detail detail;
    const char *cursor;
};

/* Ages count back from now. Fails with EINVAL for a bad request, EPERM for a forbidden one,
 * and otherwise as database.h says.
 * Release the request after a failure too. */
int query_request_read(struct query_request *request, const struct http_request *http, enum query_kind kind,
                       const struct query_context *context, int64_t now, struct cms_error *err);
void query_request_release(struct query_request *request);

#endif
