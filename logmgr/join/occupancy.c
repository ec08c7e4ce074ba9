#include "logmgr/join/occupancy.h"

#include "logmgr/join/job_scope.h"
#include "server/job_owner.h"
#include "server/memory.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/param.h>

enum {
    MAX_STAYS = 2000000
};

struct run {
    int64_t known_since, start, end;
    uint32_t id, user; /* in words */
};

/* One run under one key. */
struct stay {
    uint32_t key, run;
    int64_t latest_end; /* of this and all earlier stays of the key, which bounds a search backwards */
};

/* Runs by host, or by id. */
struct index {
    struct string_table keys;
    struct stay *stays; /* by key, then by start */
    size_t count, capacity;
};

struct occupancy {
    const struct roster *roster;
    struct string_table words;
    struct run *runs; /* by start */
    size_t run_count, run_capacity;
    struct index by_host, by_id;
};

static void add_stay(struct index *index, struct span key, size_t run)
{
    index->stays = memory_grow(index->stays, index->count, &index->capacity, sizeof(*index->stays));
    index->stays[index->count++] = (struct stay){ memory_intern(&index->keys, key), (uint32_t)run, 0 };
}

static struct span host_key(const struct occupancy *occupancy, struct span host, char key[RECORD_NAME_MAX])
{
    int node = inventory_find(occupancy->roster->inventory, host);

    return node < 0 ? filter_host_key(host, key)
                    : inventory_names(occupancy->roster->inventory, (size_t)node).name;
}

static bool is_too_large(const struct occupancy *occupancy)
{
    return occupancy->by_host.count + occupancy->by_id.count > MAX_STAYS;
}

static void add_run(const struct span *columns, void *context)
{
    struct occupancy *occupancy = context;
    char key[RECORD_NAME_MAX];

    if (is_too_large(occupancy))
        return;
    size_t run = occupancy->run_count++;
    occupancy->runs = memory_grow(occupancy->runs, run, &occupancy->run_capacity, sizeof(*occupancy->runs));
    occupancy->runs[run] =
        (struct run){ .id = memory_intern(&occupancy->words, columns[0]),
                      .user = memory_intern(&occupancy->words, columns[1]),
                      .known_since = strtoll(columns[5].data, NULL, 10),
                      .start = columns[2].data ? strtoll(columns[2].data, NULL, 10) : INT64_MAX,
                      .end = MIN(strtoll(columns[3].data, NULL, 10), INT64_MAX - JOB_AFTERMATH) };
    add_stay(&occupancy->by_id, columns[0], run);
    if (columns[6].len)
        add_stay(&occupancy->by_id, columns[6], run);

    struct nodeset *nodes = memory_require(nodeset_create());
    if (columns[2].data && columns[4].len && nodeset_add(nodes, columns[4].data, NULL) == 0)
        for (size_t i = 0; i < nodeset_count(nodes); i++)
            add_stay(&occupancy->by_host, host_key(occupancy, nodeset_name(nodes, i), key), run);
    nodeset_destroy(nodes);
}

static int compare_stays(const void *left, const void *right)
{
    const struct stay *a = left, *b = right;

    return a->key != b->key ? (a->key > b->key) - (a->key < b->key) : (a->run > b->run) - (a->run < b->run);
}

static void finish_index(struct index *index, const struct run *runs)
{
    if (index->count)
        qsort(index->stays, index->count, sizeof(*index->stays), compare_stays);
    for (struct stay *stay = index->stays; stay < index->stays + index->count; stay++) {
        bool follows = stay > index->stays && stay[-1].key == stay->key;
        stay->latest_end = follows ? MAX(stay[-1].latest_end, runs[stay->run].end) : runs[stay->run].end;
    }
}

struct occupancy *occupancy_load_from(struct database_connection *connection, const struct roster *roster,
                                      const char *source, struct cms_error *err)
{
    struct occupancy *occupancy = memory_alloc(1, sizeof(*occupancy));
    struct buffer sql = { 0 };

    occupancy->roster = roster;
    buffer_printf(
        &sql,
        "SELECT id, user, start_time, until_time, nodes, LEAST(from_time, IFNULL(submit_time, from_time), "
        "IFNULL(start_time, from_time)), array_id FROM %s ORDER BY start_time IS NULL, "
        "start_time, run",
        source);
    memory_require_buffer(&sql);
    int64_t count = database_query(connection, buffer_text(&sql), NULL, 0, add_run, occupancy, err);
    buffer_release(&sql);
    if (count >= 0 && is_too_large(occupancy))
        count = cms_error_set(err, E2BIG, "too many jobs ran in that time: narrow the search with since");
    if (count < 0) {
        occupancy_destroy(occupancy);
        return NULL;
    }
    finish_index(&occupancy->by_host, occupancy->runs);
    finish_index(&occupancy->by_id, occupancy->runs);
    return occupancy;
}

struct occupancy *occupancy_load(struct database_connection *connection, const struct roster *roster,
                                 const struct caller *caller, int64_t first, int64_t last,
                                 struct cms_error *err)
{
    struct buffer condition = { 0 };

