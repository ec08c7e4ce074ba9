/* notes.h - the records in which the daemon says what it did; doc/http-triggers.md lists them. Thread-safe.
 */
#ifndef TRIGGERS_DAEMON_NOTES_H
#define TRIGGERS_DAEMON_NOTES_H

#include "triggers/actions/action.h"
#include "triggers/daemon/outbox.h"

/* The end of one try of the step with this index. attempt is 0 if there was none. */
void note_action(struct outbox *outbox, const json_t *plan, size_t index, int64_t attempt,
                 const struct outcome *outcome, bool will_retry);
/* nodes may be NULL, and an until of 0 is the end of a mute. */
void note_mute(struct outbox *outbox, const char *rule, const char *nodes, int64_t until, const char *by);
void note_reload(struct outbox *outbox, size_t rule_count);
/* "WHAT: CAUSE" */
void note_error(struct outbox *outbox, const char *what, const char *cause);

#endif
