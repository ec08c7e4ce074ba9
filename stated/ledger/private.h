/* private.h - what the files behind ledger.h share. */
#ifndef STATED_LEDGER_PRIVATE_H
#define STATED_LEDGER_PRIVATE_H

#include "server/report.h"
#include "stated/ledger/ledger.h"

#include <pthread.h>
#include <stdatomic.h>

enum {
    LEDGER_MAX_PARTS = 8
};

/* A point in one database's history. */
struct ledger_position {
    int64_t number, stamp;
};

struct ledger {
    struct database *database;
    const struct ledger_part *const *parts;
    size_t part_count;
    int64_t keep_changes;

    /* Locks are taken in this order. */
    pthread_mutex_t changing; /* this mirror makes one change at a time */
    pthread_mutex_t updating; /* only its holder alters the memory, so it reads without the next */
    pthread_rwlock_t memory_lock;
    void *memories[LEDGER_MAX_PARTS];
    struct ledger_position position;
    _Atomic int64_t loads;

    pthread_mutex_t lock; /* for the rest */
    pthread_cond_t check_wanted, progressed;
    struct ledger_position shown; /* a copy of position */
    uint64_t checks_wanted, checks_begun, checks_ended;
    int64_t patience_ends; /* until when readers wait for the running check; 0 if none runs */
    bool stopping;
    struct outage outage;
    pthread_t follower;
};

size_t ledger_part_index(const struct ledger *ledger, const struct ledger_part *part);

/* replay.c */

/* suffix is "" or " FOR UPDATE". */
int ledger_read_counter(struct database_connection *connection, const char *suffix,
                        struct ledger_position *position, struct cms_error *err);
/* With updating held, in a transaction that sees the counter at target: makes the memory equal the tables. */
int ledger_replay(struct ledger *ledger, struct database_connection *connection,
                  struct ledger_position target, struct cms_error *err);
/* The same in a transaction of its own, up to the last change. */
int ledger_catch_up(struct ledger *ledger, struct database_connection *connection, struct cms_error *err);

#endif
