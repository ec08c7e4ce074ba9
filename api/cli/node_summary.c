#include "cli/node_summary.h"

#include "cli/command.h"
#include "cli/show.h"
#include "cli/show_state.h"
#include "common/nodeset.h"
#include "common/units.h"

#include <cms/state.h>

enum {
    LINES_MAX = 19, /* with the headings and the hint, they fit a screen of 24 */
    REASON_MAX = 100,
    COUNT_COLUMN = 1
};

struct group {
    enum cms_node_state state;
    int64_t count, since;
    size_t arrival;
    struct buffer nodes, reason, author;
};

/* The groups of one state. */
struct run {
    struct group *groups;
    size_t len, lines;
    int64_t nodes;
};

static enum cms_node_state state_of(struct cms_row *row)
{
    int state = CMS_NODE_STATES - 1;

    while (state > CMS_NODE_UNKNOWN &&
           !span_is(span_of(cms_row_text(row, "state")), cms_node_state_name(state)))
        state--;
    return state;
}

void node_summary_add(struct node_summary *summary, struct cms_row *row)
{
    struct group group = { .state = state_of(row),
                           .count = cms_row_number(row, "count"),
                           .since = cms_row_time(row, "since"),
                           .arrival = buffer_len(&summary->groups) };

    buffer_add_span(&group.nodes, span_of(cms_row_text(row, "nodes")));
    buffer_add_span(&group.reason, span_of(cms_row_text(row, "reason")));
    show_add_author(&group.author, row);
    buffer_add(&summary->groups, &group, sizeof(group));
    if (summary->groups.failed || group.nodes.failed || group.reason.failed || group.author.failed)
        exit(command_fail("out of memory"));
}

/* Within a state, the reason of the most nodes comes first, and then the latest. */
static int compare_groups(const void *first, const void *second)
{
    const struct group *a = first, *b = second;

    if (a->state != b->state)
        return a->state > b->state ? -1 : 1;
    if (a->count != b->count)
        return a->count > b->count ? -1 : 1;
    if (a->since != b->since)
        return a->since > b->since ? -1 : 1;
    return a->arrival < b->arrival ? -1 : 1;
}

/* Deals the lines out in turn. Why nodes are up matters little, so they get one unless they are alone. */
static void share_lines(struct run runs[CMS_NODE_STATES], size_t group_count, size_t lines)
{
    for (size_t before = 0; lines != before;) {
        before = lines;
        for (int state = CMS_NODE_STATES - 1; state >= 0 && lines > 0; state--) {
            struct run *run = &runs[state];
            bool content = state == CMS_NODE_UP && run->lines && run->len < group_count;
            if (run->lines < run->len && !content) {
                run->lines++;
                lines--;
            }
        }
    }
}

static void show_totals(const struct run runs[CMS_NODE_STATES], struct output *output)
{
    const char *separator = ": ";
    int64_t total = 0;

    for (int state = 0; state < CMS_NODE_STATES; state++)
        total += runs[state].nodes;
    show_add_amount(&output->text, total, "node");
    for (int state = CMS_NODE_STATES - 1; state >= 0; state--) {
        const char *name = cms_node_state_name(state);
        if (!runs[state].nodes)
            continue;
        buffer_add_text(&output->text, separator);
        units_add_count(&output->text, (uint64_t)runs[state].nodes);
        buffer_add_char(&output->text, ' ');
        output_add(output, show_state_colour(name), span_of(name));
        separator = ", ";
    }
    output_end_line(output);
    output_end_line(output);
}

static void add_line(struct table *table, struct group *group, size_t reason_max, struct output *output)
{
    const char *state = cms_node_state_name(group->state);

    table_add(table, show_state_colour(state), state);
    units_add_count(table_begin_cell(table, COLOUR_BOLD), (uint64_t)group->count);
    table_add_time(table, group->since);
    table_add(table, COLOUR_NONE, buffer_text(&group->author));
    show_add_short_nodes(table_begin_cell(table, COLOUR_CYAN), buffer_span(&group->nodes), false);
    show_add_cut(table_begin_cell(table, COLOUR_NONE), buffer_span(&group->reason), reason_max);
    table_end_row(table, output);
}

static void release_group(struct group *group)
{
    buffer_release(&group->nodes);
    buffer_release(&group->reason);
    buffer_release(&group->author);
}

static void add_line_of_rest(struct table *table, const struct run *run, struct output *output)
{
    struct group rest = { .state = run->groups->state };
    struct nodeset *nodes = nodeset_create();

    for (struct group *group = run->groups + run->lines - 1; group < run->groups + run->len; group++) {
        rest.count += group->count;
        if (group->since && (!rest.since || group->since < rest.since))
            rest.since = group->since;
        output->text.failed |= !nodes || nodeset_add(nodes, buffer_text(&group->nodes), NULL) < 0;
    }
    if (nodes)
        nodeset_fold(nodes, &rest.nodes);
    buffer_add_char(&rest.reason, '(');
    show_add_amount(&rest.reason, (int64_t)(run->len - run->lines + 1),
                    run->lines > 1 ? "other reason" : "reason");
    buffer_add_char(&rest.reason, ')');
    add_line(table, &rest, SIZE_MAX, output);
    release_group(&rest);
    nodeset_destroy(nodes);
}

static void show_lines(const struct run runs[CMS_NODE_STATES], bool whole, struct output *output)
{
    struct table table = { .right_aligned = 1 << COUNT_COLUMN };
    bool has_rest = false;

    table_add_header(&table, "STATE COUNT SINCE BY NODES REASON", output);
    for (int state = CMS_NODE_STATES - 1; state >= 0; state--) {
        const struct run *run = &runs[state];
        bool is_cut = !whole && run->lines < run->len;
        for (size_t i = 0; i < (is_cut ? run->lines - 1 : run->len); i++)
            add_line(&table, &run->groups[i], whole ? SIZE_MAX : REASON_MAX, output);
        if (is_cut)
            add_line_of_rest(&table, run, output);
        has_rest |= is_cut;
    }
    table_finish(&table, output);
    if (has_rest) {
        output_add(output, COLOUR_FAINT, span_of("--all shows every reason."));
        output_end_line(output);
    }
}

void node_summary_finish(struct node_summary *summary, struct output *output)
{
    struct group *groups = (void *)buffer_data(&summary->groups);
    size_t count = buffer_len(&summary->groups) / sizeof(*groups);
    struct run runs[CMS_NODE_STATES] = { 0 };

    if (count == 0)
        return;
    qsort(groups, count, sizeof(*groups), compare_groups);
    for (size_t i = count; i-- > 0;) {
        struct run *run = &runs[groups[i].state];
        run->groups = &groups[i];
        run->len++;
        run->nodes += groups[i].count;
    }
    share_lines(runs, count, LINES_MAX);
    show_totals(runs, output);
    show_lines(runs, summary->whole, output);
    for (size_t i = 0; i < count; i++)
        release_group(&groups[i]);
    buffer_release(&summary->groups);
}
