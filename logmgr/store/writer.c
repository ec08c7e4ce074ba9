#include "logmgr/store/writer.h"

#include "common/clock.h"
#include "logmgr/store/block_encoder.h"
#include "logmgr/store/block_table.h"
#include "server/memory.h"
#include "server/report.h"
#include "server/thread.h"
#include "server/tracepoints.h"

#include <errno.h>
#include <stdatomic.h>
#include <sys/param.h>

#define WINDOW_TIME USEC_PER_SEC
#define RETRY_PAUSE (250 * USEC_PER_MSEC)
#define CANCEL_POLL (100 * USEC_PER_MSEC)

struct writer {
    struct journal *journal;
    struct database *database;
    pthread_t thread;
    atomic_llong window_records;
    atomic_bool stopping;
    atomic_ullong wanted;       /* the position that someone waits for */
    atomic_llong waiting_since; /* the arrival of the oldest record not stored, or 0 */
    struct outage outage;

    pthread_mutex_t lock; /* for the members up to the next blank line */
    pthread_cond_t changed, retry;
    struct journal_reader *reader; /* NULL until the stored position is known */
    uint64_t position;
    uint64_t failures;
    bool retry_now;
    struct writer_status totals;

    struct window *window;
    struct block_encoder *encoder;
    struct block block;
    struct record held; /* read, but of the next day: it opens the next window */
    bool is_holding;
    bool has_resumed;
    uint64_t told_gaps_until; /* in the open window, which is read again after each failure */
};

static void set_reader(struct writer *writer, struct journal_reader *reader)
{
    pthread_mutex_lock(&writer->lock);
    struct journal_reader *old = writer->reader;
    writer->reader = reader;
    pthread_mutex_unlock(&writer->lock);
    if (old)
        journal_reader_close(old);
    writer->is_holding = false;
    window_clear(writer->window);
}

static void note_stored(struct writer *writer, uint64_t position)
{
    journal_set_stored(writer->journal, position);
    pthread_mutex_lock(&writer->lock);
    writer->position = position;
    writer->totals.stored += writer->window->row_count + writer->window->folded;
    writer->totals.folded += writer->window->folded;
    pthread_cond_broadcast(&writer->changed);
    pthread_mutex_unlock(&writer->lock);
}

/* This run has stored nothing yet. So a stored position among or after its records was left by a run that the
 * folder does not know of: it is an old copy, and numbers are being given again. */
static int rewind_if_restored(struct writer *writer, struct database_connection *connection,
                              uint64_t *position, struct cms_error *err)
{
    uint64_t start = journal_run_start(writer->journal);

    if (*position <= start)
        return 0;
    if (block_table_append(connection, NULL, journal_id(writer->journal), *position, start, err) < 0)
        return -1;
    report("the database is ahead of the journal, whose folder seems to be an old copy: "
           "storing goes on with the records received since this start");
    *position = start;
    return 0;
}

/* After any failure only the database knows what was stored: a COMMIT may have worked unanswered. */
static int resume(struct writer *writer, struct cms_error *err)
{
    struct database_connection *connection = database_acquire(writer->database, err);
    uint64_t position = 0;
    int result =
        connection ? block_table_claim_position(connection, journal_id(writer->journal), &position, err) : -1;

    if (result == 0 && !writer->has_resumed)
        result = rewind_if_restored(writer, connection, &position, err);
    database_release(connection);
    if (result < 0)
        return -1;
    writer->has_resumed = true;
    set_reader(writer, journal_reader_open(writer->journal, position));
    note_stored(writer, position);
    return 0;
}

static void note_gap(struct writer *writer, const char *cause)
{
    uint64_t end = journal_reader_position(writer->reader);

    if (end <= writer->told_gaps_until)
        return;
    writer->told_gaps_until = end;
    report("records were lost before they were stored: %s", cause);
    pthread_mutex_lock(&writer->lock);
    writer->totals.gaps++;
    pthread_mutex_unlock(&writer->lock);
}

static bool is_awaited(struct writer *writer, uint64_t reached)
{
    uint64_t wanted = writer->wanted;

    return writer->stopping || (wanted > writer->position && reached >= wanted);
}

/* Reads until the window should close, and sets the position after its last record. */
static int fill_window(struct writer *writer, uint64_t *end, struct cms_error *err)
{
    struct window *window = writer->window;
    int64_t deadline = clock_steady() + WINDOW_TIME, day = 0;

    while (!window_is_full(window) && (long long)window->row_count < writer->window_records) {
        enum journal_read got =
            writer->is_holding ? JOURNAL_RECORD : journal_read(writer->reader, &writer->held, err);
        if (got == JOURNAL_ERROR)
            return -1;
        if (got == JOURNAL_GAP)
            note_gap(writer, err->text);
        if (got == JOURNAL_RECORD) {
            if (window->row_count == 0) {
                day = writer->held.received / USEC_PER_DAY;
                deadline = clock_steady() + WINDOW_TIME;
                writer->waiting_since = writer->held.received;
            }
            writer->is_holding = writer->held.received / USEC_PER_DAY != day;
            if (writer->is_holding)
                return 0;
            window_add(window, &writer->held, true);
        }
        *end = journal_reader_position(writer->reader);
        /* Endless repeats never fill a window, and may never leave the reader idle. */
        if (got != JOURNAL_IDLE && (window->folded + 1) % BLOCK_MAX_ROWS)
            continue;
        if (is_awaited(writer, *end) || clock_steady() >= deadline)
            return 0;
        journal_reader_wait(writer->reader, deadline);
    }
    return 0;
}

