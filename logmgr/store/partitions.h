/* partitions.h - the daily partitions of the table block: made ahead of time, dropped for retention.
 * Days count from 1970-01-01, UTC. Errors are those of database.h; after EBUSY, try again later. */
#ifndef LOGMGR_STORE_PARTITIONS_H
#define LOGMGR_STORE_PARTITIONS_H

#include "server/database.h"

struct partitions_summary {
    int64_t days;       /* daily partitions, up to today's */
    int64_t days_ahead; /* those after today's */
    int64_t bytes;      /* of all their files */
};

/* Makes today's partition and those of the coming days, where they are missing. */
int partitions_prepare(struct database_connection *connection, int64_t now, struct cms_error *err);

/* Drops the days that ended more than max_age ago, then the oldest ones while the table is above max_size,
 * but never today's. A limit of 0 is none. Returns how many it dropped. */
int partitions_expire(struct database_connection *connection, int64_t now, int64_t max_age, int64_t max_size,
                      struct cms_error *err);

/* Rewrites the partition that holds a day, which gives its free pages back to the file system. */
int partitions_rebuild(struct database_connection *connection, int64_t day, struct cms_error *err);

/* Rebuilds it only if much of it is free, and it is so small that inserts wait no more than seconds. */
int partitions_trim(struct database_connection *connection, int64_t day, int64_t now, struct cms_error *err);

int partitions_summarize(struct database_connection *connection, int64_t now,
                         struct partitions_summary *summary, struct cms_error *err);

#endif
