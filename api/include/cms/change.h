/* change.h - changing nodes. cms.h has the rules for errors, ownership, threads and fork.
 *
 * A change is all or nothing. If its mirror is lost it is sent to another, and is still made only once.
 * After a failure nothing has changed, unless errno is ETIMEDOUT: then no mirror could say. */
#ifndef CMS_CHANGE_H
#define CMS_CHANGE_H

#include <cms/state.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Sets the administrator's opinion of a node set. reason may be NULL. */
int cms_node_set_state(struct cms *cms, const char *nodes, enum cms_node_state state, const char *reason,
                       struct cms_error *err);

/* What is to change, and then the answer. It may be used again, and keeps what was set. */
struct cms_change;

struct cms_change *cms_change_open(struct cms *cms, struct cms_error *err);
void cms_change_close(struct cms_change *change);

/* key is state, reason, evidence or source, which is "admin" by default. */
int cms_change_set(struct cms_change *change, const char *key, const char *value, struct cms_error *err);
/* An empty value removes the attribute. */
int cms_change_set_attr(struct cms_change *change, const char *key, const char *value, struct cms_error *err);

/* Each returns once the change is in the database. The row has "change", "nodes" and "changed", and lasts
 * until the next of these calls. */

/* Applies what was set. The row's list "overridden" has the nodes on which another opinion is worse. */
struct cms_row *cms_node_set(struct cms_change *change, const char *nodes, struct cms_error *err);
/* Drops the opinion of the source. */
struct cms_row *cms_node_clear(struct cms_change *change, const char *nodes, struct cms_error *err);
struct cms_row *cms_node_note(struct cms_change *change, const char *nodes, const char *note,
                              struct cms_error *err);
/* Adds a whole uncompressed file to the inventory. The row also has "added" and "format". */
struct cms_row *cms_node_import(struct cms_change *change, const void *file, size_t len,
                                struct cms_error *err);

/* Has the agents of a node set run an action that their configuration names. cause, for the record, may be
 * NULL. The stream has one row a node, as its result comes: "name", "ok", "result" and, unless it is ok,
 * "cause". After timeout_ms (0: a minute) the rest come with "in_doubt". Unlike a change, it is never sent
 * twice. */
struct cms_stream *cms_node_run(struct cms *cms, const char *nodes, const char *action, const char *cause,
                                int timeout_ms, struct cms_error *err);
/* The same for any kind of task that agents know. args_json is a JSON object, or NULL. */
struct cms_stream *cms_node_task(struct cms *cms, const char *nodes, const char *kind, const char *args_json,
                                 int timeout_ms, struct cms_error *err);

#ifdef __cplusplus
}
#endif
#endif
