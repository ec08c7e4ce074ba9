/* store.h - moves the journal into the database, a window at a time, and keeps the table in shape.
 * It runs on threads of its own, waits out a database that is away, and is thread-safe. */
#ifndef LOGMGR_STORE_STORE_H
#define LOGMGR_STORE_STORE_H

#include "logmgr/journal/journal.h"
#include "server/database.h"

struct store_settings {
    int64_t window_records; /* a window closes after a second, or with this many */
    int64_t retention_age;  /* 0: no limit */
    int64_t retention_size; /* 0: no limit */
    bool merge;
};

int store_settings_read(const config_setting_t *group, struct store_settings *settings,
                        struct cms_error *err);

struct store;

struct store *store_start(const struct store_settings *settings, struct journal *journal,
                          struct database *database);
void store_reload(struct store *store, const struct store_settings *settings);
/* Stores the open window if the database answers soon, shuts the database down and frees the store. */
void store_stop(struct store *store);

/* Lets a long call ask whether anyone still waits for it. */
struct cancel {
    bool (*is_set)(const void *context);
    const void *context;
};

/* Is set once clock_steady() reaches the deadline, which must outlive it. */
struct cancel cancel_at(const int64_t *deadline);

/* Waits until everything that is in the journal now is stored. Fails soon if the database is away. */
int store_flush(struct store *store, struct cancel cancel, struct cms_error *err);

/* Merges all stored blocks now and gives back the space. Returns figures from before and after. */
json_t *store_compact(struct store *store, struct cancel cancel, struct cms_error *err);

/* For cms status: lag, sizes and partitions. Adds a sentence to problems for each thing that is wrong. */
json_t *store_status(struct store *store, json_t *problems);

#endif
