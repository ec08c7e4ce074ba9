/* search_silent.c - answers with the nodes that have not been heard from, and their last lines. */
#include "logmgr/query/search.h"

#include "common/record_json.h"
#include "common/text.h"
#include "logmgr/query/ordered.h"
#include "server/memory.h"

#include <stdio.h>

/* How far back a last line is looked for. A node that never spoke would otherwise cost the whole log. */
#define MEMORY_SPAN (30 * USEC_PER_DAY)
/* These speak of a node, not from it. */
#define HEARSAY (1U << SOURCE_STATE | 1U << SOURCE_TRIGGER | 1U << SOURCE_SCHEDULER | 1U << SOURCE_HARDWARE)

struct watched {
    atomic_bool is_heard;
    atomic_llong last_time; /* of last, or 0 */
    struct sort_key last_key;
    struct buffer last;
    char state[16];
};

struct roll_call {
    const struct query_request *request;
    const struct inventory *inventory;
    struct watched *nodes;
    struct nodeset *silent;
};

struct filter_bounds search_silence_bounds(const struct query_request *request)
{
    struct filter_bounds bounds = BOUNDS_OPEN;

    /* Arrivals are kept in whole seconds. */
    bounds.since = (request->now - request->silence) / USEC_PER_SEC * USEC_PER_SEC;
    bounds.by_received = true;
    bounds.sources &= ~HEARSAY;
    return bounds;
}

/* For each host entry of the block, its node or -1. The caller frees it. */
static int *find_nodes(const struct roll_call *roll, struct block_reader *reader)
{
    size_t count = block_entry_count(reader, PART_HOST);
    int *nodes = memory_alloc(count, sizeof(*nodes));

    for (size_t entry = 0; entry < count; entry++)
        nodes[entry] = inventory_find(roll->inventory, block_entry(reader, PART_HOST, entry));
    return nodes;
}

/* Arrival is what counts, so that a slow clock is not silence; but an import of old lines is no sign of life.
 */
static int mark_heard(void *context, const struct scan_block *block, struct cms_error *err)
{
    struct roll_call *roll = context;
    struct column hosts = block_numbers(block->reader, COLUMN_ENTRIES + PART_HOST);
    struct column sources = block_numbers(block->reader, COLUMN_SOURCE);
    struct column times = block_numbers(block->reader, COLUMN_TIME);
    int *nodes = find_nodes(roll, block->reader);
    bool is_sound = block_reader_check(block->reader, NULL) == 0;

    (void)err;
    for (size_t i = 0; is_sound && i < block->selection->count; i++) {
        uint16_t row = block->selection->rows[i];
        int node = nodes[column_get(hosts, row)];
        if (node >= 0 && !roll->nodes[node].is_heard &&
            (!(column_get(sources, row) & BLOCK_IMPORTED) ||
             block_time_of(block_reader_info(block->reader), column_get(times, row)) >=
                 roll->request->now - roll->request->silence))
            roll->nodes[node].is_heard = true;
    }
    free(nodes);
    return 0;
}

struct candidate {
    int64_t node;
    struct sort_key key;
    size_t len; /* of the encoded record that follows */
};

static void add_candidate(const struct scan_block *block, int node, size_t row, struct buffer *record)
{
    buffer_clear(record);
    ordered_describe_record(NULL, block, row, record);
    struct candidate candidate = { node, ordered_key(block->reader, row), buffer_len(record) };
    buffer_add(block->result, &candidate, sizeof(candidate));
    buffer_add_span(block->result, buffer_span(record));
}

static int offer_latest(void *context, const struct scan_block *block, struct cms_error *err)
{
    struct roll_call *roll = context;
    struct selection *selection = block->selection;
    struct column hosts = block_numbers(block->reader, COLUMN_ENTRIES + PART_HOST);
    int *nodes = find_nodes(roll, block->reader), *node_of_row = memory_alloc(BLOCK_MAX_ROWS, sizeof(int));
    struct buffer record = { 0 };

    (void)err;
    block_sort_rows(block->reader, selection->rows, selection->count);
    for (size_t i = selection->count; i-- > 0;) {
        uint16_t row = selection->rows[i];
        int *node = &nodes[column_get(hosts, row)];
        if (*node >= 0 && block_time(block->reader, row) >= roll->nodes[*node].last_time)
            node_of_row[row] = *node + 1;
        *node = -1;
    }
    for (size_t row = 0; row < BLOCK_MAX_ROWS; row++) /* messages are read in stored order */
        if (node_of_row[row])
            add_candidate(block, node_of_row[row] - 1, row, &record);
    buffer_release(&record);
    free(node_of_row);
    free(nodes);
    return 0;
}

static struct watched *silent_node(const struct roll_call *roll, size_t index)
{
    return &roll->nodes[inventory_find(roll->inventory, nodeset_name(roll->silent, index))];
}

static int keep_latest(void *context, struct buffer *result, const struct block_info *next,
                       struct cms_error *err)
{
    struct roll_call *roll = context;
    struct candidate candidate;

