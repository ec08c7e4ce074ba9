/* fold-nodes.c - for each node set on standard input, a line with its size and its folded form. */
#include "common/nodeset.h"

#include <stdio.h>

static int fold(const char *expression, struct buffer *out)
{
    struct nodeset *set = nodeset_create();
    struct cms_error err;

    if (!set)
        return -1;
    if (nodeset_add(set, expression, &err) < 0) {
        buffer_add_text(out, "error");
    } else {
        buffer_printf(out, "%zu ", nodeset_count(set));
        nodeset_fold(set, out);
    }
    nodeset_destroy(set);
    return out->failed ? -1 : 0;
}

int main(void)
{
    struct buffer out = { 0 };
    char *line = NULL;
    size_t capacity = 0;
    int status = 0;

    while (status == 0 && getline(&line, &capacity, stdin) > 0) {
        buffer_clear(&out);
        status = fold(line, &out);
        puts(buffer_text(&out));
    }
    buffer_release(&out);
    free(line);
    return status < 0;
}
