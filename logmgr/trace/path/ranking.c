#include "logmgr/trace/path/ranking.h"

#include "server/memory.h"

static int compare_shares(const void *left, const void *right)
{
    const struct path_share *a = left, *b = right;
    if (a->total_ns != b->total_ns)
        return a->total_ns < b->total_ns ? 1 : -1;
    return memcmp(&a->label, &b->label, sizeof(a->label));
}

static struct path_label group_of(struct path_label label, enum path_grouping grouping)
{
    if (grouping == PATH_BY_NAME)
        label.tid = 0;
    return grouping == PATH_BY_KIND ? (struct path_label){ .kind = label.kind } : label;
}

struct path_share *path_rank(const struct path *path, enum path_grouping grouping, size_t *count)
{
    struct string_table labels = { 0 };
    size_t capacity = 0;
    struct path_share *shares = memory_grow(NULL, 0, &capacity, sizeof(*shares));
    *count = 0;
    for (const struct path_segment *segment = path->segments; segment < path->segments + path->count;
         segment++) {
        struct path_label label = group_of(segment->label, grouping);
        uint32_t number = memory_intern(&labels, span_make(&label, sizeof(label)));
        if (number == *count) {
            shares = memory_grow(shares, *count, &capacity, sizeof(*shares));
            shares[(*count)++] = (struct path_share){ .label = label };
        }
        int64_t duration = segment->end - segment->start;
        shares[number].total_ns += duration;
        shares[number].count++;
        if (duration > shares[number].max_ns)
            shares[number].max_ns = duration;
    }
    string_table_release(&labels);
    qsort(shares, *count, sizeof(*shares), compare_shares);
    return shares;
}
