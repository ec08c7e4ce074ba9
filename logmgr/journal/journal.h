/* journal.h - the one queue: checksummed segment files that every input appends to and every reader follows.
 *
 * Records have rising sequence numbers. Each start of the daemon begins a new epoch, which is their high
 * bits, so no number is ever given twice and they are not contiguous. A position is the number after the last
 * record that a reader has had; 0 is before everything.
 * Threads: the journal is thread-safe; a batch or a reader belongs to one thread at a time. */
#ifndef LOGMGR_JOURNAL_JOURNAL_H
#define LOGMGR_JOURNAL_JOURNAL_H

#include "common/config.h"
#include "common/record.h"

#include <jansson.h>

struct journal;

struct journal_settings {
    const char *dir;
    int64_t max_size;  /* of records not yet stored; beyond it appends are refused */
    int64_t keep_size; /* stored segments stay within this size and age, for readers that resume */
    int64_t keep_age;
};

int journal_settings_read(const config_setting_t *group, struct journal_settings *settings,
                          struct cms_error *err);

/* Locks the folder, mends a torn end and starts the thread that syncs. */
struct journal *journal_open(const struct journal_settings *settings, struct cms_error *err);
/* Takes new limits; dir cannot change. */
void journal_reload(struct journal *journal, const struct journal_settings *settings);
void journal_close(struct journal *journal);

/* Random, given when the folder was first used. Never 0, and below 2^63. */
uint64_t journal_id(const struct journal *journal);
/* For cms status: sizes and counts. Adds a sentence to the array problems for each thing that is wrong. */
json_t *journal_status(struct journal *journal, json_t *problems);

/* Records that are appended together: after a crash all of them are there, or none. Zeroed at first. */
struct journal_batch {
    struct buffer bytes;
    uint32_t count;
};

/* The record must be settled. */
void journal_batch_add(struct journal_batch *batch, const struct record *record);
void journal_batch_clear(struct journal_batch *batch);
void journal_batch_release(struct journal_batch *batch);

/* A writer's bookmark, saved atomically with a batch and kept across restarts and segment removal. */
struct journal_mark {
    enum {
        /* A number that only rises, such as a client's batch number. A batch whose number is not above the
         * saved one is a repeat and is left out. Only a flood of others makes it forgotten. */
        JOURNAL_MARK_COUNTER,
        /* Bytes, such as the offset in a followed file. Kept until replaced; empty bytes remove it. */
        JOURNAL_MARK_BYTES,
    } kind;
    struct span key; /* at most 4096 bytes, as are the bytes */
    uint64_t counter;
    struct span bytes;
};

/* Writes the batch (at most 64 MiB; it may be empty) and mark (may be NULL), and clears the batch. From then
 * on they survive the end of this process. *end, unless NULL, gets the position to give to journal_sync().
 * Returns 0; 1 for a repeat; or -1 with the batch kept, and errno ENOSPC if the journal or its disk is full.
 */
int journal_append(struct journal *journal, struct journal_batch *batch, const struct journal_mark *mark,
                   uint64_t *end, struct cms_error *err);
/* Whether an append is likely to succeed. Inputs with back-pressure poll this. */
bool journal_has_room(struct journal *journal);
/* Waits until everything before position survives a power cut. */
int journal_sync(struct journal *journal, uint64_t position, struct cms_error *err);

/* Calls visit for each mark of bytes whose key starts with prefix. It must not call the journal. */
void journal_visit_marks(struct journal *journal, const char *prefix,
                         void (*visit)(struct span key, struct span bytes, void *context), void *context);

/* The position after the last record appended, synced or not; never 0. A reader that has had every record
 * reaches it. */
uint64_t journal_end(struct journal *journal);
/* The position before the first record appended since journal_open(). */
uint64_t journal_run_start(const struct journal *journal);
/* How many records lie after a position. */
uint64_t journal_count_after(struct journal *journal, uint64_t position);
/* Says that all before position is in the database, and so may be removed. */
void journal_set_stored(struct journal *journal, uint64_t position);

/* Sees only synced records. A slow reader holds nothing back: it is told what it missed. */
struct journal_reader;

/* From position 0 a reader starts at the oldest record kept, and reports no gap. */
struct journal_reader *journal_reader_open(struct journal *journal, uint64_t position);
void journal_reader_close(struct journal_reader *reader);

enum journal_read {
    JOURNAL_RECORD,
    JOURNAL_IDLE,  /* nothing more for now */
    JOURNAL_GAP,   /* records were removed or damaged, as err says; the reader goes on after them */
    JOURNAL_ERROR, /* a file could not be read; the reader has not moved */
};

/* Never waits. The record borrows from the reader until its next call. */
enum journal_read journal_read(struct journal_reader *reader, struct record *record, struct cms_error *err);
uint64_t journal_reader_position(const struct journal_reader *reader);
/* Waits until there is more to read, clock_steady() reaches the deadline or journal_reader_wake() is called.
 */
void journal_reader_wait(struct journal_reader *reader, int64_t deadline);
/* Ends the reader's present or next wait. Any thread may call this. */
void journal_reader_wake(struct journal_reader *reader);

#endif
