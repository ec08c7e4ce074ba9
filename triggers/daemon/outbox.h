/* outbox.h - the daemon's own records, on their way to the log. They are part of the saved state, and a batch
 * is sent only after it was saved with its number and its manager, so a crash neither loses nor repeats one.
 * A batch that a manager may have taken waits for it, while later ones go to another. Thread-safe. */
#ifndef TRIGGERS_DAEMON_OUTBOX_H
#define TRIGGERS_DAEMON_OUTBOX_H

#include "server/report.h"
#include "triggers/daemon/checkpoint.h"

#include <cms/cms.h>

struct outbox;

/* on_change is called from the outbox's threads after each try, with no lock held. */
struct outbox *outbox_create(struct cms *cms, void (*on_change)(void *context), void *context,
                             struct cms_error *err);
void outbox_destroy(struct outbox *outbox);

void outbox_add(struct outbox *outbox, const struct record *record);
/* The same, as a JSON line with its newline. */
void outbox_add_line(struct outbox *outbox, struct span line);
/* Whether records wait for nothing but a save. */
bool outbox_wants_save(struct outbox *outbox);
size_t outbox_count(struct outbox *outbox);
const struct outage *outbox_outage(const struct outbox *outbox);

void outbox_save(struct outbox *outbox, struct buffer *out);
/* What the last outbox_save() gave is on disk, and may be sent. */
void outbox_confirm_save(struct outbox *outbox);
void outbox_restore(struct outbox *outbox, struct checkpoint_reader *reader);

#endif