static int store_window(struct writer *writer, struct cms_error *err)
{
    uint64_t end = writer->position;
    bool is_empty;

    if (fill_window(writer, &end, err) < 0)
        return -1;
    is_empty = writer->window->row_count == 0;
    if (is_empty && end == writer->position)
        return 0;
    int64_t began = clock_steady();
    if (!is_empty) {
        block_encode(writer->encoder, writer->window, &writer->block);
        tracepoint_window(writer->window->row_count, writer->window->folded, began);
    }

    began = clock_steady();
    struct database_connection *connection = database_acquire(writer->database, err);
    int result = connection ? block_table_append(connection, is_empty ? NULL : &writer->block,
                                                 journal_id(writer->journal), writer->position, end, err)
                            : -1;
    database_release(connection);
    tracepoint_commit(result >= 0, began);
    if (result < 0)
        return -1;
    writer->waiting_since = 0;
    writer->told_gaps_until = 0;
    note_stored(writer, end);
    window_clear(writer->window);
    return 0;
}

static void pause_after_failure(struct writer *writer, const char *cause, int errnum)
{
    int64_t deadline = clock_steady() + RETRY_PAUSE;

    if (!writer->waiting_since)
        writer->waiting_since = clock_now();
    /* The upkeep reports a database that is away, and a lost conflict is no outage. */
    if (!writer->stopping && errnum != ENOTCONN && errnum != EAGAIN)
        outage_begin(&writer->outage, cause);
    set_reader(writer, NULL);
    pthread_mutex_lock(&writer->lock);
    writer->failures++;
    cms_error_set(&writer->totals.cause, 0, "%s", cause);
    pthread_cond_broadcast(&writer->changed);
    while (!writer->retry_now && !writer->stopping &&
           clock_wait(&writer->retry, &writer->lock, deadline) == 0)
        continue;
    writer->retry_now = false;
    pthread_mutex_unlock(&writer->lock);
}

static void *run_writer(void *context)
{
    struct writer *writer = context;
    struct cms_error err;

    while (!writer->stopping) {
        if ((!writer->reader && resume(writer, &err) < 0) || store_window(writer, &err) < 0)
            pause_after_failure(writer, err.text, errno);
        else
            outage_end(&writer->outage);
    }
    set_reader(writer, NULL);
    return NULL;
}

struct writer *writer_start(struct journal *journal, struct database *database, int64_t window_records)
{
    struct writer *writer = memory_alloc(1, sizeof(*writer));

    writer->journal = journal;
    writer->database = database;
    writer->window_records = window_records;
    writer->outage.subject = "storing";
    writer->outage.is_event = true;
    writer->window = window_create();
    writer->encoder = block_encoder_create();
    pthread_mutex_init(&writer->lock, NULL);
    pthread_cond_init(&writer->changed, NULL);
    pthread_cond_init(&writer->retry, NULL);
    writer->thread = thread_start("store", run_writer, writer);
    return writer;
}

void writer_set_window(struct writer *writer, int64_t window_records)
{
    writer->window_records = window_records;
}

static void wake_locked(struct writer *writer)
{
    writer->retry_now = true;
    pthread_cond_signal(&writer->retry);
    if (writer->reader)
        journal_reader_wake(writer->reader);
}

void writer_ask_to_stop(struct writer *writer)
{
    pthread_mutex_lock(&writer->lock);
    writer->stopping = true;
    wake_locked(writer);
    pthread_mutex_unlock(&writer->lock);
}

void writer_stop(struct writer *writer)
{
    pthread_join(writer->thread, NULL);
    window_destroy(writer->window);
    block_encoder_destroy(writer->encoder);
    block_release(&writer->block);
    free(writer);
}

static int wait_until_stored(struct writer *writer, uint64_t end, struct cancel cancel, struct cms_error *err)
{
    uint64_t failures = writer->failures;
    int64_t start = clock_steady();

    while (writer->position < end) {
        /* The first failure may be of a try from before the database came back, unless it took long. */
        uint64_t failed = writer->failures - failures;
        if (failed > 1 || (failed == 1 && clock_steady() - start > WINDOW_TIME))
            return cms_error_set(err, ENOTCONN, "%s", writer->totals.cause.text);
        if (cancel.is_set(cancel.context))
            return cms_error_set(err, ECANCELED, "interrupted");
        writer->wanted = MAX(writer->wanted, end);
        wake_locked(writer);
        clock_wait(&writer->changed, &writer->lock, clock_steady() + CANCEL_POLL);
    }
    return 0;
}

int writer_flush(struct writer *writer, struct cancel cancel, struct cms_error *err)
{
    uint64_t end = journal_end(writer->journal);

    if (journal_sync(writer->journal, end, err) < 0)
        return -1;
    pthread_mutex_lock(&writer->lock);
    int result = wait_until_stored(writer, end, cancel, err);
    pthread_mutex_unlock(&writer->lock);
    return result;
}

void writer_get_status(struct writer *writer, struct writer_status *status)
{
    pthread_mutex_lock(&writer->lock);
    uint64_t position = writer->position;
    *status = writer->totals;
    pthread_mutex_unlock(&writer->lock);

    int64_t since = writer->waiting_since;
    status->failing = outage_get(&writer->outage, &status->cause) != 0;
    status->lag_records = journal_count_after(writer->journal, position);
    status->lag = status->lag_records && since ? MAX(clock_now() - since, 0) : 0;
}
