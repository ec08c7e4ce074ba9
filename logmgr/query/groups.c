#include "logmgr/query/groups.h"

#include "common/text.h"
#include "server/memory.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/param.h>

enum {
    MAX_CODES = 1 << 17,
    MAX_MEMORY = 128 << 20
};

/* Blocks list much the same names in the same order, so the number after the last is worth a try. */
static uint32_t intern_next(struct string_table *table, struct span string, uint32_t *last)
{
    if (*last + 1 < table->count && span_equal(string_table_get(table, *last + 1), string))
        return ++*last;
    return *last = memory_intern(table, string);
}

static uint32_t find_group(struct group_table *table, struct span label)
{
    size_t known = table->labels.count;
    uint32_t number = intern_next(&table->labels, label, &table->last_found);

    if (number == known) {
        table->groups = memory_grow(table->groups, known, &table->capacity, sizeof(*table->groups));
        table->groups[number] = (struct group){ .first = INT64_MAX, .last = INT64_MIN };
    }
    return number;
}

void group_add_nodes(struct buffer *out, const struct group *group, const struct string_table *hosts)
{
    struct nodeset *nodes = memory_require(nodeset_create());
    struct buffer folded = { 0 };
    uint32_t id;

    for (size_t position = 0; id_set_next(&group->hosts, &position, &id);)
        folded.failed |= nodeset_add_name(nodes, string_table_get(hosts, id)) < 0;
    nodeset_fold(nodes, &folded);
    memory_require_buffer(&folded);
    if (buffer_len(&folded)) {
        buffer_add_text(out, ",\"nodes\":");
        text_add_json(out, buffer_span(&folded));
    }
    buffer_release(&folded);
    nodeset_destroy(nodes);
}

uint32_t group_table_merge(struct group_table *table, struct span label, const struct group *group)
{
    uint32_t number = find_group(table, label);
    struct group *sum = &table->groups[number];

    sum->count += group->count;
    sum->first = MIN(sum->first, group->first);
    sum->last = MAX(sum->last, group->last);
    id_set_add_all(&sum->hosts, &group->hosts);
    return number;
}

void group_table_release(struct group_table *table)
{
    for (size_t i = 0; i < table->labels.count; i++)
        id_set_release(&table->groups[i].hosts);
    string_table_release(&table->labels);
    free(table->groups);
    *table = (struct group_table){ 0 };
}

/* One worker's share. */
struct tally {
    struct group_table table;
    size_t host_bytes, reported_bytes;
    struct buffer label;
    uint32_t group_of[BLOCK_MAX_ROWS];    /* by place in the selection */
    uint32_t host_of[BLOCK_MAX_ROWS + 1]; /* by entry */
    uint32_t of_code[MAX_CODES];          /* a row that has it, and then its group */
    uint16_t entries[BLOCK_MAX_ROWS];
    uint64_t times[BLOCK_MAX_ROWS];
};

struct counting {
    const struct group_keys *keys;
    struct tally **tallies;
    atomic_size_t memory;
    pthread_mutex_t lock; /* for hosts */
    struct string_table *hosts;
};

static uint32_t group_of_row(const struct counting *counting, struct tally *tally,
                             struct block_reader *reader, size_t row)
{
    group_label_of_row(counting->keys, reader, row, &tally->label);
    return find_group(&tally->table, buffer_span(&tally->label));
}

static void assign_groups(const struct counting *counting, struct tally *tally,
                          const struct scan_block *block)
{
    const uint16_t *rows = block->selection->rows;
    size_t count = block->selection->count;
    size_t code_count =
        group_codes(counting->keys, block->reader, rows, count, tally->group_of, MIN(MAX_CODES, 64 * count));

    if (code_count == 0) {
        for (size_t i = 0; i < count; i++)
            tally->group_of[i] = group_of_row(counting, tally, block->reader, rows[i]);
        return;
    }
    memset(tally->of_code, 0xff, code_count * sizeof(uint32_t));
    for (size_t i = 0; i < count; i++)
        tally->of_code[tally->group_of[i]] = rows[i];
    for (size_t code = 0; code < code_count; code++)
        if (tally->of_code[code] != UINT32_MAX)
            tally->of_code[code] = group_of_row(counting, tally, block->reader, tally->of_code[code]);
    for (size_t i = 0; i < count; i++)
        tally->group_of[i] = tally->of_code[tally->group_of[i]];
}

