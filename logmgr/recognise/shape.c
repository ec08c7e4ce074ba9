#include "logmgr/recognise/shape.h"

#include "common/take.h"

static struct span take_word(struct span *rest, char stop)
{
    size_t len = 0;

    while (len < rest->len && rest->data[len] != ' ' && rest->data[len] != stop)
        len++;
    return take_bytes(rest, len);
}

static struct span take_up_to(struct span *rest, const char *shape)
{
    size_t len = strcspn(shape, "{");
    const char *end = len && rest->len ? memmem(rest->data, rest->len, shape, len) : NULL;

    return take_bytes(rest, end ? (size_t)(end - rest->data) : rest->len);
}

/* Returns the shape after the braces. */
static const char *take_value(struct span *rest, const char *shape, struct shape_values *found)
{
    struct span key = span_make(shape + 1, strcspn(shape + 1, "*}"));
    const char *next = strchr(shape, '}') + 1;
    struct span value = next[-2] == '*' ? take_up_to(rest, next) : take_word(rest, *next);

    if (key.len && found->count < SHAPE_VALUES_MAX) {
        found->keys[found->count] = key;
        found->values[found->count++] = value;
    }
    return next;
}

bool shape_take(struct span *rest, const char *shape, struct shape_values *found)
{
    struct span at = *rest;

    found->count = 0;
    while (*shape) {
        if (*shape == '{') {
            shape = take_value(&at, shape, found);
        } else if (!take_char(&at, *shape++)) {
            found->count = 0;
            return false;
        }
    }
    *rest = at;
    return true;
}

size_t shape_find(struct span text, const char *shape, struct shape_values *found, struct span *before,
                  struct span *after)
{
    struct shape_values later;
    size_t count = 0;

    found->count = 0;
    for (struct span rest = text; take_until(&rest, ' '), rest.len; take_char(&rest, ' ')) {
        struct span at = rest;
        if (shape_take(&at, shape, count ? &later : found) && !count++) {
            *before = take_between(text, rest);
            *after = at;
        }
    }
    return count;
}

struct span shape_value(const struct shape_values *found, const char *key)
{
    for (size_t i = 0; i < found->count; i++)
        if (span_is(found->keys[i], key))
            return found->values[i];
    return span_of(NULL);
}
