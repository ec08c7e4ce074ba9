/* ledger.h - the numbered changes of state, which keep every mirror's memory equal to the tables.
 *
 * A change is one transaction. It locks the counter row, brings this mirror up to date, and calls a function
 * that updates tables and logs entries. Every mirror, this one too, then applies those entries to its memory.
 * Threads: all calls are thread-safe, but for those on one struct change. Errors: those of database.h. */
#ifndef STATED_LEDGER_LEDGER_H
#define STATED_LEDGER_LEDGER_H

#include "server/database.h"

struct ledger;
struct change;

/* A part of the state, such as the nodes. One constant struct stands for it in the calls below. */
struct ledger_part {
    const char *name; /* stored with its entries; at most 16 characters */
    /* Makes the part's memory from its tables, in one snapshot with all other parts. NULL after an error. */
    void *(*load)(struct database_connection *connection, struct cms_error *err);
    void (*destroy)(void *memory);
    /* Takes in what change_log() was given. Readers are locked out, so it must not wait for anything. */
    void (*apply)(void *memory, struct span entry);
    /* These may be NULL. settle follows a run of entries, before readers return. finish writes out what
     * a change has left in change_draft(), and discard frees that in any case. */
    void (*settle)(void *memory);
    int (*finish)(struct change *change, void *draft, struct cms_error *err);
    void (*discard)(void *draft);
};

/* Starts to follow the change log, whether or not the database is there. It borrows database and parts. The
 * log keeps the last keep_changes changes; a mirror that is further behind loads the tables anew. */
struct ledger *ledger_start(struct database *database, const struct ledger_part *const *parts,
                            size_t part_count, int64_t keep_changes);
/* Call database_shut_down() first, or this may wait for a database that hangs. */
void ledger_stop(struct ledger *ledger);
void ledger_add_status(struct ledger *ledger, json_t *status, json_t *problems);

/* Reading */

/* Waits until the memory holds every change that was committed before the call. Fails, within about 250 ms,
 * if the database does not answer: the memory is then stale. */
int ledger_refresh(struct ledger *ledger, struct cms_error *err);
/* The last change in memory; -1 until the tables are first loaded. */
int64_t ledger_number(struct ledger *ledger);
/* Waits until that is above after, or until the deadline on clock_steady(). Returns it. */
int64_t ledger_await(struct ledger *ledger, int64_t after, int64_t deadline);

/* Keeps the memory still, and returns ledger_number(). Wait for nothing meanwhile, and do not nest. */
int64_t ledger_lock(struct ledger *ledger);
void ledger_unlock(struct ledger *ledger);
/* Under that lock. NULL until the tables are first loaded. */
const void *ledger_memory(const struct ledger *ledger, const struct ledger_part *part);

/* Changing */

struct change_plan {
    /* Runs anew after a conflict, so it must keep nothing from an earlier run. If it fails, nothing is
     * changed. It passes a database error on with errno intact. */
    int (*build)(struct change *change, void *context, struct cms_error *err);
    void *context;
    /* If set, the change fails with ESTALE unless that lease still has this fencing number. */
    const char *lease;
    int64_t fence;
    /* If set, build is skipped when a change with this id was made in the last day. What build appends to
     * answer is saved with the id, and a repeat finds it there again. */
    struct span request;
    struct buffer *answer;
};

/* Returns the change's number, once it is in this mirror's memory too. A change that logs no entry commits
 * all the same, but takes no number and returns the last one. After ENOTCONN it may or may not have been
 * made: retry with the same request, or let build check what the tables hold. */
int64_t ledger_change(struct ledger *ledger, const struct change_plan *plan, struct cms_error *err);

/* In the transaction. No other change runs beside it, so plain SELECTs see all earlier ones. */
struct database_connection *change_connection(const struct change *change);
/* The number that it gets if it logs anything. */
int64_t change_number(const struct change *change);
int64_t change_time(const struct change *change);
/* The state before this change. It needs no lock. */
const void *change_memory(const struct change *change, const struct ledger_part *part);
/* A place, NULL at first, for what a part gathers until its finish. */
void **change_draft(struct change *change, const struct ledger_part *part);
/* Appends an entry of any bytes, at most 4 MiB. Each is a row, so put many small things into one. */
int change_log(struct change *change, const struct ledger_part *part, struct span entry,
               struct cms_error *err);

#endif
