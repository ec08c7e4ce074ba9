/* writer.h - the thread that follows the journal and stores each window as a block. Thread-safe. */
#ifndef LOGMGR_STORE_WRITER_H
#define LOGMGR_STORE_WRITER_H

#include "logmgr/store/store.h"

struct writer;

struct writer *writer_start(struct journal *journal, struct database *database, int64_t window_records);
void writer_set_window(struct writer *writer, int64_t window_records);
/* Asking comes first, so that shutting the database down to unblock the thread is not taken for a fault. */
void writer_ask_to_stop(struct writer *writer);
/* Joins the thread and frees it all. */
void writer_stop(struct writer *writer);

/* As store_flush(). */
int writer_flush(struct writer *writer, struct cancel cancel, struct cms_error *err);

struct writer_status {
    uint64_t stored, folded; /* records, since the start */
    uint64_t gaps;           /* stretches of the journal that were lost before they were stored */
    uint64_t lag_records;
    int64_t lag; /* how long the oldest of them has waited */
    bool failing;
    struct cms_error cause;
};

void writer_get_status(struct writer *writer, struct writer_status *status);

#endif
