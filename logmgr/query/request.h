/* request.h - the parameters of a search or a tail, checked. */
#ifndef LOGMGR_QUERY_REQUEST_H
#define LOGMGR_QUERY_REQUEST_H

#include "common/filter.h"
#include "logmgr/query/group_key.h"
#include "server/http.h"

enum {
    NO_LIMIT = -1
};

/* It borrows from the HTTP request. */
struct query_request {
    struct filter *filter;
    struct zone *zone;
    int64_t limit, context;
    bool count, nodeset, with_pattern, only_new;
    struct group_keys by;
    const char *cursor;
};

/* Release the request after a failure too. */
int query_request_read(struct query_request *request, const struct http_request *http, bool is_tail,
                       struct cms_error *err);
void query_request_release(struct query_request *request);

#endif
