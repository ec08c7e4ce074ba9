/* query.h - searching and following the log. cms.h has the rules for errors, ownership, threads and fork. */
#ifndef CMS_QUERY_H
#define CMS_QUERY_H

#include <cms/stream.h>

#ifdef __cplusplus
extern "C" {
#endif

struct cms;

/* Which records are wanted, and in what form. A new query wants them all. */
struct cms_query;

struct cms_query *cms_query_create(struct cms_error *err);
void cms_query_destroy(struct cms_query *query);

/* Adds a parameter of the HTTP API, which libcms(3) lists: ("text", "panic"), ("nodes", "gpu[1-4]"),
 * ("since", "1h"), ("by", "host"), ("count", "1"). The daemon checks it. Times are local unless "tz" is
 * given. */
int cms_query_add(struct cms_query *query, const char *key, const char *value, struct cms_error *err);

/* The stored records that match, oldest first, or their count, node set or groups. query may be NULL.
 * A search takes as long as it needs, and fails if the daemon stops answering. Of several managers, it
 * warns of each that cannot store its newest records first. */
struct cms_stream *cms_search(struct cms *cms, const struct cms_query *query, struct cms_error *err);

/* The last "limit" matches (10 by default), or those after cursor if that is not NULL, and then each new
 * one. It fails if no manager answers at the start. Later it warns of a lost connection and reconnects,
 * missing and repeating nothing. It ends only at "until". It follows all the managers that are listed, and
 * keeps the order of each. */
struct cms_stream *cms_tail(struct cms *cms, const struct cms_query *query, const char *cursor,
                            struct cms_error *err);

#ifdef __cplusplus
}
#endif
#endif
