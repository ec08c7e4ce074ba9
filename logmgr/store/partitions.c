/* A partition is named for the last day that it holds, and is dropped only when that day has expired. The
 * days that passed while no manager ran, or that the clock skipped, share one partition. */
#include "logmgr/store/partitions.h"

#include "common/calendar.h"
#include "common/clock.h"
#include "logmgr/store/block.h"
#include "logmgr/store/partition_list.h"
#include "server/memory.h"

#include <errno.h>
#include <sys/param.h>

enum {
    DAYS_AHEAD = 7,
    TRIM_MIN_BYTES = 1 << 20,
    TRIM_MAX_BYTES = 256 << 20,
};

static int64_t day_of(int64_t now)
{
    return MIN(MAX(now / USEC_PER_DAY, 0), BLOCK_LAST_DAY);
}

/* Runs the statement and releases it. */
static int alter(struct database_connection *connection, struct buffer *sql, struct cms_error *err)
{
    const char *text = buffer_text(sql);

    memory_require_buffer(sql);
    int result =
        database_check_unused(connection, "block", err) < 0 ? -1 : database_alter(connection, text, err);
    buffer_release(sql);
    /* MariaDB's recovery can miss the file of a half-made partition, and no statement removes it. */
    if (result < 0 && strstr(err->text, "Tablespace already exists"))
        return cms_error_set(err, EIO,
                             "%s; if the server once died while it changed a partition, remove the leftover "
                             "block#P#*#TMP#.ibd from the database's folder",
                             err->text);
    return result;
}

static void add_bound(struct buffer *sql, int64_t end)
{
    struct calendar_date date = calendar_from_days(end == PARTITION_NO_END ? 0 : end);

    if (end == PARTITION_NO_END)
        buffer_add_text(sql, " VALUES LESS THAN (MAXVALUE)");
    else
        buffer_printf(sql, " VALUES LESS THAN ('%04d-%02d-%02d')", date.year, date.month, date.day);
}

/* Gives each day from first to last a partition, out of one that holds them all and later ones too. */
static int split(struct database_connection *connection, const struct partition *partition, int64_t first,
                 int64_t last, struct cms_error *err)
{
    struct buffer sql = { 0 };

    buffer_printf(&sql, "ALTER TABLE block REORGANIZE PARTITION `%s` INTO (", partition->name);
    for (int64_t day = first; day <= last; day++) {
        struct calendar_date date = calendar_from_days(day);
        buffer_printf(&sql, "PARTITION p%04d%02d%02d", date.year, date.month, date.day);
        add_bound(&sql, day + 1);
        buffer_add_text(&sql, ", ");
    }
    buffer_printf(&sql, "PARTITION `%s`", partition->name);
    add_bound(&sql, partition->end);
    buffer_add_char(&sql, ')');
    return alter(connection, &sql, err);
}

int partitions_prepare(struct database_connection *connection, int64_t now, struct cms_error *err)
{
    const int64_t today = day_of(now), last = today + DAYS_AHEAD;
    struct partition_list list = { 0 };
    int result = partition_list_read(connection, &list, err);

    /* Yesterday's takes the days since the last partition, so that today's holds only today. */
    int64_t day = result == 0 && list.items[0].end < today ? today - 1 : today;
    while (result == 0 && day <= last) {
        const struct partition *holder = partition_list_find(&list, day);
        if (holder->end > day + 1)
            result = split(connection, holder, day, MIN(last, holder->end - 2), err);
        day = holder->end;
    }
    partition_list_release(&list);
    return result;
}

static size_t count_expired(const struct partition_list *list, int64_t now, int64_t max_age, int64_t max_size)
{
    int64_t bytes = partition_list_bytes(list);
    size_t count = 0;

    for (; list->items[count].end <= day_of(now); count++) {
        bool too_old = max_age > 0 && now - list->items[count].end * USEC_PER_DAY > max_age;
        if (!too_old && !(max_size > 0 && bytes > max_size))
            break;
        bytes -= list->items[count].bytes;
    }
    return count;
}

static int drop_first(struct database_connection *connection, const struct partition_list *list, size_t count,
                      struct cms_error *err)
{
    struct buffer sql = { 0 };

    if (count == 0)
        return 0;
    buffer_add_text(&sql, "ALTER TABLE block DROP PARTITION");
    for (size_t i = 0; i < count; i++)
        buffer_printf(&sql, "%s `%s`", i ? "," : "", list->items[i].name);
    return alter(connection, &sql, err) < 0 ? -1 : (int)count;
}

int partitions_expire(struct database_connection *connection, int64_t now, int64_t max_age, int64_t max_size,
                      struct cms_error *err)
{
    struct partition_list list = { 0 };
    int dropped = -1;

    if (max_age <= 0 && max_size <= 0)
        return 0;
    if ((max_size > 0 ? partition_list_measure(connection, &list, now, err)
                      : partition_list_read(connection, &list, err)) == 0)
        dropped = drop_first(connection, &list, count_expired(&list, now, max_age, max_size), err);
    partition_list_release(&list);
    return dropped;
}

int partitions_rebuild(struct database_connection *connection, int64_t day, struct cms_error *err)
{
    struct partition_list list = { 0 };
    struct buffer sql = { 0 };
    int result = partition_list_read(connection, &list, err);

    if (result == 0) {
        buffer_printf(&sql, "ALTER TABLE block REBUILD PARTITION `%s`",
                      partition_list_find(&list, day)->name);
        result = alter(connection, &sql, err);
    }
    partition_list_release(&list);
    return result;
}

static int is_worth_trimming(struct database_connection *connection, const struct partition *partition,
                             struct cms_error *err)
{
    char sql[sizeof(partition->name) + 100];
    int64_t used = 0;

    if (partition->bytes < TRIM_MIN_BYTES || partition->bytes > TRIM_MAX_BYTES)
        return 0;
    snprintf(sql, sizeof(sql),
             "SELECT COALESCE(SUM(LENGTH(words) + LENGTH(data)), 0) FROM block PARTITION (`%s`)",
             partition->name);
    if (database_query_number(connection, sql, NULL, 0, &used, err) < 0)
        return -1;
    return partition->bytes > used + used / 5;
}

int partitions_trim(struct database_connection *connection, int64_t day, int64_t now, struct cms_error *err)
{
    struct partition_list list = { 0 };
    bool known = partition_list_measure(connection, &list, now, err) == 0;
    int worth = known ? is_worth_trimming(connection, partition_list_find(&list, day), err) : -1;

    partition_list_release(&list);
    return worth > 0 ? partitions_rebuild(connection, day, err) : worth;
}

static struct partitions_summary summarize(const struct partition_list *list, int64_t today)
{
    struct partitions_summary summary = { .bytes = partition_list_bytes(list) };

    for (size_t i = 0; i < list->count; i++) {
        /* What a wrong clock left in the far future does not count as ahead. */
        summary.days_ahead += list->items[i].end == today + 2 + summary.days_ahead;
        summary.days += list->items[i].end <= today + 1;
    }
    return summary;
}

int partitions_summarize(struct database_connection *connection, int64_t now,
                         struct partitions_summary *summary, struct cms_error *err)
{
    struct partition_list list = { 0 };
    bool known = partition_list_measure(connection, &list, now, err) == 0;

    if (known)
        *summary = summarize(&list, day_of(now));
    partition_list_release(&list);
    return known ? 0 : -1;
}
