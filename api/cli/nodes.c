/* nodes.c - cms nodes: what is down, why and since when, and which nodes have gone quiet. */
#include "cli/listing.h"
#include "cli/node_summary.h"
#include "cli/show.h"
#include "cli/show_state.h"
#include "common/nodeset.h"

enum {
    LAST_LINE_MAX = 120
};

enum {
    OPTION_STATE = OPTION_AFTER_LISTING,
    OPTION_TYPE,
    OPTION_AT,
    OPTION_SILENT,
    OPTION_NODESET,
    OPTION_COUNT,
    OPTION_ALL
};

static const struct option options[] = {
    { "nodes", required_argument, NULL, 'w' },
    { "state", required_argument, NULL, OPTION_STATE },
    { "type", required_argument, NULL, OPTION_TYPE },
    { "at", required_argument, NULL, OPTION_AT },
    { "silent", required_argument, NULL, OPTION_SILENT },
    { "nodeset", no_argument, NULL, OPTION_NODESET },
    { "count", no_argument, NULL, OPTION_COUNT },
    { "all", no_argument, NULL, OPTION_ALL },
    { 0 },
};

static const struct command_syntax syntax = {
    .help = "Usage: cms nodes [OPTION]... [NODESET]...\n"
            "Show the nodes by state and reason, the worst first.\n\n"
            "  -w, --nodes NODESET  only these nodes, cabinets, chassis or slots\n"
            "      --state S[,S]    only in these states: maint down drain suspect up unknown\n"
            "      --type T         only of this type, such as compute\n"
            "      --at TIME        as it was then\n"
            "      --silent AGE     instead, the nodes not heard from for this long, with their last line\n"
            "      --all            every reason, even if that takes more than a screen\n"
            "      --nodeset        only their names, as one folded set\n"
            "      --count          only how many there are\n" LISTING_HELP "\n"
            "Examples:\n"
            "  cms nodes --at yesterday -w c4-2\n"
            "  clush -w \"$(cms nodes --state drain --nodeset)\" uptime\n"
            "  cms nodes --silent 10m --state up\n",
    .options = options,
    .once = "silent",
    .more_options = listing_options,
};

struct nodes {
    struct listing listing; /* first, so that a handler can cast */
    struct node_summary summary;
    struct buffer states; /* each followed by a NUL */
    bool silent, nodeset, count, has_type_or_time;
    bool none; /* the count is 0 */
    struct nodeset *quiet;
};

static void take_option(struct nodes *nodes, int code)
{
    nodes->has_type_or_time |= code == OPTION_TYPE || code == OPTION_AT;
    if (code == OPTION_STATE) {
        for (const char *c = optarg; c <= optarg + strlen(optarg); c++)
            buffer_add(&nodes->states, *c == ',' ? "" : c, 1);
    } else if (code == OPTION_SILENT) {
        command_duration("--silent");
        listing_add(&nodes->listing, "for", optarg);
        nodes->silent = true;
    } else if (code == OPTION_NODESET || code == OPTION_COUNT) {
        *(code == OPTION_COUNT ? &nodes->count : &nodes->nodeset) = true;
    } else if (code == OPTION_ALL) {
        nodes->summary.whole = true;
    } else {
        listing_take_option(&nodes->listing, &syntax, code);
    }
}

static void add_states(struct nodes *nodes)
{
    if (nodes->states.failed)
        exit(command_fail("out of memory"));
    for (size_t at = 0; at < buffer_len(&nodes->states); at += strlen(buffer_data(&nodes->states) + at) + 1)
        listing_add(&nodes->listing, nodes->silent ? "node_state" : "state",
                    buffer_data(&nodes->states) + at);
    buffer_release(&nodes->states);
}

static void take_group(struct listing *listing, struct cms_row *row, struct output *output)
{
    (void)output;
    node_summary_add(&((struct nodes *)listing)->summary, row);
}

static void show_summary(struct listing *listing, struct output *output)
{
    node_summary_finish(&((struct nodes *)listing)->summary, output);
}