static void add_hosts(struct counting *counting, struct tally *tally, const struct scan_block *block)
{
    size_t count = block->selection->count, entry_count = block_entry_count(block->reader, PART_HOST),
           grown = 0;
    const uint16_t *entries = tally->entries;
    uint32_t last = 0;

    column_gather_short(block_numbers(block->reader, COLUMN_ENTRIES + PART_HOST), block->selection->rows,
                        count, tally->entries);
    memset(tally->host_of, 0, entry_count * sizeof(uint32_t));
    for (size_t i = 0; i < count; i++)
        tally->host_of[entries[i]] = 1;
    block_entry(block->reader, PART_HOST, 0); /* inflates the names before the lock is taken */
    pthread_mutex_lock(&counting->lock);
    for (size_t entry = 1; entry < entry_count; entry++)
        if (tally->host_of[entry])
            tally->host_of[entry] = intern_next(counting->hosts, scan_block_host(block, entry), &last);
    pthread_mutex_unlock(&counting->lock);
    for (size_t i = 0; i < count; i++)
        if (entries[i])
            grown += id_set_add(&tally->table.groups[tally->group_of[i]].hosts, tally->host_of[entries[i]]);
    tally->host_bytes += grown;
}

static int check_memory(struct counting *counting, struct tally *tally, struct cms_error *err)
{
    size_t bytes = string_table_memory(&tally->table.labels) + tally->table.capacity * sizeof(struct group) +
                   tally->host_bytes;
    size_t grown = bytes - tally->reported_bytes, all = atomic_fetch_add(&counting->memory, grown) + grown;

    tally->reported_bytes = bytes;
    return all <= MAX_MEMORY
               ? 0
               : cms_error_set(err, E2BIG, "too many groups: narrow the search or use fewer keys");
}

static void add_rows(struct tally *tally, const struct scan_block *block)
{
    const uint16_t *rows = block->selection->rows;
    const struct block_info info = *block_reader_info(block->reader);
    struct column repeats = block_numbers(block->reader, COLUMN_REPEATS);
    struct group *groups = tally->table.groups;
    size_t count = block->selection->count;

    column_gather(block_numbers(block->reader, COLUMN_TIME), rows, count, tally->times);
    if (block_reader_check(block->reader, NULL) < 0)
        return; /* the scan reports it, and groups that stay empty are dropped */
    for (size_t i = 0; i < count; i++) {
        struct group *group = &groups[tally->group_of[i]];
        int64_t time = block_time_of(&info, tally->times[i]), first = group->first, last = group->last;
        group->count++;
        group->first = MIN(first, time);
        group->last = MAX(last, time);
    }
    for (size_t i = 0; repeats.width && i < count; i++)
        groups[tally->group_of[i]].count += column_get(repeats, rows[i]);
}

static int count_block(void *context, const struct scan_block *block, struct cms_error *err)
{
    struct counting *counting = context;

    if (!counting->tallies[block->worker])
        counting->tallies[block->worker] = memory_alloc(1, sizeof(struct tally));
    struct tally *tally = counting->tallies[block->worker];
    assign_groups(counting, tally, block);
    add_rows(tally, block);
    if (counting->hosts)
        add_hosts(counting, tally, block);
    return check_memory(counting, tally, err);
}

static void gather(struct group_table *table, struct tally *tally)
{
    for (uint32_t i = 0; table && i < tally->table.labels.count; i++) {
        if (tally->table.groups[i].count)
            group_table_merge(table, string_table_get(&tally->table.labels, i), &tally->table.groups[i]);
        id_set_release(&tally->table.groups[i].hosts);
    }
    group_table_release(&tally->table);
    buffer_release(&tally->label);
    free(tally);
}

int groups_count(struct scan *scan, const struct group_keys *keys, const struct filter_bounds *bounds,
                 struct group_table *table, struct string_table *hosts, struct cms_error *err)
{
    unsigned threads = scan_get_setup(scan)->threads;
    struct counting counting = { .keys = keys,
                                 .tallies = memory_alloc(threads, sizeof(*counting.tallies)),
                                 .lock = PTHREAD_MUTEX_INITIALIZER,
                                 .hosts = hosts };
    struct scan_pass pass = { .bounds = bounds,
                              .reads_messages = group_keys_find(keys, BY_PATTERN) >= 0,
                              .work = count_block,
                              .context = &counting };
    int result = scan_run(scan, &pass, err);

    for (unsigned i = 0; i < threads; i++)
        if (counting.tallies[i])
            gather(result == 0 ? table : NULL, counting.tallies[i]);
    free(counting.tallies);
    return result;
}

static void total_whole(void *total, const struct block_info *info)
{
    *(atomic_ullong *)total += (uint64_t)info->total;
}

static int total_block(void *total, const struct scan_block *block, struct cms_error *err)
{
    struct column repeats = block_numbers(block->reader, COLUMN_REPEATS);
    uint64_t sum = block->selection->count;

    (void)err;
    for (size_t i = 0; repeats.width && i < block->selection->count; i++)
        sum += column_get(repeats, block->selection->rows[i]);
    if (block_reader_check(block->reader, NULL) == 0)
        *(atomic_ullong *)total += sum;
    return 0;
}

int groups_total(struct scan *scan, uint64_t *total, struct cms_error *err)
{
    atomic_ullong sum = 0;
    struct scan_pass pass = { .take_whole = total_whole, .work = total_block, .context = &sum };
    int result = scan_run(scan, &pass, err);

    *total = sum;
    return result;
}
