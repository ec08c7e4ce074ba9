#include "logmgr/query/neighbours.h"

#include "common/clock.h"
#include "common/string_table.h"
#include "server/memory.h"

#include <errno.h>
#include <sys/param.h>

#define FIRST_MARGIN (60 * USEC_PER_SEC)

enum {
    MAX_KEYS = 1000000,
    MARGIN_GROWTH = 32
};

struct keys {
    struct sort_key *at;
    size_t count, capacity;
};

struct host {
    struct keys matches;
    struct keys ranges; /* the first and last key of each stretch to show */
    struct keys recent; /* a ring of the latest lines not shown */
    size_t unshown;     /* lines since the last stretch */
    size_t next_match;
    size_t owed; /* lines still to show after a match */
    bool lacks_before;
};

struct neighbours {
    size_t lines, key_count;
    struct string_table names;
    struct host *hosts;
    size_t host_capacity;
    int64_t first_time, last_time;
    struct filter_bounds bounds;
};

static int add_key(struct neighbours *neighbours, struct keys *keys, struct sort_key key,
                   struct cms_error *err)
{
    if (++neighbours->key_count > MAX_KEYS)
        return cms_error_set(err, E2BIG,
                             "too many matches to show with context: narrow the search or add a limit");
    keys->at = memory_grow(keys->at, keys->count, &keys->capacity, sizeof(key));
    keys->at[keys->count++] = key;
    return 0;
}

static void describe_host(void *context, const struct scan_block *block, size_t row, struct buffer *payload)
{
    (void)context;
    buffer_add_span(payload, roster_name(block->roster, block_part(block->reader, PART_HOST, row)));
}

static int take_match(void *context, struct sort_key key, struct span name, struct cms_error *err)
{
    struct neighbours *neighbours = context;
    size_t known = neighbours->names.count;
    uint32_t number = memory_intern(&neighbours->names, name);

    if (number == known) {
        neighbours->hosts =
            memory_grow(neighbours->hosts, known, &neighbours->host_capacity, sizeof(struct host));
        neighbours->hosts[number] = (struct host){ 0 };
    }
    neighbours->first_time = MIN(neighbours->first_time, key.time);
    neighbours->last_time = key.time;
    return add_key(neighbours, &neighbours->hosts[number].matches, key, err);
}

static struct host *find_host(const struct neighbours *neighbours, struct span name)
{
    int number = string_table_find(&neighbours->names, name);

    return number < 0 ? NULL : &neighbours->hosts[number];
}

