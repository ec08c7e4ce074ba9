/* trigger.h - the rules of cms-triggerd. cms.h has the rules for errors, ownership, threads and fork.
 * What they have done is in the log: search for the source "trigger". */
#ifndef CMS_TRIGGER_H
#define CMS_TRIGGER_H

#include <cms/stream.h>

#ifdef __cplusplus
extern "C" {
#endif

struct cms;

/* A row for each rule in force: "name", "actions", "fired", "last_fired", "mutes" and more. */
struct cms_stream *cms_triggers(struct cms *cms, struct cms_error *err);

/* Reads the rule files again, and gives one row: "rules" and "files". If one is bad, the stream fails with
 * its name, line and fault, and the old rules stay. */
struct cms_stream *cms_trigger_reload(struct cms *cms, struct cms_error *err);

/* Keeps a rule from firing for a duration such as "2h"; "0" ends a mute. nodes is a node set, or NULL for the
 * whole rule. One row comes when that is saved: "name", "nodes" and "until". */
struct cms_stream *cms_trigger_mute(struct cms *cms, const char *name, const char *nodes,
                                    const char *duration, struct cms_error *err);

#ifdef __cplusplus
}
#endif
#endif
