/* search.h - the kinds of answer that a search can give. */
#ifndef LOGMGR_QUERY_SEARCH_H
#define LOGMGR_QUERY_SEARCH_H

#include "logmgr/query/answer.h"
#include "logmgr/query/request.h"
#include "logmgr/query/scan.h"

int search_records(struct scan *scan, const struct query_request *request, struct answer *answer,
                   struct cms_error *err);

/* For count, nodeset and by. */
int search_summary(struct scan *scan, const struct query_request *request, struct answer *answer,
                   struct cms_error *err);

int search_histogram(struct scan *scan, const struct query_request *request, struct answer *answer,
                     struct cms_error *err);

/* Fails with ESRCH for a job that the tables lack. */
int search_post_mortem(struct scan *scan, const struct query_request *request, struct answer *answer,
                       struct cms_error *err);

struct filter_bounds search_silence_bounds(const struct query_request *request);
/* Its scan must list the blocks within those bounds. Returns 1, with the cause in err, for a partial answer.
 */
int search_silent_nodes(struct scan *scan, const struct query_request *request, struct answer *answer,
                        struct cms_error *err);

#endif
