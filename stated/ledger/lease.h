/* lease.h - duties that have one owner: named rows that expire on the database's clock.
 * Each new tenure has a higher fencing number, by which the writes of an earlier holder are refused.
 * Threads: thread-safe. Errors: those of database.h. */
#ifndef STATED_LEDGER_LEASE_H
#define STATED_LEDGER_LEASE_H

#include "server/database.h"

struct lease_claim {
    const char *name, *holder; /* at most 255 bytes each */
    int64_t fence;             /* of the tenure to prolong, or 0 */
    int64_t duration;
};

/* Prolongs the tenure, or begins one if the lease is free, expired or this holder's from an earlier life.
 * Returns the fencing number, or 0 if another holds it. Not in a transaction. */
int64_t lease_take(struct database_connection *connection, const struct lease_claim *claim,
                   struct cms_error *err);
int lease_give_up(struct database_connection *connection, const char *name, int64_t fence,
                  struct cms_error *err);
/* In a transaction: fails with ESTALE if a later tenure has begun, and lets none begin before the commit. */
int lease_check(struct database_connection *connection, const char *name, int64_t fence,
                struct cms_error *err);

/* The leases that this mirror competes for. A thread takes and renews them. */
struct leases;

/* Borrows the database. */
struct leases *leases_start(struct database *database, const char *holder);
/* Competes for a lease from now on. The name is borrowed. */
void leases_want(struct leases *leases, const char *name);
/* The fencing number while this mirror holds the lease, else 0. Cheap. A new number means that another may
 * have had the duty meanwhile. */
int64_t leases_fence(struct leases *leases, const char *name);
/* The names of those that it holds. */
json_t *leases_status(struct leases *leases);
/* Gives all up, so that another mirror takes over at once. Waits only briefly for the database. */
void leases_resign(struct leases *leases);
/* After leases_resign() and database_shut_down(). */
void leases_stop(struct leases *leases);

#endif
