/* partition_list.h - what the server says about the partitions of the table block.
 * Errors are those of database.h. */
#ifndef LOGMGR_STORE_PARTITION_LIST_H
#define LOGMGR_STORE_PARTITION_LIST_H

#include "server/database.h"

#define PARTITION_NO_END INT64_MAX

/* Holds the days from the end of the one before it. */
struct partition {
    char name[4 * 64 + 1];
    int64_t end; /* the first day that it does not hold, or PARTITION_NO_END */
    int64_t bytes;
};

/* In the order of their days. The last has no end. Zeroed at first. */
struct partition_list {
    struct partition *items;
    size_t count, capacity;
};

/* Replaces the list's contents. The sizes are rough. */
int partition_list_read(struct database_connection *connection, struct partition_list *list,
                        struct cms_error *err);
/* Likewise, with current sizes. */
int partition_list_measure(struct database_connection *connection, struct partition_list *list, int64_t now,
                           struct cms_error *err);
const struct partition *partition_list_find(const struct partition_list *list, int64_t day);
int64_t partition_list_bytes(const struct partition_list *list);
void partition_list_release(struct partition_list *list);

#endif
