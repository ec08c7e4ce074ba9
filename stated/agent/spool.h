/* spool.h - the records that wait for the manager, on disk and within a size.
 *
 * Each file "spool-NUMBER-CLIENT" is one numbered batch, which a manager takes once however often it is sent.
 * An addition is its JSON lines and then "#CHECKSUM NUMBER KEY", without which it does not count. That mark
 * says how far its source has come, so a source repeats nothing after a crash. Marks outlive the batches in
 * "spool.state". Threads: thread-safe; one thread takes batches. */
#ifndef AGENT_SPOOL_H
#define AGENT_SPOOL_H

#include "common/record.h"
#include "lib/delivery.h"

#include <jansson.h>

enum {
    SPOOL_ADDITION_MAX = 6 << 20
};

struct spool;

/* Borrows folder, a descriptor, and node, which is the host of all records. */
struct spool *spool_open(int folder, const char *node, int64_t max_bytes, struct cms_error *err);
/* NULL is fine. */
void spool_close(struct spool *spool);

struct spool_addition {
    struct span lines;
    const char *key; /* of its source, as UTF-8 on one line; or NULL */
    int64_t number;  /* above 0; the addition is dropped as a repeat unless this is above the key's last */
    bool is_users;   /* it must leave a quarter of the spool for the node's own records */
    bool is_pinned;  /* its mark is the last to be forgotten; only one key is */
};

/* Returns once it is on disk. Fails with ENOSPC while there is no room, and EFBIG if there never will be. */
int spool_add(struct spool *spool, const struct spool_addition *addition, struct cms_error *err);
/* The last number of a pinned key, or 0. */
int64_t spool_pinned_mark(struct spool *spool, const char *key);

/* Appends the line of a record of this node, with now for each of its two times that it lacks. */
void spool_encode(const struct spool *spool, struct buffer *lines, const struct record *record);
/* The same for a record that the manager is to take as that user's, and not trust. */
void spool_encode_for_user(const struct spool *spool, struct buffer *lines, const struct record *record,
                           int64_t uid);
/* The same for an event "agent.lost". what is "kmsg", "spool" or "trace". */
void spool_encode_loss(const struct spool *spool, struct buffer *lines, const char *what, int64_t count,
                       const char *cause);
/* For what cannot wait: without room the record is counted as lost, which a later record tells. */
void spool_add_record(struct spool *spool, const struct record *record);

struct spool_batch {
    int64_t number;
    char client[DELIVERY_ID_SIZE];
    int errnum; /* why the lines could not be read, or 0 */
    struct buffer lines;
    struct buffer manager; /* the one that may have taken it before a restart; else empty */
};

/* Waits until there is a batch, or until the deadline on clock_steady(). Returns whether there is one. */
bool spool_await(struct spool *spool, int64_t deadline);
/* Waits for the oldest batch, which takes no more records from then on. False after spool_interrupt(). */
bool spool_take(struct spool *spool, struct spool_batch *batch);
/* Must succeed before the batch goes to a manager; NULL says that none can have it. */
int spool_announce(struct spool *spool, const struct spool_batch *batch, const char *manager,
                   struct cms_error *err);
/* Removes the batch. lost of its records were refused for good. */
void spool_finish(struct spool *spool, int64_t lost);
void spool_interrupt(struct spool *spool);

void spool_add_status(struct spool *spool, json_t *status, json_t *problems);

#endif
