/* pattern.h - grouping messages that one statement printed, such as "Connection to <*> was lost".
 * Two steps: each message is reduced to a shape, by itself and quickly; then the distinct shapes are
 * clustered into patterns. The result depends on the set of shapes alone, not on their order. */
#ifndef COMMON_PATTERN_H
#define COMMON_PATTERN_H

#include "common/buffer.h"

/* Appends the message's shape: its text, with what is plainly variable masked. */
void pattern_add_shape(struct buffer *out, struct span message);

/* Threads: one at a time; pattern_set_text() may run side by side. */
struct pattern_set;

struct pattern_set *pattern_set_create(void);
void pattern_set_destroy(struct pattern_set *set);

/* Copies a shape that the set does not hold yet. Shapes are numbered from 0 as added. -1 without memory. */
int pattern_set_add(struct pattern_set *set, struct span shape);
/* Clusters all shapes added so far. -1 without memory. */
int pattern_set_cluster(struct pattern_set *set);
/* A shape's pattern, as of the last clustering. Shapes of one pattern have equal text, and no others do.
 * A shape added since is its own pattern. The text lasts until the set next changes. */
struct span pattern_set_text(const struct pattern_set *set, size_t shape_number);

#endif
