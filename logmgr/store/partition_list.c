#include "logmgr/store/partition_list.h"

#include "common/clock.h"
#include "server/memory.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>

#define ANALYZE_INTERVAL (10 * USEC_PER_SEC)

#define SELECT_PARTITIONS                                                                                    \
    "SELECT partition_name, IF(partition_description = 'MAXVALUE', NULL, "                                   \
    "DATEDIFF(TRIM('''' FROM partition_description), '1970-01-01')), data_length + index_length "            \
    "FROM information_schema.partitions WHERE table_schema = DATABASE() AND table_name = 'block' "           \
    "AND partition_name IS NOT NULL ORDER BY partition_ordinal_position"
/* A file is named DATABASE/block#P#PARTITION, with a small p on MySQL. MariaDB encodes the database's name.
 */
#define SELECT_FILES(table, database)                                                                        \
    "SELECT SUBSTRING_INDEX(name, '#', -1), file_size FROM information_schema." table                        \
    " WHERE CAST(SUBSTRING_INDEX(name, '#', 1) AS BINARY) = CONCAT(CAST(" database " AS BINARY), '/block')"

static void add_partition(const struct span *columns, void *context)
{
    struct partition_list *list = context;

    list->items = memory_grow(list->items, list->count, &list->capacity, sizeof(*list->items));
    struct partition *partition = &list->items[list->count++];
    snprintf(partition->name, sizeof(partition->name), "%s", columns[0].data);
    partition->end = columns[1].data ? strtoll(columns[1].data, NULL, 10) : PARTITION_NO_END;
    partition->bytes = columns[2].data ? strtoll(columns[2].data, NULL, 10) : 0;
}

int partition_list_read(struct database_connection *connection, struct partition_list *list,
                        struct cms_error *err)
{
    list->count = 0;
    if (database_query(connection, SELECT_PARTITIONS, NULL, 0, add_partition, list, err) < 0)
        return -1;
    /* A table that stays locked is left out, with only a warning; this gets the server to say what is wrong.
     */
    if (list->count == 0 && database_run(connection, "SELECT 1 FROM block LIMIT 0", NULL, 0, err) < 0)
        return -1;
    if (list->count == 0 || list->items[list->count - 1].end != PARTITION_NO_END)
        return cms_error_set(err, EIO, "the table block has lost its last partition, for all later days");
    for (size_t i = 0; i < list->count; i++)
        if (strchr(list->items[i].name, '`'))
            return cms_error_set(err, EIO, "the table block has a partition with the odd name %s",
                                 list->items[i].name);
    return 0;
}

struct measurement {
    struct partition_list *list;
    size_t files;
};

static void take_file_size(const struct span *columns, void *context)
{
    struct measurement *measurement = context;

    for (size_t i = 0; columns[1].data && i < measurement->list->count; i++) {
        struct partition *partition = &measurement->list->items[i];
        if (span_is(columns[0], partition->name)) {
            partition->bytes = strtoll(columns[1].data, NULL, 10);
            measurement->files++;
        }
    }
}

/* Returns 1, or 0 if the account lacks the PROCESS privilege or the partitions have no files of their own. */
static int read_file_sizes(struct database_connection *connection, struct partition_list *list,
                           struct cms_error *err)
{
    const char *sql = database_is_mariadb(connection)
                          ? SELECT_FILES("innodb_sys_tablespaces", "CONVERT(DATABASE() USING filename)")
                          : SELECT_FILES("innodb_tablespaces", "DATABASE()");
    struct measurement measurement = { .list = list };

    if (database_query(connection, sql, NULL, 0, take_file_size, &measurement, err) < 0)
        return errno == EIO ? 0 : -1;
    return measurement.files > 0;
}

/* The server refreshes its statistics only after a tenth of the rows have changed, whatever their size. */
static int refresh_statistics(struct database_connection *connection, struct partition_list *list,
                              int64_t now, struct cms_error *err)
{
    static _Atomic int64_t refreshed;
    const struct partition *today = partition_list_find(list, now / USEC_PER_DAY);
    char sql[2 * sizeof(today->name) + 80];

    if (llabs(now - refreshed) < ANALYZE_INTERVAL)
        return 0;
    refreshed = now;
    /* Merging goes on in yesterday's for a while. */
    if (today == list->items)
        snprintf(sql, sizeof(sql), "ALTER TABLE block ANALYZE PARTITION LOCAL `%s`", today->name);
    else
        snprintf(sql, sizeof(sql), "ALTER TABLE block ANALYZE PARTITION LOCAL `%s`, `%s`", today[-1].name,
                 today->name);
    if (database_alter(connection, sql, err) < 0)
        return errno == EBUSY ? 0 : -1;
    return partition_list_read(connection, list, err);
}

int partition_list_measure(struct database_connection *connection, struct partition_list *list, int64_t now,
                           struct cms_error *err)
{
    int measured =
        partition_list_read(connection, list, err) < 0 ? -1 : read_file_sizes(connection, list, err);

    if (measured != 0)
        return measured < 0 ? -1 : 0;
    return refresh_statistics(connection, list, now, err);
}

const struct partition *partition_list_find(const struct partition_list *list, int64_t day)
{
    size_t i = 0;

    while (i + 1 < list->count && list->items[i].end <= day)
        i++;
    return &list->items[i];
}

int64_t partition_list_bytes(const struct partition_list *list)
{
    int64_t bytes = 0;

    for (size_t i = 0; i < list->count; i++)
        bytes += list->items[i].bytes;
    return bytes;
}

void partition_list_release(struct partition_list *list)
{
    free(list->items);
    *list = (struct partition_list){ 0 };
}