/* How many of the rising keys are less than key. */
static size_t count_below(const struct keys *keys, struct sort_key key)
{
    size_t low = 0, high = keys->count;

    while (low < high) {
        size_t middle = (low + high) / 2;
        if (sort_key_less(&keys->at[middle], &key))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool holds_at(const struct keys *keys, size_t index, struct sort_key key)
{
    return index < keys->count && !sort_key_less(&key, &keys->at[index]);
}

static bool is_shown(const struct host *host, struct sort_key key)
{
    size_t below = count_below(&host->ranges, key);

    return below % 2 == 1 || holds_at(&host->ranges, below, key);
}

static void keep_rows(const struct neighbours *neighbours, const struct scan_block *block, bool only_shown)
{
    struct selection *selection = block->selection;
    struct column entries = block_numbers(block->reader, COLUMN_ENTRIES + PART_HOST);
    size_t entry_count = block_entry_count(block->reader, PART_HOST), kept = 0;
    const struct host **hosts = memory_alloc(entry_count, sizeof(*hosts));

    for (size_t entry = 0; entry < entry_count; entry++)
        hosts[entry] = find_host(neighbours, scan_block_host(block, entry));
    for (size_t i = 0; i < selection->count; i++) {
        uint16_t row = selection->rows[i];
        const struct host *host = hosts[column_get(entries, row)];
        selection->rows[kept] = row;
        kept += host && (!only_shown || is_shown(host, ordered_key(block->reader, row)));
    }
    selection->count = kept;
    free(hosts);
}

static void keep_hosts(void *neighbours, const struct scan_block *block)
{
    keep_rows(neighbours, block, false);
}

static int open_range(struct neighbours *neighbours, struct host *host, struct sort_key match,
                      struct cms_error *err)
{
    size_t lines = neighbours->lines;

    if (host->ranges.count && host->unshown <= lines)
        return 0; /* it joins the stretch before */
    struct sort_key first =
        host->unshown == 0 ? match : host->recent.at[host->unshown < lines ? 0 : host->unshown % lines];
    host->lacks_before |= host->unshown < lines;
    return add_key(neighbours, &host->ranges, first, err) < 0
               ? -1
               : add_key(neighbours, &host->ranges, match, err);
}

static int take_line(void *context, struct sort_key key, struct span name, struct cms_error *err)
{
    struct neighbours *neighbours = context;
    struct host *host = find_host(neighbours, name);

    if (host->next_match < host->matches.count && !sort_key_less(&key, &host->matches.at[host->next_match])) {
        if (open_range(neighbours, host, key, err) < 0)
            return -1;
        host->next_match++;
        host->unshown = 0;
        host->owed = neighbours->lines + 1;
    }
    if (host->owed) {
        host->owed--;
        host->ranges.at[host->ranges.count - 1] = key;
        return 0;
    }
    size_t slot = host->unshown++ % neighbours->lines;
    if (slot == host->recent.count)
        return add_key(neighbours, &host->recent, key, err);
    host->recent.at[slot] = key;
    return 0;
}

/* Returns 1 if every match had all its neighbours within the bounds, else 0 or -1. */
static int find_ranges(struct neighbours *neighbours, struct scan *scan, struct cms_error *err)
{
    struct ordered_pass pass = { .bounds = &neighbours->bounds,
                                 .ignores_parts = true,
                                 .narrow = keep_hosts,
                                 .describe = describe_host,
                                 .take = take_line,
                                 .context = neighbours };

    for (struct host *host = neighbours->hosts; host < neighbours->hosts + neighbours->names.count; host++) {
        neighbours->key_count -= host->ranges.count;
        host->ranges.count = host->unshown = host->next_match = host->owed = 0;
        host->lacks_before = false;
    }
    if (ordered_run(scan, &pass, SORT_KEY_FIRST, err) < 0)
        return -1;
    for (size_t i = 0; i < neighbours->names.count; i++)
        if (neighbours->hosts[i].lacks_before || neighbours->hosts[i].owed)
            return 0;
    return 1;
}

/* Neighbours are nearly always close in time, so the search for them starts near the matches and widens. */
static int widen_until_found(struct neighbours *neighbours, struct scan *scan, struct cms_error *err)
{
    struct filter_bounds *bounds = &neighbours->bounds;

    for (int64_t margin = FIRST_MARGIN;; margin *= MARGIN_GROWTH) {
        bounds->since = neighbours->first_time - margin;
        bounds->until = neighbours->last_time + margin;
        bool takes_all = scan_share_outside(scan, bounds) < 0.5 || margin > 365 * USEC_PER_DAY;
        if (takes_all) {
            bounds->since = INT64_MIN;
            bounds->until = INT64_MAX;
        }
        int complete = find_ranges(neighbours, scan, err);
        if (complete != 0 || takes_all)
            return complete < 0 ? -1 : 0;
    }
}

static void fit_bounds_to_ranges(struct neighbours *neighbours)
{
    neighbours->bounds.since = INT64_MAX;
    neighbours->bounds.until = INT64_MIN;
    for (size_t i = 0; i < neighbours->names.count; i++) {
        const struct keys *ranges = &neighbours->hosts[i].ranges;
        if (!ranges->count)
            continue;
        neighbours->bounds.since = MIN(neighbours->bounds.since, ranges->at[0].time);
        neighbours->bounds.until = MAX(neighbours->bounds.until, ranges->at[ranges->count - 1].time + 1);
    }
}

struct neighbours *neighbours_find(struct scan *scan, struct sort_key from, size_t lines,
                                   struct cms_error *err)
{
    struct neighbours *neighbours = memory_alloc(1, sizeof(*neighbours));
    struct ordered_pass matches = { .describe = describe_host, .take = take_match, .context = neighbours };

    neighbours->lines = lines;
    neighbours->first_time = INT64_MAX;
    neighbours->bounds = BOUNDS_OPEN;
    if (ordered_run(scan, &matches, from, err) < 0 ||
        (neighbours->names.count && widen_until_found(neighbours, scan, err) < 0)) {
        neighbours_destroy(neighbours);
        return NULL;
    }
    fit_bounds_to_ranges(neighbours);
    return neighbours;
}

void neighbours_destroy(struct neighbours *neighbours)
{
    if (!neighbours)
        return;
    for (size_t i = 0; i < neighbours->names.count; i++) {
        free(neighbours->hosts[i].matches.at);
        free(neighbours->hosts[i].ranges.at);
        free(neighbours->hosts[i].recent.at);
    }
    string_table_release(&neighbours->names);
    free(neighbours->hosts);
    free(neighbours);
}

const struct filter_bounds *neighbours_bounds(const struct neighbours *neighbours)
{
    return &neighbours->bounds;
}

void neighbours_narrow(const struct neighbours *neighbours, const struct scan_block *block)
{
    keep_rows(neighbours, block, true);
}

bool neighbours_is_match(const struct neighbours *neighbours, struct span host, struct sort_key key)
{
    const struct host *found = find_host(neighbours, host);

    return found && holds_at(&found->matches, count_below(&found->matches, key), key);
}
