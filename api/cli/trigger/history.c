/* history.c - cms trigger history: the records of the source "trigger", as a table. */
#include "cli/inventory_fetch.h"
#include "cli/listing.h"
#include "cli/show.h"
#include "cli/show_state.h"
#include "cli/trigger/trigger.h"
#include "common/filter.h"
#include "common/nodeset.h"
#include "common/take.h"
#include "common/text.h"
#include "common/warnings.h"

#include <errno.h>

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
    struct buffer sets;     /* those of -w, each with a NUL */
    struct inventory *inventory;
    struct filter *wanted; /* NULL without -w */
    struct filter_scratch *scratch;
    int64_t matches;
    int64_t first, end; /* of the matches to show */
};

static bool wants_any(const struct history *history, const struct nodeset *names)
{
    for (size_t i = 0; i < nodeset_count(names); i++)
        if (filter_match_part(history->wanted, PART_HOST, nodeset_name(names, i), history->scratch))
            return true;
    return false;
}

static bool is_wanted(const struct history *history, struct cms_row *record)
{
    const char *nodes = nodes_of(record);

    if (!nodes || filter_match_part(history->wanted, PART_HOST, span_of(nodes), history->scratch))
        return nodes != NULL;
    struct nodeset *about = nodeset_create();
    bool is_among = about && inventory_expand(history->inventory, nodes, about, about, NULL) == 0 &&
                    wants_any(history, about);
    nodeset_destroy(about);
    return is_among;
}

static int make_filter(struct history *history, struct cms *cms, struct cms_error *err)
{
    if (!(history->inventory = inventory_fetch(cms, err))) {
        cms_error_set(err, 0, WARNING_STALE_STATE "aliases and places are not known: %s", err->text);
        session_warn(err->text);
        history->inventory = inventory_create();
    }
    if (history->sets.failed || !history->inventory || !(history->wanted = filter_create(0, NULL)) ||
        !(history->scratch = filter_scratch_create()))
        return cms_error_set(err, ENOMEM, "out of memory");
    filter_use_inventory(history->wanted, history->inventory);
    for (struct span rest = buffer_span(&history->sets); rest.len; take_char(&rest, '\0'))
        if (filter_add(history->wanted, "nodes", take_until(&rest, '\0'), err) < 0)
            return -1;
    return filter_finish(history->wanted, err);
}

static void count_match(struct cms_row *record, struct output *output, void *context)
{
    struct history *history = context;

    (void)output;
    history->matches += is_wanted(history, record);
}

/* With a limit, a first search finds where the newest matches begin. */
static int prepare_selection(struct history *history, int64_t limit)
{
    const struct row_handler counter = { .row = count_match, .context = history };
    struct cms *cms = session_open();
    struct output output;
    struct cms_error err;

    if (!cms)
        return EXIT_TROUBLE;
    int status = make_filter(history, cms, &err) < 0 ? command_fail("%s", err.text) : EXIT_DONE;
    if (status == EXIT_DONE && limit >= 0) {
        output_open(&output, OUTPUT_DATA);
        status = session_show(cms_search(cms, history->listing.query, &err), &err, &output, &counter);
        history->first = history->matches - limit;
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

static void release(struct history *history)
{
    if (history->scratch)
        filter_scratch_destroy(history->scratch);
    filter_destroy(history->wanted);
    inventory_destroy(history->inventory);
    buffer_release(&history->sets);
}

int command_trigger_history(int argc, char **argv)
{
    static const struct listing_form form = {
        .ask = cms_search, .header = "TIME RULE NODES EVENT WHAT", .row = show_event, .selects = selects
    };
    struct history history = { .end = INT64_MAX };
    struct listing *listing = &history.listing;
    struct buffer field = { 0 };
    const char *limit_text = NULL;
    int64_t limit = -1;

    for (int code; (code = command_next_option(argc, argv, &syntax)) != -1;) {
        if (code == 'w') {
            buffer_add(&history.sets, optarg, strlen(optarg) + 1);
        } else if (code == 'n') {
            limit = command_number("-n", 0, INT64_MAX);
            limit_text = optarg;
        } else {
            listing_take_option(listing, &syntax, code);
        }
    }
    if (optind + 1 < argc)
        exit(command_misuse("unexpected '%s'", argv[optind + 1]));
    listing_add(listing, "source", "trigger");
    if (optind < argc) {
        buffer_printf(&field, "trigger=%s", argv[optind]);
        listing_add(listing, "field", buffer_text(&field));
    }
    buffer_release(&field);
    if (!buffer_len(&history.sets) && limit_text)
        listing_add(listing, "limit", limit_text);
    if (buffer_len(&history.sets) && prepare_selection(&history, limit) == EXIT_TROUBLE)
        exit(EXIT_TROUBLE);
    int status = listing_run(listing, &form);
    release(&history);
    return status;
}
