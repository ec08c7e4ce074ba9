/* groups.h - the answer to --by, as an aligned table or as pattern lines, in bounded memory. */
#ifndef CLI_GROUPS_H
#define CLI_GROUPS_H

#include "cli/table.h"

#include <cms/stream.h>

enum {
    GROUP_KEYS_MAX = 16
};

/* A zeroed struct has no keys. */
struct groups {
    struct buffer names; /* the keys, with a NUL after each */
    size_t key_count;
    bool by_pattern;

    struct table table;
    bool started;
};

/* Adds the keys of one --by. Too many end the process. */
void groups_add_keys(struct groups *groups, const char *keys);
void groups_release(struct groups *groups);

/* The row handlers of session.h, whose context is the groups. */
void groups_show_row(struct cms_row *row, struct output *output, void *context);
void groups_show_rest(struct output *output, void *context);

#endif
