/* node_history.c - cms node history and cms node watch: what happened to nodes, and what happens now. */
#include "cli/listing.h"
#include "cli/node.h"
#include "cli/show.h"
#include "cli/show_state.h"
#include "common/nodeset.h"
#include "common/text.h"

static const struct option options[] = {
    { "nodes", required_argument, NULL, 'w' },
    { "since", required_argument, NULL, OPTION_AFTER_LISTING },
    { "until", required_argument, NULL, OPTION_AFTER_LISTING + 1 },
    { "limit", required_argument, NULL, 'n' },
    { 0 },
};

static const struct command_syntax history_syntax = {
    .help = "Usage: cms node history [OPTION]... [NODESET]...\n"
            "Show the changes of state and the notes of nodes, oldest first.\n\n"
            "  -w, --nodes NODESET  the same as a NODESET\n"
            "      --since TIME     from 2026-12-24, 13:05, today or an age: 2h\n"
            "      --until TIME     and before this\n"
            "  -n, --limit N        only the newest N\n" LISTING_HELP "\n"
            "Example:\n"
            "  cms node history nid00017 --since 30d\n",
    .options = options,
    .more_options = listing_options,
};

static const struct command_syntax watch_syntax = {
    .help = "Usage: cms node watch [OPTION]... [NODESET]...\n"
            "Show each change of state as it happens, until interrupted.\n\n" LISTING_HELP "\n"
            "Example:\n"
            "  cms node watch 'gpu[1-64]' --json | jq -r 'select(.state == \"down\").name'\n",
    .more_options = listing_options,
};

static void add_transition(struct buffer *out, struct cms_row *row)
{
    struct span state = span_of(cms_row_text(row, "state")),
                previous = span_of(cms_row_text(row, "previous"));

    if (previous.len && !span_equal(previous, state)) {
        text_add_printable(out, previous);
        buffer_add_text(out, " -> ");
    }
    text_add_printable(out, state.len ? state : span_of("-"));
}

static void add_part(struct buffer *out, size_t start, const char *prefix, struct span text)
{
    if (!text.len)
        return;
    buffer_printf(out, "%s%s", buffer_len(out) > start ? "; " : "", prefix);
    text_add_printable(out, text);
}

static void add_what(struct buffer *out, struct cms_row *row)
{
    struct span kind = span_of(cms_row_text(row, "kind")), opinion = span_of(cms_row_text(row, "opinion"));
    size_t start = buffer_len(out);

    if (span_is(kind, "clear"))
        add_part(out, start, "cleared the opinion of ", span_of(cms_row_text(row, "source")));
    else if (span_is(kind, "set") && !cms_row_text(row, "state"))
        add_part(out, start, "reported later: ", opinion);
    else if (span_is(kind, "set") && !span_equal(opinion, span_of(cms_row_text(row, "state"))))
        add_part(out, start, "overridden: ", opinion);
    else if (!span_is(kind, "set") && !span_is(kind, "note"))
        add_part(out, start, "", kind);
    add_part(out, start, "note: ", span_of(cms_row_text(row, "note")));
    add_part(out, start, "", span_of(cms_row_text(row, "reason")));
    add_part(out, start, "evidence: ", span_of(cms_row_text(row, "evidence")));
}

/* Neighbouring rows that differ only in their node share a line. */
struct history {
    struct listing listing; /* first, so that a handler can cast */
    struct nodeset *nodes;
    struct line {
        int64_t time;
        const char *colour;
        struct buffer transition, author, what;
    } held, next;
};

static void read_line(struct line *line, struct cms_row *row)
{
    buffer_clear(&line->transition);
    buffer_clear(&line->author);
    buffer_clear(&line->what);
    line->time = cms_row_time(row, "time");
    line->colour = show_state_colour(cms_row_text(row, "state"));
    add_transition(&line->transition, row);
    show_add_author(&line->author, row);
    add_what(&line->what, row);
}

static bool is_same(const struct line *a, const struct line *b)
{
    return a->time == b->time && span_equal(buffer_span(&a->transition), buffer_span(&b->transition)) &&
           span_equal(buffer_span(&a->author), buffer_span(&b->author)) &&
           span_equal(buffer_span(&a->what), buffer_span(&b->what));
}

static void show_held(struct listing *listing, struct output *output)
{
    struct history *history = (struct history *)listing;
    struct table *table = &listing->table;
    struct buffer folded = { 0 };

    if (!history->nodes)
        return;
    nodeset_fold(history->nodes, &folded);
    table_add_time(table, history->held.time);
    show_add_short_nodes(table_begin_cell(table, COLOUR_CYAN), buffer_span(&folded), true);
    table_add(table, history->held.colour, buffer_text(&history->held.transition));
    table_add(table, COLOUR_NONE, buffer_text(&history->held.author));
    buffer_add_span(table_begin_cell(table, COLOUR_NONE), buffer_span(&history->held.what));
    table_end_row(table, output);
    buffer_release(&folded);
    nodeset_destroy(history->nodes);
    history->nodes = NULL;
}

static void take_row(struct listing *listing, struct cms_row *row, struct output *output)
{
    struct history *history = (struct history *)listing;

    read_line(&history->next, row);
    if (!history->nodes || !is_same(&history->held, &history->next)) {
        show_held(listing, output);
        read_line(&history->held, row);
        history->nodes = nodeset_create();
    }
    output->text.failed |=
        !history->nodes || nodeset_add_name(history->nodes, span_of(cms_row_text(row, "name"))) < 0;
}

static void show_at_once(struct listing *listing, struct cms_row *row, struct output *output)
{
    take_row(listing, row, output);
    show_held(listing, output);
    table_finish(&listing->table, output);
}

static void release_line(struct line *line)
{
    buffer_release(&line->transition);
    buffer_release(&line->author);
    buffer_release(&line->what);
}

static int run(int argc, char **argv, const struct command_syntax *syntax, const struct listing_form *form)
{
    struct history history = { .listing.no_pager = syntax == &watch_syntax };

    for (int code; (code = command_next_option(argc, argv, syntax)) != -1;)
        listing_take_option(&history.listing, syntax, code);
    for (int i = optind; i < argc; i++)
        listing_add(&history.listing, "nodes", argv[i]);
    int status = listing_run(&history.listing, form);
    release_line(&history.held);
    release_line(&history.next);
    return status;
}

int command_node_history(int argc, char **argv)
{
    static const struct listing_form form = {
        .ask = cms_node_history, .header = "TIME NODES STATE BY WHAT", .row = take_row, .end = show_held
    };

    return run(argc, argv, &history_syntax, &form);
}

static struct cms_stream *watch_from_now(struct cms *cms, const struct cms_query *query,
                                         struct cms_error *err)
{
    return cms_watch(cms, query, NULL, err);
}

int command_node_watch(int argc, char **argv)
{
    static const struct listing_form form = { .ask = watch_from_now,
                                              .row = show_at_once,
                                              .is_endless = true };

    return run(argc, argv, &watch_syntax, &form);
}
