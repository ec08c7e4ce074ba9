/* reservations.c - cms reservations: a line for each. */
#include "cli/listing.h"
#include "cli/show.h"
#include "cli/show_state.h"

static const struct option options[] = {
    { "nodes", required_argument, NULL, 'w' },
    { "since", required_argument, NULL, OPTION_AFTER_LISTING },
    { "until", required_argument, NULL, OPTION_AFTER_LISTING + 1 },
    { 0 },
};

static const struct command_syntax syntax = {
    .help = "Usage: cms reservations [OPTION]...\n"
            "List the schedulers' reservations, past and present.\n\n"
            "  -w, --nodes NODESET  only those with any of these nodes\n"
            "      --since TIME     only those that lasted until this time or later\n"
            "      --until TIME     only those that began before this\n" LISTING_HELP "\n"
            "Example:\n"
            "  cms reservations -w c4-2 --since today\n",
    .options = options,
    .more_options = listing_options,
};

static void show_reservation(struct listing *listing, struct cms_row *row, struct output *output)
{
    struct table *table = &listing->table;

    table_add(table, COLOUR_BOLD, cms_row_text(row, "name"));
    table_add(table, COLOUR_NONE, cms_row_text(row, "scheduler"));
    show_state_cell(table, row, "state");
    table_add_time(table, cms_row_time(row, "start"));
    table_add_time(table, cms_row_time(row, "end"));
    table_add(table, COLOUR_NONE, cms_row_text(row, "users"));
    show_add_short_nodes(table_begin_cell(table, COLOUR_CYAN), span_of(cms_row_text(row, "nodes")), true);
    table_end_row(table, output);
}

int command_reservations(int argc, char **argv)
{
    static const struct listing_form form = { .ask = cms_reservations,
                                              .header = "NAME SCHEDULER STATE START END USERS NODES",
                                              .row = show_reservation };
    struct listing listing = { 0 };

    for (int code; (code = command_next_option(argc, argv, &syntax)) != -1;)
        listing_take_option(&listing, &syntax, code);
    if (optind < argc)
        exit(command_misuse("unexpected '%s'", argv[optind]));
    return listing_run(&listing, &form);
}
