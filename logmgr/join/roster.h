/* roster.h - the manager's copy of the inventory, which follows the state daemon's tables. Thread-safe.
 * With the database away the last copy stays in use, so tails go on naming nodes. */
#ifndef LOGMGR_JOIN_ROSTER_H
#define LOGMGR_JOIN_ROSTER_H

#include "common/inventory.h"
#include "common/record.h"
#include "server/database.h"

#include <stdatomic.h>

/* One version of the inventory. It never changes. */
struct roster {
    struct inventory *inventory;
    int64_t version;
    atomic_int references;
};

struct roster_keeper;

/* Without a database (NULL) the roster stays empty. */
struct roster_keeper *roster_keeper_start(struct database *database);
/* After database_shut_down(), and once every roster has been released. */
void roster_keeper_stop(struct roster_keeper *keeper);

/* Never NULL. With must_be_current it asks the database first. */
struct roster *roster_acquire(struct roster_keeper *keeper, bool must_be_current);
/* NULL is fine. */
void roster_release(struct roster *roster);

/* Both answer at once, as of a moment ago. */
bool roster_is_outdated(struct roster_keeper *keeper, const struct roster *roster);
bool roster_database_is_away(struct roster_keeper *keeper);

/* The canonical name of a host's node, or else the host. */
struct span roster_name(const struct roster *roster, struct span host);
/* Gives a record its node's canonical name and c-name, which it borrows from the roster. */
void roster_label(const struct roster *roster, struct record *record);

#endif