    (void)err;
    for (struct span rest = buffer_span(result); rest.len;
         rest = span_after(rest, sizeof(candidate) + candidate.len)) {
        memcpy(&candidate, rest.data, sizeof(candidate));
        struct watched *node = &roll->nodes[candidate.node];
        if (sort_key_less(&candidate.key, &node->last_key))
            continue;
        node->last_key = candidate.key;
        node->last_time = candidate.key.time;
        buffer_clear(&node->last);
        buffer_add(&node->last, rest.data + sizeof(candidate), candidate.len);
    }
    for (size_t i = 0; next && i < nodeset_count(roll->silent); i++)
        if (silent_node(roll, i)->last_time <= next->max_time)
            return 0;
    return 1;
}

/* A scan of its own, so that the word filters can skip the blocks without these nodes. Returns 1, with the
 * cause in err, if it left blocks out. */
static int find_last_lines(struct roll_call *roll, const struct scan *first_scan, struct cms_error *err)
{
    struct filter_bounds bounds = search_silence_bounds(roll->request);
    struct scan_pass pass = { .bounds = &bounds,
                              .reads_messages = true,
                              .newest_first = true,
                              .work = offer_latest,
                              .deliver = keep_latest,
                              .context = roll };
    struct scan_setup setup = *scan_get_setup(first_scan);
    struct filter *filter = memory_require(filter_create(0, NULL));
    struct nodeset *names = memory_require(nodeset_create());

    for (size_t i = 0; i < nodeset_count(roll->silent); i++)
        memory_require(nodeset_add_name(names, nodeset_name(roll->silent, i)) < 0 ? NULL : names);
    filter_use_inventory(filter, roll->inventory);
    filter_confine_to_nodes(filter, names);
    bounds.since -= MEMORY_SPAN;
    setup.filter = filter;
    setup.listed = &bounds;
    struct scan *scan = filter_finish(filter, err) < 0 ? NULL : scan_open(&setup, err);
    int result = scan && scan_run(scan, &pass, err) == 0 ? scan_check(scan, err) < 0 : -1;
    scan_close(scan);
    filter_destroy(filter);
    return result;
}

static void note_if_silent(const struct span *columns, void *context)
{
    struct roll_call *roll = context;
    int node = inventory_find(roll->inventory, columns[0]);

    if (node < 0 || roll->nodes[node].is_heard ||
        !filter_match_part(roll->request->filter, PART_HOST, columns[0], NULL))
        return;
    snprintf(roll->nodes[node].state, sizeof(roll->nodes[node].state), "%s", columns[1].data);
    memory_require(nodeset_add_name(roll->silent, inventory_names(roll->inventory, (size_t)node).name) < 0
                       ? NULL
                       : roll);
}

static int add_node(const struct roll_call *roll, size_t index, struct answer *answer, struct cms_error *err)
{
    const struct watched *node = silent_node(roll, index);
    struct node_names names = inventory_names(roll->inventory, (size_t)(node - roll->nodes));
    struct buffer *out = &answer->lines;
    struct record record;

    if (node->last_time &&
        ordered_read_record(roll->request->roster, buffer_span(&node->last), &record, err) < 0)
        return -1;
    buffer_add_text(out, "{\"name\":");
    text_add_json(out, names.name);
    if (names.cname.len) {
        buffer_add_text(out, ",\"cname\":");
        text_add_json(out, names.cname);
    }
    buffer_add_text(out, ",\"state\":");
    text_add_json(out, span_of(node->state));
    if (node->last_time) {
        buffer_add_text(out, ",\"last\":{");
        record_add_json_members(out, &record);
        buffer_add_char(out, '}');
    }
    buffer_add_text(out, "}\n");
    return answer_send_if_full(answer, err);
}

int search_silent_nodes(struct scan *scan, const struct query_request *request, struct answer *answer,
                        struct cms_error *err)
{
    size_t count = inventory_count(request->roster->inventory);
    struct roll_call roll = { request, request->roster->inventory,
                              memory_alloc(count, sizeof(struct watched)), memory_require(nodeset_create()) };
    struct filter_bounds bounds = search_silence_bounds(request);
    struct scan_pass pass = { .bounds = &bounds, .work = mark_heard, .context = &roll };
    int result = scan_run(scan, &pass, err);

    if (result == 0 &&
        database_query(scan_connection(scan), "SELECT name, state FROM node ORDER BY LENGTH(name), name",
                       NULL, 0, note_if_silent, &roll, err) < 0)
        result = -1;
    if (result == 0 && nodeset_count(roll.silent))
        result = find_last_lines(&roll, scan, err);
    for (size_t i = 0; i < nodeset_count(roll.silent) && result >= 0; i++)
        if (add_node(&roll, i, answer, err) < 0)
            result = -1;
    for (size_t node = 0; node < count; node++)
        buffer_release(&roll.nodes[node].last);
    nodeset_destroy(roll.silent);
    free(roll.nodes);
    return result;
}
