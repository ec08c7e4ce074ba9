/* http_batch.h - what the routes that add records share: numbered batches, and answering after the sync.
 * Errors: a call that returns -1 has answered the request. */
#ifndef LOGMGR_INPUT_HTTP_BATCH_H
#define LOGMGR_INPUT_HTTP_BATCH_H

#include "logmgr/input/intake.h"
#include "server/http.h"

/* For records that are written but not synced. A 503 promises that nothing was done, and a client then takes
 * them to another manager. */
enum {
    HTTP_STATUS_IN_DOUBT = 500
};

/* The records of one request. */
struct http_batch {
    struct http_request *request;
    struct intake intake;
    struct buffer key; /* of the client's mark; empty if the batch has no number */
    uint64_t number;
    bool repeat;  /* set by http_batch_commit(): it had been taken before */
    uint64_t end; /* likewise: a position in the journal after its records */
};

/* Reads client and batch, and refuses any other parameter that is not in known, a list that ends in NULL.
 * After a failure there is nothing to release. */
int http_batch_begin(struct http_batch *batch, struct http_request *request, const char *const *known);
/* intake_add(), within the size that the journal takes at once: past it, the commit fails. */
void http_batch_add(struct http_batch *batch, struct record *record);
/* Returns once the records are synced, whether now or, for a repeat, the first time. */
int http_batch_commit(struct http_batch *batch, struct journal *journal);
void http_batch_release(struct http_batch *batch);

#endif