static void show_total(struct listing *listing, struct cms_row *row, struct output *output)
{
    struct nodes *nodes = (struct nodes *)listing;

    nodes->none = cms_row_number(row, "count") == 0;
    if (listing->json)
        session_show_json(row, output, NULL);
    else if (show_value(output, "", row, nodes->count ? "count" : "nodes"))
        output_end_line(output);
}

static void show_silent(struct listing *listing, struct cms_row *row, struct output *output)
{
    struct table *table = &listing->table;
    int64_t last = cms_row_time(row, "last.time");

    show_add_host(table_begin_cell(table, COLOUR_CYAN), row, "name");
    show_state_cell(table, row, "state");
    if (last) {
        show_add_time_and_age(table_begin_cell(table, COLOUR_NONE), last);
        table_add(table, COLOUR_NONE, cms_row_text(row, "last.program"));
        show_add_cut(table_begin_cell(table, COLOUR_NONE), span_of(cms_row_text(row, "last.message")),
                     LAST_LINE_MAX);
    } else {
        table_add(table, COLOUR_NONE, "never");
    }
    table_end_row(table, output);
}

static void take_silent(struct listing *listing, struct cms_row *row, struct output *output)
{
    output->text.failed |=
        nodeset_add_name(((struct nodes *)listing)->quiet, span_of(cms_row_text(row, "name"))) < 0;
}

static void show_silent_set(struct listing *listing, struct output *output)
{
    struct buffer folded = { 0 };

    nodeset_fold(((struct nodes *)listing)->quiet, &folded);
    output->text.failed |= folded.failed;
    output_add(output, COLOUR_NONE, buffer_span(&folded));
    output_end_line(output);
    buffer_release(&folded);
}

static int run_silent(struct nodes *nodes)
{
    static const struct listing_form lines = { .ask = cms_nodes_silent,
                                               .header = "NODE STATE HEARD PROGRAM MESSAGE",
                                               .row = show_silent };
    static const struct listing_form set = { .ask = cms_nodes_silent,
                                             .row = take_silent,
                                             .end = show_silent_set };

    nodes->quiet = nodeset_create();
    if (!nodes->quiet)
        exit(command_fail("out of memory"));
    int status = listing_run(&nodes->listing, nodes->nodeset ? &set : &lines);
    nodeset_destroy(nodes->quiet);
    return status;
}

static int run(struct nodes *nodes)
{
    static const struct listing_form summary = { .ask = cms_nodes, .row = take_group, .end = show_summary };
    static const struct listing_form total = { .ask = cms_nodes, .row = show_total, .reads_json = true };
    bool is_total = nodes->count || nodes->nodeset;

    if (is_total || !nodes->listing.json)
        listing_add(&nodes->listing, nodes->count ? "count" : nodes->nodeset ? "nodeset" : "summary", "1");
    int status = listing_run(&nodes->listing, is_total ? &total : &summary);
    return status == EXIT_DONE && nodes->none ? EXIT_NOTHING : status;
}

int command_nodes(int argc, char **argv)
{
    struct nodes nodes = { 0 };

    for (int code; (code = command_next_option(argc, argv, &syntax)) != -1;)
        take_option(&nodes, code);
    for (int i = optind; i < argc; i++)
        listing_add(&nodes.listing, "nodes", argv[i]);
    add_states(&nodes);
    if (nodes.count && nodes.nodeset)
        exit(command_misuse("--count and --nodeset exclude each other"));
    if (nodes.silent && (nodes.has_type_or_time || nodes.count))
        exit(command_misuse("--silent goes with none of --at, --type and --count"));
    if (nodes.silent && nodes.nodeset && nodes.listing.json)
        exit(command_misuse("with --silent, --nodeset and --json exclude each other"));
    nodes.listing.no_pager |= nodes.count || nodes.nodeset;
    return nodes.silent ? run_silent(&nodes) : run(&nodes);
}
