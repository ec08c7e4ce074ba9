/* shapes.h - the shapes of a search's messages, clustered into patterns. Zeroed at first. */
#ifndef LOGMGR_QUERY_SHAPES_H
#define LOGMGR_QUERY_SHAPES_H

#include "common/pattern.h"
#include "logmgr/query/groups.h"

struct shapes {
    struct string_table numbers;
    struct pattern_set *patterns;
};

/* Adds the shapes that a table's labels have for a key. */
void shapes_add(struct shapes *shapes, const struct group_table *table, size_t key_index);
/* Adds the shapes of the matches within bounds (NULL: the filter's). */
int shapes_collect(struct shapes *shapes, struct scan *scan, const struct filter_bounds *bounds,
                   struct cms_error *err);
/* Fails with E2BIG if there are too many. */
int shapes_cluster(struct shapes *shapes, struct cms_error *err);
/* After clustering; it only reads. A shape that was never added is its own pattern. */
struct span shapes_pattern(const struct shapes *shapes, struct span shape);
void shapes_release(struct shapes *shapes);

#endif
