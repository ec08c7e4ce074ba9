/* shape.h - reading a line by its wording: "Killing JobId={job} on failed node {node}".
 * {key} is a word, perhaps empty, that ends at a space or at the shape's next character. {key*} is any text
 * up to the next words of the shape, or to the end. The key may be empty. Nothing is tried twice. */
#ifndef LOGMGR_RECOGNISE_SHAPE_H
#define LOGMGR_RECOGNISE_SHAPE_H

#include "common/span.h"

enum {
    SHAPE_VALUES_MAX = 12
};

struct shape_values {
    struct span keys[SHAPE_VALUES_MAX], values[SHAPE_VALUES_MAX];
    size_t count;
};

/* Takes the shape off the front of *rest, or leaves that as it was. */
bool shape_take(struct span *rest, const char *shape, struct shape_values *found);

/* Looks for a shape that starts with a space and has no {key*}, and returns how often it occurs. *found,
 * *before and *after are those of the first. Between two pieces of a user's text, only a single one can be
 * believed. */
size_t shape_find(struct span text, const char *shape, struct shape_values *found, struct span *before,
                  struct span *after);

/* Empty if there is none. */
struct span shape_value(const struct shape_values *found, const char *key);

#endif
