/* outbox.h - cuts a relay's journal into batches, and keeps each until its parent has acknowledged it.
 *
 * A batch is entered in the waybill before it is sent. If the answer is lost, only that parent can tell
 * whether it arrived, so the batch is parked for it while later ones may go to another.
 * Threads: any, but a batch belongs to one. From outbox_wait() or outbox_cut() until the batch is delivered,
 * returned or parked, no other thread may call those two. */
#ifndef LOGMGR_RELAY_OUTBOX_H
#define LOGMGR_RELAY_OUTBOX_H

#include "logmgr/journal/journal.h"
#include "logmgr/relay/waybill.h"

struct outbox;

struct outbox *outbox_open(struct journal *journal, const char *journal_dir, struct cms_error *err);
/* NULL is fine. */
void outbox_close(struct outbox *outbox);

/* Zeroed at first; the caller releases body. */
struct outbox_batch {
    struct parcel parcel;
    struct buffer body;
    bool is_full; /* more records were waiting */
};

/* Until there may be new records, or clock_steady() reaches the deadline. */
void outbox_wait(struct outbox *outbox, int64_t deadline);
/* Makes a batch of new records for a channel that has none under way. Returns 1, 0 without records, or -1. */
int outbox_cut(struct outbox *outbox, uint64_t channel, struct outbox_batch *batch, struct cms_error *err);
/* Fills in the body of a parcel that outbox_list() gave. */
int outbox_load(struct outbox *outbox, struct outbox_batch *batch, struct cms_error *err);

void outbox_delivered(struct outbox *outbox, const struct outbox_batch *batch);
/* For a new batch that certainly did not arrive: its records are cut again. */
void outbox_return(struct outbox *outbox, const struct outbox_batch *batch);
/* For one that may have. */
void outbox_park(struct outbox *outbox, struct outbox_batch *batch);

/* The batches under way, oldest first. Returns how many. */
size_t outbox_list(struct outbox *outbox, struct parcel parcels[WAYBILL_PARCELS]);
/* How many records are in no batch yet. */
uint64_t outbox_count_waiting(struct outbox *outbox);
/* Adds the lag and the totals to an object. */
void outbox_add_status(struct outbox *outbox, json_t *status);

#endif
