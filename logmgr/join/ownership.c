#include "logmgr/join/ownership.h"

#include "common/fields.h"
#include "logmgr/join/job_scope.h"
#include "logmgr/recognise/finding.h"
#include "server/job_owner.h"
#include "server/memory.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/param.h>
#include <syslog.h>

/* A record may name its job this long before or after the run. */
#define REACH USEC_PER_DAY

struct ownership {
    struct occupancy *own;
    struct occupancy *rivals; /* others' runs that share an id with one of those, or start as one ends */
    char uid[24];
    int64_t first, last;
};

/* A host or a job id, as each of the two knows it. */
struct keys {
    int own, rival;
};

static void add_own_test(struct buffer *sql, const struct caller *user, const char *table, int64_t since)
{
    job_owner_add_test(sql, user, table);
    buffer_printf(sql, " AND %s.step = '' AND %s.until_time >= %" PRId64, table, table,
                  MAX(since, 0) - REACH);
}

static struct occupancy *load_rivals(struct database_connection *connection, const struct roster *roster,
                                     const struct caller *user, int64_t since, struct cms_error *err)
{
    static const char *const relations[] = {
        "other.id = own.id", "other.array_id = own.array_id",
        "other.start_time BETWEEN own.end_time - 1000000 AND own.end_time + 60000000"
    };
    struct buffer sql = { 0 };

    _Static_assert(JOB_AFTERMATH == 60000000, "the query spells it out");
    for (size_t i = 0; i < ARRAY_SIZE(relations); i++) {
        buffer_printf(
            &sql, "%s SELECT other.run AS related FROM job_run own STRAIGHT_JOIN job_run other ON %s WHERE ",
            i ? " UNION" : "(", relations[i]);
        add_own_test(&sql, user, "own", since);
    }
    buffer_add_text(&sql, ") relatives STRAIGHT_JOIN job_run ON run = related WHERE step = '' AND ");
    job_owner_add_test(&sql, user, "job_run");
    buffer_add_text(&sql, " IS NOT TRUE");
    memory_require_buffer(&sql);
    struct occupancy *rivals = occupancy_load_from(connection, roster, buffer_text(&sql), err);
    buffer_release(&sql);
    return rivals;
}

struct ownership *ownership_load(struct database_connection *connection, const struct roster *roster,
                                 const struct caller *user, int64_t since, struct cms_error *err)
{
    struct ownership *ownership = memory_alloc(1, sizeof(*ownership));
    struct buffer sql = { 0 };

    snprintf(ownership->uid, sizeof(ownership->uid), "%" PRId64, user->uid);
    buffer_add_text(&sql, "job_run WHERE ");
    add_own_test(&sql, user, "job_run", since);
    memory_require_buffer(&sql);
    if ((ownership->own = occupancy_load_from(connection, roster, buffer_text(&sql), err)))
        ownership->rivals = load_rivals(connection, roster, user, since, err);
    buffer_release(&sql);
    if (ownership->rivals) {
        occupancy_range(ownership->own, &ownership->first, &ownership->last);
        return ownership;
    }
    ownership_destroy(ownership);
    return NULL;
}

void ownership_destroy(struct ownership *ownership)
{
    if (!ownership)
        return;
    occupancy_destroy(ownership->own);
    occupancy_destroy(ownership->rivals);
    free(ownership);
}

bool ownership_touches(const struct ownership *ownership, int64_t first, int64_t last)
{
    return last + REACH >= ownership->first && first - REACH <= ownership->last;
}

/* A trigger's records quote the lines that fired it, whoever's those were. */
static bool is_open_kind(unsigned priority, unsigned source)
{
    unsigned facility = priority & LOG_FACMASK;

    return facility != LOG_AUTH && facility != LOG_AUTHPRIV && source != SOURCE_TRIGGER;
}

/* Of a record that names no job. The scheduler may run on a node, and a note is between administrators. */
static bool is_open_type(struct span type)
{
    return !finding_is_for_state(type) || span_is(type, "node.state");
}

static bool names_other_user(const struct ownership *ownership, struct span fields)
{
    struct buffer uid = { 0 };
    bool is_other = fields_get(fields, span_of("uid"), &uid) && !span_is(buffer_span(&uid), ownership->uid);

    buffer_release(&uid);
    return is_other;
}

static struct keys find_keys(const struct ownership *ownership, enum record_part part, struct span value)
{
    int (*find)(const struct occupancy *, struct span) =
        part == PART_JOB ? occupancy_id_key : occupancy_host_key;
    int own = find(ownership->own, value);

    return (struct keys){ own, own < 0 ? -1 : find(ownership->rivals, value) };
}

/* Ids are recycled, so a record goes with the nearest run. */
static bool owns_id(const struct ownership *ownership, struct keys id, int64_t time)
{
    int64_t distance = occupancy_distance_to_run(ownership->own, id.own, time);

    return distance <= REACH && distance < occupancy_distance_to_run(ownership->rivals, id.rival, time);
}

/* The minute after a job ends early if the node goes to another user. */
static bool owns_host(const struct ownership *ownership, struct keys host, int64_t time)
{
    int64_t idle = occupancy_idle_time(ownership->own, host.own, time);

    return idle == 0 ||
           (idle <= JOB_AFTERMATH && occupancy_idle_time(ownership->rivals, host.rival, time) > idle);
}

bool ownership_holds(const struct ownership *ownership, const struct record *record)
{
    if (!is_open_kind(record->priority, record->source))
        return false;
    if (record->job.len)
        return owns_id(ownership, find_keys(ownership, PART_JOB, record->job), record->time);
    return owns_host(ownership, find_keys(ownership, PART_HOST, record->host), record->time) &&
           is_open_type(record->type) && !names_other_user(ownership, record->fields);
}

static struct keys *find_block_keys(const struct ownership *ownership, struct block_reader *reader,
                                    enum record_part part)
{
    size_t count = block_entry_count(reader, part);
    struct keys *keys = memory_alloc(count, sizeof(*keys));

    for (size_t entry = 0; entry < count; entry++)
        keys[entry] = find_keys(ownership, part, block_entry(reader, part, entry));
    return keys;
}

size_t ownership_keep_rows(const struct ownership *ownership, struct block_reader *reader, uint16_t *rows,
                           size_t count)
{
    struct column ids = block_numbers(reader, COLUMN_ENTRIES + PART_JOB);
    struct column hosts = block_numbers(reader, COLUMN_ENTRIES + PART_HOST);
    struct column priorities = block_numbers(reader, COLUMN_PRIORITY),
                  sources = block_numbers(reader, COLUMN_SOURCE);
    struct keys *id_keys = find_block_keys(ownership, reader, PART_JOB);
    struct keys *host_keys = find_block_keys(ownership, reader, PART_HOST);
    size_t kept = 0;

    for (size_t i = 0; i < count; i++) {
        uint16_t row = rows[i];
        size_t id = column_get(ids, row);
        struct keys keys = id ? id_keys[id] : host_keys[column_get(hosts, row)];
        rows[kept] = row;
        if (keys.own < 0 ||
            !is_open_kind((unsigned)column_get(priorities, row), column_get(sources, row) & BLOCK_SOURCE))
            continue;
        kept += id ? owns_id(ownership, keys, block_time(reader, row))
                   : owns_host(ownership, keys, block_time(reader, row)) &&
                         is_open_type(block_part(reader, PART_TYPE, row)) &&
                         !names_other_user(ownership, block_part(reader, PART_FIELDS, row));
    }
    free(id_keys);
    free(host_keys);
    return kept;
}
