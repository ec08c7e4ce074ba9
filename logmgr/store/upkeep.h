/* upkeep.h - the thread that makes and drops partitions and merges blocks; and compaction. Thread-safe. */
#ifndef LOGMGR_STORE_UPKEEP_H
#define LOGMGR_STORE_UPKEEP_H

#include "logmgr/store/partitions.h"
#include "logmgr/store/store.h"

struct upkeep;

struct upkeep *upkeep_start(struct database *database, const struct store_settings *settings);
void upkeep_reload(struct upkeep *upkeep, const struct store_settings *settings);
/* Asking comes first, so that shutting the database down to unblock the thread is not taken for a fault. */
void upkeep_ask_to_stop(struct upkeep *upkeep);
/* Joins the thread and frees it all. */
void upkeep_stop(struct upkeep *upkeep);

/* As store_compact(). */
json_t *upkeep_compact(struct upkeep *upkeep, struct cancel cancel, struct cms_error *err);

/* As of the last pass, so that asking never waits for the database. */
struct upkeep_status {
    bool connected;
    bool schema_too_new; /* which waiting does not mend */
    struct partitions_summary partitions;
    int64_t unmerged_blocks;
    int64_t failing_since; /* or 0 */
    struct cms_error cause;
};

void upkeep_get_status(struct upkeep *upkeep, struct upkeep_status *status);

#endif
