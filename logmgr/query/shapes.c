#include "logmgr/query/shapes.h"

#include "server/memory.h"

#include <errno.h>

/* Clustering takes about a kilobyte for each. */
enum {
    MAX_SHAPES = 150000
};

void shapes_add(struct shapes *shapes, const struct group_table *table, size_t key_index)
{
    for (uint32_t i = 0; i < table->labels.count; i++)
        memory_intern(&shapes->numbers, group_label_value(string_table_get(&table->labels, i), key_index));
}

int shapes_collect(struct shapes *shapes, struct scan *scan, const struct filter_bounds *bounds,
                   struct cms_error *err)
{
    struct group_keys by_pattern = { .at = { { .kind = BY_PATTERN } }, .count = 1 };
    struct group_table table = { 0 };
    int result = groups_count(scan, &by_pattern, bounds, &table, NULL, err);

    shapes_add(shapes, &table, 0);
    group_table_release(&table);
    return result;
}

int shapes_cluster(struct shapes *shapes, struct cms_error *err)
{
    bool failed = false;

    if (shapes->numbers.count > MAX_SHAPES)
        return cms_error_set(err, E2BIG,
                             "over %d kinds of message are too many to find patterns in: narrow the search",
                             MAX_SHAPES);
    shapes->patterns = memory_require(pattern_set_create());
    for (uint32_t i = 0; i < shapes->numbers.count && !failed; i++)
        failed = pattern_set_add(shapes->patterns, string_table_get(&shapes->numbers, i)) < 0;
    memory_require(failed || pattern_set_cluster(shapes->patterns) < 0 ? NULL : shapes);
    return 0;
}

struct span shapes_pattern(const struct shapes *shapes, struct span shape)
{
    int number = string_table_find(&shapes->numbers, shape);

    return number < 0 ? shape : pattern_set_text(shapes->patterns, number);
}

void shapes_release(struct shapes *shapes)
{
    string_table_release(&shapes->numbers);
    if (shapes->patterns)
        pattern_set_destroy(shapes->patterns);
    shapes->patterns = NULL;
}
