/* history.c - cms trigger history: the records of the source "trigger", as a table. */
#include "cli/filter_options.h"
#include "cli/listing.h"
#include "cli/show.h"
#include "cli/show_state.h"
#include "cli/trigger/trigger.h"
#include "common/host_name.h"
#include "common/nodeset.h"
#include "common/take.h"
#include "common/text.h"

#define TYPE_PREFIX "trigger."

static const struct option options[] = {
    { "nodes", required_argument, NULL, 'w' },
    { "since", required_argument, NULL, OPTION_AFTER_LISTING },
    { "until", required_argument, NULL, OPTION_AFTER_LISTING + 1 },
    { "type", required_argument, NULL, OPTION_AFTER_LISTING + 2 },
    { "limit", required_argument, NULL, 'n' },
    { 0 },
};

static const struct command_syntax syntax = {
    .help = "Usage: cms trigger history [OPTION]... [NAME]\n"
            "Show the firings of all rules or of one, what came of each action, and caps and mutes.\n\n"
            "  -w, --nodes NODESET  only those about these nodes\n"
            "      --since TIME     from 2026-12-24, 13:05, today or an age: 2h\n"
            "      --until TIME     and before this\n"
            "      --type T         only trigger.fired, trigger.action or another type\n"
            "  -n, --limit N        only the newest N\n" LISTING_HELP "\n"
            "Example:\n"
            "  cms trigger history gpu-lost --since yesterday\n",
    .options = options,
    .more_options = listing_options,
};

/* Without the rule's name, which has a column. */
static void add_message(struct buffer *out, struct cms_row *record)
{
    const char *rule = cms_row_text(record, "fields.trigger");
    struct span message = span_of(cms_row_text(record, "message")), rest = message;

    text_add_printable(out, rule && take_text(&rest, rule) && take_text(&rest, ": ") ? rest : message);
}

/* Unless the message has said it. */
static void add_detail(struct buffer *out, struct cms_row *record, const char *prefix, const char *key)
{
    const char *value = cms_row_text(record, key), *message = cms_row_text(record, "message");

    if (value && *value && !(message && strstr(message, value)))
        show_add_value(out, prefix, record, key);
}

/* The host of a mute or a reload is only where the daemon runs. */
static const char *nodes_of(struct cms_row *record)
{
    const char *nodes = cms_row_text(record, "fields.nodes");
    bool is_about_host = cms_row_text(record, "fields.firing") || cms_row_text(record, "fields.evidence");

    return !nodes && is_about_host ? cms_row_text(record, "host") : nodes;
}

static void show_event(struct listing *listing, struct cms_row *record, struct output *output)
{
    struct table *table = &listing->table;
    const char *type = cms_row_text(record, "type"), *result = cms_row_text(record, "fields.result");

    table_add_time(table, cms_row_time(record, "time"));
    table_add(table, COLOUR_BOLD, cms_row_text(record, "fields.trigger"));
    show_add_short_nodes(table_begin_cell(table, COLOUR_CYAN), span_of(nodes_of(record)), true);
    table_add(table, result && strcmp(result, "ok") != 0 ? COLOUR_RED : COLOUR_NONE,
              span_starts_with(span_of(type), TYPE_PREFIX) ? type + strlen(TYPE_PREFIX) : type);
    struct buffer *what = table_begin_cell(table, COLOUR_NONE);
    add_message(what, record);
    add_detail(what, record, "; evidence: ", "fields.evidence");
    add_detail(what, record, "; output: ", "fields.output");
    table_end_row(table, output);
}

/* A search goes by a record's host, and a firing may be about many nodes. So -w, and -n with it, apply here.
 */
struct history {
    struct listing listing; /* first, since rows are given that */
    struct nodeset *wanted; /* NULL without -w */
    int64_t limit, matches; /* limit is -1 without -n */
    int64_t first, end;     /* of the matches to show */
};

