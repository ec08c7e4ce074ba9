#include "common/node_state.h"

#include "common/text.h"

#include <errno.h>

static const char *const names[NODE_STATES] = { "unknown", "up", "suspect", "drain", "down", "maint" };

const char *node_state_name(enum node_state state)
{
    return names[state];
}

int node_state_parse(struct span word, struct cms_error *err)
{
    for (int state = 0; state < NODE_STATES; state++)
        if (span_equal_any_case(span_of(names[state]), word))
            return state;
    word = text_cut(word, 60);
    return cms_error_set(err, EINVAL, "unknown node state '%.*s': choose up, suspect, drain, down or maint",
                         (int)word.len, word.len ? word.data : "");
}
