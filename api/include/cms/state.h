/* state.h - reading nodes, jobs and reservations. cms.h has the rules for errors, ownership, threads and
 * fork, and libcms(3) lists each call's parameters and the keys of its rows. A query may be NULL.
 *
 * A call moves to another mirror when one is down or hangs, and a handle never sees state go backwards.
 * While the database is away, an answer begins with a warning that it is stale. */
#ifndef CMS_STATE_H
#define CMS_STATE_H

#include <cms/query.h>

#ifdef __cplusplus
extern "C" {
#endif

/* From best to worst, after unknown. More may be added at the end. */
enum cms_node_state {
    CMS_NODE_UNKNOWN,
    CMS_NODE_UP,
    CMS_NODE_SUSPECT,
    CMS_NODE_DRAIN,
    CMS_NODE_DOWN,
    CMS_NODE_MAINT,
    CMS_NODE_STATES
};

/* Such as "drain"; NULL for what is no state. */
const char *cms_node_state_name(enum cms_node_state state);

/* The state of the node with this name or alias. Returns 0, or CMS_WARNING with the text in err if the answer
 * is stale. Fails with ENODEV if there is no such node, and with EINVAL if the name stands for several. */
int cms_node_get_state(struct cms *cms, const char *node, enum cms_node_state *state, struct cms_error *err);

/* Counts the nodes that match, by state: counts[CMS_NODE_DOWN] and so on, for the first len states. Returns
 * 0, or CMS_WARNING with the text in err if the answer is stale or a name is unknown. */
int cms_nodes_count(struct cms *cms, const struct cms_query *query, int64_t *counts, size_t len,
                    struct cms_error *err);

/* A row for each node that matches "nodes", "state" and "type", now or "at" a past time. With ("summary",
 * "1") a row for each state and reason instead, and with ("nodeset", "1") one folded set. */
struct cms_stream *cms_nodes(struct cms *cms, const struct cms_query *query, struct cms_error *err);

/* Changes and notes, oldest first. */
struct cms_stream *cms_node_history(struct cms *cms, const struct cms_query *query, struct cms_error *err);

/* The same rows as they happen: from now on, or after a cursor from cms_stream_cursor(). It fails if no
 * mirror answers at the start. Later it resumes on any mirror, missing and repeating nothing, and warns while
 * none answers. The cursor moves with the last row of each change. */
struct cms_stream *cms_watch(struct cms *cms, const struct cms_query *query, const char *cursor,
                             struct cms_error *err);

/* The nodes that have logged nothing "for" some time, each with its "last" record. */
struct cms_stream *cms_nodes_silent(struct cms *cms, const struct cms_query *query, struct cms_error *err);

/* A row for each run of a job, by start. */
struct cms_stream *cms_jobs(struct cms *cms, const struct cms_query *query, struct cms_error *err);

/* The post-mortem: one row, the job with its "events" and "first_failure", or none for an unknown job. */
struct cms_stream *cms_job(struct cms *cms, const char *id, struct cms_error *err);

struct cms_stream *cms_reservations(struct cms *cms, const struct cms_query *query, struct cms_error *err);

/* Returns 0 once the jobs, reservations and states reflect all records up to an import's "cursor". */
int cms_sync(struct cms *cms, const char *cursor, struct cms_error *err);

#ifdef __cplusplus
}
#endif
#endif