    buffer_printf(&condition,
                  "job_run WHERE step = '' AND start_time <= %" PRId64 " AND until_time >= %" PRId64 " AND ",
                  last, MAX(first, 0) - JOB_AFTERMATH);
    job_owner_add_test(&condition, caller, "job_run");
    memory_require_buffer(&condition);
    struct occupancy *occupancy = occupancy_load_from(connection, roster, buffer_text(&condition), err);
    buffer_release(&condition);
    return occupancy;
}

void occupancy_destroy(struct occupancy *occupancy)
{
    if (!occupancy)
        return;
    string_table_release(&occupancy->by_host.keys);
    string_table_release(&occupancy->by_id.keys);
    string_table_release(&occupancy->words);
    free(occupancy->by_host.stays);
    free(occupancy->by_id.stays);
    free(occupancy->runs);
    free(occupancy);
}

/* The place of the first stay that is under a later key, or under this one and starts after the time. */
static size_t stay_after(const struct occupancy *occupancy, const struct index *index, uint32_t key,
                         int64_t time)
{
    size_t low = 0, high = index->count;

    while (low < high) {
        const struct stay *stay = &index->stays[(low + high) / 2];
        if (stay->key < key || (stay->key == key && occupancy->runs[stay->run].start <= time))
            low = (low + high) / 2 + 1;
        else
            high = (low + high) / 2;
    }
    return low;
}

static const struct run *run_on_host(const struct occupancy *occupancy, struct span host, int64_t time)
{
    const struct index *index = &occupancy->by_host;
    int key = occupancy_host_key(occupancy, host);
    const struct run *just_ended = NULL;

    for (size_t at = key < 0 ? 0 : stay_after(occupancy, index, (uint32_t)key, time); at-- > 0;) {
        const struct run *run = &occupancy->runs[index->stays[at].run];
        if (index->stays[at].key != (uint32_t)key || index->stays[at].latest_end + JOB_AFTERMATH < time)
            break;
        if (run->end >= time)
            return run;
        if (run->end + JOB_AFTERMATH >= time && (!just_ended || run->end > just_ended->end))
            just_ended = run;
    }
    return just_ended;
}

/* NULL if there is no such stay under that key. */
static const struct run *run_at(const struct occupancy *occupancy, const struct index *index, int key,
                                size_t at)
{
    return at < index->count && index->stays[at].key == (uint32_t)key ? &occupancy->runs[index->stays[at].run]
                                                                      : NULL;
}

/* The latest run that had started, unless that is over and the next is known: a queued job speaks too. */
static const struct run *run_with_id(const struct occupancy *occupancy, struct span id, int64_t time)
{
    const struct index *index = &occupancy->by_id;
    int key = string_table_find(&index->keys, id);

    if (key < 0)
        return NULL;
    size_t after = stay_after(occupancy, index, (uint32_t)key, time);
    const struct run *last = run_at(occupancy, index, key, after - 1),
                     *next = run_at(occupancy, index, key, after);

    return !last || (next && last->end < time && next->known_since <= time) ? next : last;
}

struct occupant occupancy_find(const struct occupancy *occupancy, struct span job, struct span host,
                               int64_t time)
{
    const struct run *run = job.len ? run_with_id(occupancy, job, time) : run_on_host(occupancy, host, time);

    if (!run)
        return (struct occupant){ .id = job };
    return (struct occupant){ string_table_get(&occupancy->words, run->id),
                              string_table_get(&occupancy->words, run->user) };
}

void occupancy_range(const struct occupancy *occupancy, int64_t *first, int64_t *last)
{
    *first = INT64_MAX;
    *last = INT64_MIN;
    for (size_t i = 0; i < occupancy->run_count; i++) {
        *first = MIN(*first, occupancy->runs[i].known_since);
        *last = MAX(*last, occupancy->runs[i].end);
    }
}

int occupancy_host_key(const struct occupancy *occupancy, struct span host)
{
    char spelling[RECORD_NAME_MAX];

    return string_table_find(&occupancy->by_host.keys, host_key(occupancy, host, spelling));
}

int occupancy_id_key(const struct occupancy *occupancy, struct span id)
{
    return string_table_find(&occupancy->by_id.keys, id);
}

int64_t occupancy_idle_time(const struct occupancy *occupancy, int host_key, int64_t time)
{
    const struct index *index = &occupancy->by_host;
    size_t after = host_key < 0 ? 0 : stay_after(occupancy, index, (uint32_t)host_key, time);

    if (!after || index->stays[after - 1].key != (uint32_t)host_key)
        return INT64_MAX;
    return MAX(time - index->stays[after - 1].latest_end, 0);
}

int64_t occupancy_distance_to_run(const struct occupancy *occupancy, int id_key, int64_t time)
{
    const struct index *index = &occupancy->by_id;
    size_t at = id_key < 0 ? 0 : stay_after(occupancy, index, (uint32_t)id_key, INT64_MAX);
    int64_t distance = INT64_MAX;

    while (at-- > 0 && index->stays[at].key == (uint32_t)id_key) {
        const struct run *run = &occupancy->runs[index->stays[at].run];
        distance = MIN(distance, MAX(MAX(run->known_since - time, time - run->end), 0));
    }
    return distance;
}
