/* search_summary.c - answers with a count, a node set or groups. */
#include "logmgr/query/search.h"

#include "common/timestamp.h"
#include "logmgr/query/shapes.h"
#include "server/memory.h"

struct summary {
    const struct group_keys *keys;
    struct group_table table;
    struct string_table hosts;
};

static void add_group(struct buffer *out, const struct summary *summary, uint32_t number)
{
    const struct group *group = &summary->table.groups[number];

    buffer_add_char(out, '{');
    group_label_add_json(summary->keys, string_table_get(&summary->table.labels, number), out);
    buffer_add_text(out, "\"count\":");
    buffer_add_number(out, group->count);
    if (summary->keys->count) {
        buffer_add_text(out, ",\"first\":\"");
        timestamp_add(out, group->first);
        buffer_add_text(out, "\",\"last\":\"");
        timestamp_add(out, group->last);
        buffer_add_char(out, '"');
    }
    group_add_nodes(out, group, &summary->hosts);
    buffer_add_text(out, "}\n");
}

static int compare_labels(const struct group_keys *keys, struct span a, struct span b, bool only_times)
{
    for (size_t i = 0; i < keys->count; i++) {
        int order = span_compare(group_label_next(&a), group_label_next(&b));
        if (order && (!only_times || keys->at[i].kind == BY_TIME))
            return order;
    }
    return 0;
}

/* By time where that is a key, then the largest first. */
static int compare_groups(const void *left, const void *right, void *context)
{
    const struct summary *summary = context;
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    struct span label_a = string_table_get(&summary->table.labels, a),
                label_b = string_table_get(&summary->table.labels, b);
    uint64_t count_a = summary->table.groups[a].count, count_b = summary->table.groups[b].count;
    int order = compare_labels(summary->keys, label_a, label_b, true);

    if (order == 0)
        order = (count_a < count_b) - (count_a > count_b);
    return order ? order : compare_labels(summary->keys, label_a, label_b, false);
}

static int send_groups(struct summary *summary, int64_t limit, struct answer *answer, struct cms_error *err)
{
    size_t count = summary->table.labels.count;
    uint32_t *order = memory_alloc(count, sizeof(*order));
    int result = 0;

    for (uint32_t i = 0; i < count; i++)
        order[i] = i;
    qsort_r(order, count, sizeof(*order), compare_groups, summary);
    for (size_t i = 0; i < count && (int64_t)i != limit && result == 0; i++) {
        add_group(&answer->lines, summary, order[i]);
        result = answer_send_if_full(answer, err);
    }
    free(order);
    return result;
}

/* Joins the groups whose shapes have one pattern, and drops those whose pattern is among old. */
static void regroup(struct summary *summary, size_t key_index, const struct shapes *shapes,
                    const struct string_table *old)
{
    struct group_table joined = { 0 };
    struct buffer label = { 0 };

    for (uint32_t i = 0; i < summary->table.labels.count; i++) {
        struct span values = string_table_get(&summary->table.labels, i);
        struct span pattern = shapes_pattern(shapes, group_label_value(values, key_index));
        if (string_table_find(old, pattern) >= 0)
            continue;
        buffer_clear(&label);
        for (size_t key = 0; key < summary->keys->count; key++) {
            struct span value = group_label_next(&values);
            group_label_add(&label, key == key_index ? pattern : value);
        }
        memory_require_buffer(&label);
        group_table_merge(&joined, buffer_span(&label), &summary->table.groups[i]);
    }
    buffer_release(&label);
    group_table_release(&summary->table);
    summary->table = joined;
}

static int form_patterns(struct summary *summary, struct scan *scan, const struct query_request *request,
                         size_t key_index, struct cms_error *err)
{
    struct filter_bounds earlier = *filter_bounds(request->filter);
    struct shapes shapes = { 0 };
    struct string_table old = { 0 };

    earlier.until = earlier.since;
    earlier.since = INT64_MIN;
    int result = request->only_new ? shapes_collect(&shapes, scan, &earlier, err) : 0;
    size_t old_shapes = shapes.numbers.count;
    /* Old and new shapes cluster together, so that a known pattern with a new word in it is not news. */
    shapes_add(&shapes, &summary->table, key_index);
    if (result == 0)
        result = shapes_cluster(&shapes, err);
    if (result == 0) {
        for (size_t i = 0; i < old_shapes; i++)
            memory_intern(&old, pattern_set_text(shapes.patterns, i));
        regroup(summary, key_index, &shapes, &old);
    }
    string_table_release(&old);
    shapes_release(&shapes);
    return result;
}

static void add_count(struct answer *answer, uint64_t count)
{
    buffer_add_text(&answer->lines, "{\"count\":");
    buffer_add_number(&answer->lines, count);
    buffer_add_text(&answer->lines, "}\n");
}

static int answer_with_groups(struct scan *scan, const struct query_request *request,
                              const struct group_keys *keys, struct answer *answer, struct cms_error *err)
{
    struct summary summary = { .keys = keys };
    int pattern_index = group_keys_find(keys, BY_PATTERN);
    int result = groups_count(scan, keys, NULL, &summary.table, &summary.hosts, err);

    if (result == 0 && pattern_index >= 0)
        result = form_patterns(&summary, scan, request, (size_t)pattern_index, err);
    if (result == 0 && request->nodeset && summary.table.labels.count == 0)
        buffer_add_text(&answer->lines, "{\"count\":0,\"nodes\":\"\"}\n");
    if (result == 0)
        result = send_groups(&summary, request->limit, answer, err);
    group_table_release(&summary.table);
    string_table_release(&summary.hosts);
    return result;
}

int search_summary(struct scan *scan, const struct query_request *request, struct answer *answer,
                   struct cms_error *err)
{
    struct group_keys keys = request->by;
    struct occupancy *occupancy = NULL;
    int64_t first, last;
    uint64_t total;

    if (request->count) {
        if (groups_total(scan, &total, err) < 0)
            return -1;
        add_count(answer, total);
        return 0;
    }
    if (group_keys_find(&keys, BY_JOB) >= 0 || group_keys_find(&keys, BY_USER) >= 0) {
        scan_time_range(scan, &first, &last);
        keys.occupancy = occupancy =
            occupancy_load(scan_connection(scan), request->roster, request->caller, first, last, err);
        if (!occupancy)
            return -1;
    }
    int result = answer_with_groups(scan, request, &keys, answer, err);
    occupancy_destroy(occupancy);
    return result;
}
