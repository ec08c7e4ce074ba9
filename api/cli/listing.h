/* listing.h - what the commands that list state have in common: options that are parameters of a query, and
 * an answer that is shown as JSON or as text. A bad option, or no memory, ends the process. */
#ifndef CLI_LISTING_H
#define CLI_LISTING_H

#include "cli/command.h"
#include "cli/session.h"
#include "cli/table.h"

/* A command's own codes start here. */
enum {
    OPTION_AFTER_LISTING = OPTION_FIRST + 8
};

extern const struct option listing_options[];

#define LISTING_HELP                                                                                         \
    "      --json           an object a line\n"                                                              \
    "      --no-pager       no $PAGER on a terminal\n"                                                       \
    "      --timeout AGE    give up on a daemon that is silent for this long\n"

struct listing {
    struct cms_query *query;
    bool json, no_pager;
    struct table table;
    size_t shown; /* rows before the current one */
};

/* Takes the option that command_next_option() just returned. One of the command's own becomes the parameter
 * of its name. */
void listing_take_option(struct listing *listing, const struct command_syntax *syntax, int code);
void listing_add(struct listing *listing, const char *key, const char *value);

void listing_open_output(const struct listing *listing, struct output *output);

struct listing_form {
    struct cms_stream *(*ask)(struct cms *cms, const struct cms_query *query, struct cms_error *err);
    const char *header; /* of the table, if the rows make one */
    void (*row)(struct listing *listing, struct cms_row *row, struct output *output);
    void (*end)(struct listing *listing, struct output *output);   /* may be NULL */
    bool (*selects)(struct listing *listing, struct cms_row *row); /* may be NULL, for all rows */
    bool reads_json;                                               /* row is called under --json too */
    bool is_endless;                                               /* as in struct row_handler */
};

/* Asks, shows the answer, frees what the listing holds, and returns the exit status. */
int listing_run(struct listing *listing, const struct listing_form *form);

#endif