static void want_nodes(struct history *history, const char *expression)
{
    struct cms_error err = { "out of memory" };

    if (!*expression)
        exit(command_misuse("the node set of -w is empty"));
    if ((!history->wanted && !(history->wanted = nodeset_create())) ||
        nodeset_add(history->wanted, expression, &err) < 0)
        exit(command_fail("%s", err.text));
}

static bool is_wanted(const struct history *history, struct cms_row *record)
{
    struct nodeset *about = nodeset_create();
    const char *nodes = nodes_of(record);
    bool is_among = nodes && nodeset_contains(history->wanted, span_of(nodes));

    if (about && nodes)
        nodeset_add(about, nodes, NULL);
    for (size_t i = 0; about && !is_among && i < nodeset_count(about); i++)
        is_among = nodeset_contains(history->wanted, nodeset_name(about, i)) ||
                   nodeset_contains(history->wanted, host_short_name(nodeset_name(about, i)));
    nodeset_destroy(about);
    return is_among;
}

static void take_names(struct cms_row *row, struct output *output, void *history)
{
    const char *names = cms_row_text(row, "nodes");

    (void)output;
    if (names && *names)
        want_nodes(history, names);
}

static void count_match(struct cms_row *record, struct output *output, void *context)
{
    struct history *history = context;

    (void)output;
    history->matches += is_wanted(history, record);
}

/* Adds the names that the wanted aliases and places stand for, and finds where the newest matches begin. */
static int prepare_selection(struct history *history, struct cms_query *names)
{
    struct cms *cms = session_open();
    struct output output;
    struct cms_error err;

    if (!cms)
        return EXIT_TROUBLE;
    filter_options_add(names, "nodeset", "1");
    output_open(&output, OUTPUT_DATA);
    int status = session_show(cms_nodes(cms, names, &err), &err, &output,
                              &(struct row_handler){ .row = take_names, .context = history });
    if (status != EXIT_TROUBLE && history->limit >= 0) {
        output_open(&output, OUTPUT_DATA);
        status = session_show(cms_search(cms, history->listing.query, &err), &err, &output,
                              &(struct row_handler){ .row = count_match, .context = history });
        history->first = history->matches - history->limit;
        history->end = history->matches;
        history->matches = 0;
    }
    cms_close(cms);
    return status;
}

static bool selects(struct listing *listing, struct cms_row *record)
{
    struct history *history = (struct history *)listing;

    if (!history->wanted)
        return true;
    if (!is_wanted(history, record))
        return false;
    history->matches++;
    return history->matches > history->first && history->matches <= history->end;
}

int command_trigger_history(int argc, char **argv)
{
    static const struct listing_form form = {
        .ask = cms_search, .header = "TIME RULE NODES EVENT WHAT", .row = show_event, .selects = selects
    };
    struct history history = { .limit = -1, .end = INT64_MAX };
    struct listing *listing = &history.listing;
    struct cms_query *names = filter_options_create();
    struct buffer field = { 0 };
    const char *limit = NULL;

    for (int code; (code = command_next_option(argc, argv, &syntax)) != -1;) {
        if (code == 'w') {
            want_nodes(&history, optarg);
            filter_options_add(names, "nodes", optarg);
        } else if (code == 'n') {
            history.limit = command_number("-n", 0, INT64_MAX);
            limit = optarg;
        } else {
            listing_take_option(listing, &syntax, code);
        }
    }
    if (optind + 1 < argc)
        exit(command_misuse("unexpected '%s'", argv[optind + 1]));
    listing_add(listing, "source", "trigger");
    if (limit && !history.wanted)
        listing_add(listing, "limit", limit);
    if (optind < argc) {
        buffer_printf(&field, "trigger=%s", argv[optind]);
        listing_add(listing, "field", buffer_text(&field));
    }
    buffer_release(&field);
    if (history.wanted && prepare_selection(&history, names) == EXIT_TROUBLE)
        exit(EXIT_TROUBLE);
    int status = listing_run(listing, &form);
    cms_query_destroy(names);
    nodeset_destroy(history.wanted);
    return status;
}
