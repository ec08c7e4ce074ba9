/* list.c - cms trigger list: a line for each rule in force. */
#include "cli/listing.h"
#include "cli/show.h"
#include "cli/show_state.h"
#include "cli/trigger/trigger.h"
#include "common/text.h"
#include "common/units.h"

static const struct command_syntax syntax = {
    .help = "Usage: cms trigger list [OPTION]...\n"
            "List the rules in force: how often each has fired, how many of its actions failed,\n"
            "how many firings a cap stopped, and its mutes.\n\n" LISTING_HELP "\n"
            "Example:\n"
            "  cms trigger list --json | jq -r 'select(.failed > 0).name'\n",
    .more_options = listing_options,
};

static void add_count(struct table *table, struct cms_row *rule, const char *key, const char *colour)
{
    int64_t count = cms_row_number(rule, key);

    units_add_count(table_begin_cell(table, count ? colour : COLOUR_NONE), (uint64_t)count);
}

static void add_actions(struct buffer *out, struct cms_row *rule)
{
    const char *action;
    size_t i = 0;

    for (; (action = cms_row_item_text(rule, "actions", i)); i++) {
        buffer_add_text(out, i ? "," : "");
        text_add_printable(out, span_of(action));
    }
    buffer_add_text(out, i ? "" : "-");
}

static struct buffer *begin_note(struct buffer *out, size_t start)
{
    buffer_add_text(out, buffer_len(out) > start ? "; " : "");
    return out;
}

static void add_notes(struct buffer *out, struct cms_row *rule)
{
    static const struct {
        const char *key, *label;
    } counts[] = { { "running", "running" },
                   { "waiting", "waiting" },
                   { "untrusted", "ignored as untrusted" } };
    size_t start = buffer_len(out);
    struct cms_row *mute;

    if (span_is(span_of(cms_row_text(rule, "enabled")), "false"))
        buffer_add_text(out, "DISABLED");
    for (size_t i = 0; (mute = cms_row_item(rule, "mutes", i)); i++) {
        buffer_add_text(begin_note(out, start), "MUTED");
        show_add_value(out, " for ", mute, "nodes");
        buffer_add_text(out, " until ");
        show_add_time(out, cms_row_time(mute, "until"));
        show_add_value(out, " by ", mute, "by");
    }
    for (size_t i = 0; i < ARRAY_SIZE(counts); i++) {
        if (cms_row_number(rule, counts[i].key)) {
            units_add_count(begin_note(out, start), (uint64_t)cms_row_number(rule, counts[i].key));
            buffer_printf(out, " %s", counts[i].label);
        }
    }
    show_add_value(out, buffer_len(out) > start ? "; " : "", rule, "description");
    buffer_add_text(out, buffer_len(out) > start ? "" : "-");
}

static void show_rule(struct listing *listing, struct cms_row *rule, struct output *output)
{
    struct table *table = &listing->table;

    table_add(table, COLOUR_BOLD, cms_row_text(rule, "name"));
    add_count(table, rule, "fired", COLOUR_NONE);
    add_count(table, rule, "failed", COLOUR_RED);
    add_count(table, rule, "capped", COLOUR_YELLOW);
    table_add_time(table, cms_row_time(rule, "last_fired"));
    add_actions(table_begin_cell(table, COLOUR_NONE), rule);
    add_notes(table_begin_cell(table, COLOUR_NONE), rule);
    table_end_row(table, output);
}

static struct cms_stream *ask(struct cms *cms, const struct cms_query *query, struct cms_error *err)
{
    (void)query;
    return cms_triggers(cms, err);
}

int command_trigger_list(int argc, char **argv)
{
    static const struct listing_form form = { .ask = ask,
                                              .header = "RULE FIRED FAILED CAPPED LAST ACTIONS NOTES",
                                              .row = show_rule };
    struct listing listing = { .table.right_aligned = 1 << 1 | 1 << 2 | 1 << 3 };

    for (int code; (code = command_next_option(argc, argv, &syntax)) != -1;)
        listing_take_option(&listing, &syntax, code);
    if (optind < argc)
        return command_misuse("unexpected '%s'", argv[optind]);
    int status = listing_run(&listing, &form);
    if (status == EXIT_NOTHING && !listing.json)
        command_warn("there are no rules; triggerd.rules in cms.conf names their files");
    return status;
}
