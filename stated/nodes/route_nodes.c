/* route_nodes.c - GET /v1/nodes. */
#include "stated/nodes/routes.h"

#include "common/clock.h"
#include "common/text.h"
#include "common/warnings.h"
#include "server/memory.h"
#include "stated/jobs/jobs.h"
#include "stated/mirror.h"
#include "stated/nodes/nodes.h"
#include "stated/nodes/show.h"
#include "stated/readings/readings.h"

#include <errno.h>
#include <strings.h>

#define NOW INT64_MAX

enum {
    MAX_UNKNOWN_LEN = 300
};

struct listing {
    struct answer answer;
    const struct mirror *mirror;
    unsigned states; /* a bit for each that is wanted */
    int64_t at;
    bool summary, nodeset, count, readings;

    int64_t change;
    struct node **nodes; /* references, in name order */
    size_t node_count;
    size_t *places; /* for a past time: of each number in nodes, plus one */
    size_t place_count;
};

static void warn_of_unknown(struct answer *answer, const struct nodeset *unknown)
{
    struct buffer text = { 0 };

    buffer_add_text(&text, WARNING_UNKNOWN_NODES);
    nodeset_fold(unknown, &text);
    if (buffer_len(&text) > MAX_UNKNOWN_LEN) {
        buffer_truncate(&text, text_cut(buffer_span(&text), MAX_UNKNOWN_LEN).len);
        buffer_printf(&text, "... (%zu names)", nodeset_count(unknown));
    }
    answer_warn(answer, buffer_text(&text));
    buffer_release(&text);
}

int route_select_nodes(struct answer *answer, const struct node_table *table, bool warn,
                       struct node_numbers *numbers, struct cms_error *err)
{
    struct nodeset *names = memory_require(nodeset_create()), *unknown = memory_require(nodeset_create());
    const struct http_param *params;
    size_t count = http_params(answer->request, &params);
    int result = 0;

    for (size_t i = 0; i < count && result == 0; i++)
        if (strcmp(params[i].key, "nodes") == 0 &&
            inventory_expand(table->inventory, params[i].value.data, names, unknown, err) < 0)
            result = cms_error_set(err, EINVAL, "%s", err->text);
    if (result == 0)
        *numbers = node_table_numbers(table, http_param(answer->request, "nodes") ? names : NULL);
    if (result == 0 && warn && nodeset_count(unknown))
        warn_of_unknown(answer, unknown);
    nodeset_destroy(names);
    nodeset_destroy(unknown);
    return result;
}

static int read_filters(struct listing *listing, struct cms_error *err)
{
    const struct http_param *params;
    size_t count = http_params(listing->answer.request, &params);

    for (size_t i = 0; i < count; i++) {
        if (strcmp(params[i].key, "type") == 0 && !params[i].value.len)
            return cms_error_set(err, EINVAL, "the type is empty");
        if (strcmp(params[i].key, "state") != 0)
            continue;
        int state = node_state_parse(params[i].value, err);
        if (state < 0)
            return -1;
        listing->states |= 1U << state;
    }
    if (!listing->states)
        listing->states = ~0U;
    return 0;
}

static int read_params(struct listing *listing, struct cms_error *err)
{
    const struct answer *answer = &listing->answer;

    if (read_filters(listing, err) < 0 || answer_read_time(answer, "at", &listing->at, err) < 0 ||
        answer_read_switch(answer, "summary", &listing->summary, err) < 0 ||
        answer_read_switch(answer, "nodeset", &listing->nodeset, err) < 0 ||
        answer_read_switch(answer, "readings", &listing->readings, err) < 0 ||
        answer_read_switch(answer, "count", &listing->count, err) < 0)
        return -1;
    if (listing->summary + listing->nodeset + listing->count > 1)
        return cms_error_set(err, EINVAL, "choose one of summary, nodeset and count");
    return 0;
}

static bool has_wanted_type(const struct listing *listing, const struct node *node)
{
    const struct http_param *params;
    size_t count = http_params(listing->answer.request, &params);

    for (size_t i = 0; i < count; i++)
        if (strcmp(params[i].key, "type") == 0 &&
            strcasecmp(params[i].value.data, node->facts.texts[NODE_TYPE]) == 0)
            return true;
    return false;
}

static const struct node_table *lock_table(struct listing *listing)
{
    listing->change = ledger_lock(listing->mirror->ledger);
    answer_set_change(listing->answer.request, listing->change);
    return ledger_memory(listing->mirror->ledger, &nodes_part);
}

/* For a past time they come without opinions. */
static int gather(struct listing *listing, struct node_numbers *numbers, struct cms_error *err)
{
    bool any_type = !http_param(listing->answer.request, "type");
    const struct node_table *table = lock_table(listing);
    int result = route_select_nodes(&listing->answer, table, true, numbers, err);

    listing->nodes = memory_alloc(numbers->count + 1, sizeof(struct node *));
    listing->place_count = table->count;
    for (size_t i = 0; i < numbers->count; i++) {
        struct node *node = table->nodes[numbers->items[i]];
        if (any_type || has_wanted_type(listing, node))
            listing->nodes[listing->node_count++] =
                listing->at == NOW ? node_keep(node) : node_create(&node->facts, NULL, 0);
    }
    ledger_unlock(listing->mirror->ledger);
    return result;
}

static bool relive(const struct history_row *row, void *context)
{
    struct listing *listing = context;
    int state = node_state_parse(span_of(row->opinion), NULL);
    struct opinion opinion = { .source = row->source,
                               .reason = row->reason,
                               .set_by = row->set_by,
                               .state = state < 0 ? NODE_UNKNOWN : (enum node_state)state,
                               .since = row->time };

    if (row->node >= listing->place_count || !listing->places[row->node])
        return true;
    struct node **place = &listing->nodes[listing->places[row->node] - 1], *old = *place;
    if (opinion_judge(node_opinion(old, row->source), &opinion, CLAIM_REQUEST) == VERDICT_REPLACES) {
        *place = node_with_opinion(old, &opinion);
        node_drop(old);
    }
    return !http_is_gone(listing->answer.request);
}

static int go_back(struct listing *listing, const struct node_numbers *numbers, struct cms_error *err)
{
    const int64_t until = listing->at + 1;
    const struct history_query query = {
        .condition = "source IS NOT NULL",
        .nodes = numbers->count < listing->place_count ? numbers : NULL,
        .until = &until,
        .order = HISTORY_BY_TIME,
    };

    if (listing->answer.stale)
        return cms_error_set(err, ENOTCONN, "past states are in the database, which does not answer");
    listing->places = memory_alloc(listing->place_count + 1, sizeof(*listing->places));
    for (size_t i = 0; i < listing->node_count; i++)
        listing->places[listing->nodes[i]->facts.number] = i + 1;
    return history_read(listing->mirror->database, &query, relive, listing, err) < 0 ? -1 : 0;
}

static void keep_wanted_states(struct listing *listing)
{
    size_t kept = 0;

    for (size_t i = 0; i < listing->node_count; i++) {
        if (listing->states & (1U << node_state(listing->nodes[i])))
            listing->nodes[kept++] = listing->nodes[i];
        else
            node_drop(listing->nodes[i]);
    }
    listing->node_count = kept;
}

static void write_counts(struct listing *listing, const size_t *all_counts)
{
    size_t counts[NODE_STATES], total = 0;

    for (size_t state = 0; state < NODE_STATES; state++)
        total += counts[state] = listing->states & (1U << state) ? all_counts[state] : 0;
    buffer_printf(&listing->answer.out, "{\"count\":%zu", total);
    for (size_t i = 1; i <= NODE_STATES; i++) /* unknown comes last */
        buffer_printf(&listing->answer.out, ",\"%s\":%zu", node_state_name(i % NODE_STATES),
                      counts[i % NODE_STATES]);
    answer_end_row(&listing->answer);
}

static void write_tally(struct listing *listing)
{
    size_t counts[NODE_STATES] = { 0 };

    for (size_t i = 0; i < listing->node_count; i++)
        counts[node_state(listing->nodes[i])]++;
    write_counts(listing, counts);
}

static void write_nodeset(struct listing *listing)
{
    struct nodeset *names = memory_require(nodeset_create());

    for (size_t i = 0; i < listing->node_count; i++)
        if (nodeset_add_name(names, span_of(listing->nodes[i]->facts.texts[NODE_NAME])) < 0)
            memory_require(NULL);
    buffer_add_char(&listing->answer.out, '{');
    show_nodeset(&listing->answer.out, names);
    answer_end_row(&listing->answer);
    nodeset_destroy(names);
}

static void write_summary(struct listing *listing)
{
    struct node_groups groups = { 0 };

    for (size_t i = 0; i < listing->node_count; i++)
        node_groups_add(&groups, listing->nodes[i]);
    node_groups_sort(&groups);
    for (size_t i = 0; i < groups.count && answer_flush_if_full(&listing->answer) == 0; i++) {
        node_groups_show(&listing->answer.out, &groups, i);
        answer_end_row(&listing->answer);
    }
    node_groups_release(&groups);
}

static void write_present_jobs(struct listing *listing, const struct node *node)
{
    struct ledger *ledger = listing->mirror->ledger;

    buffer_add_text(&listing->answer.out, ",\"jobs\":[");
    ledger_lock(ledger);
    occupancy_add_ids(jobs_occupancy(ledger_memory(ledger, &jobs_part)),
                      nodes_inventory(ledger_memory(ledger, &nodes_part)), node->facts.number, clock_now(),
                      &listing->answer.out);
    ledger_unlock(ledger);
    buffer_add_char(&listing->answer.out, ']');
}

static void write_nodes(struct listing *listing)
{
    for (size_t i = 0; i < listing->node_count && answer_flush_if_full(&listing->answer) == 0; i++) {
        show_node(&listing->answer.out, listing->nodes[i]);
        if (listing->at == NOW)
            write_present_jobs(listing, listing->nodes[i]);
        if (listing->at == NOW && listing->readings)
            readings_show(listing->mirror->readings, listing->nodes[i]->facts.texts[NODE_NAME],
                          &listing->answer.out);
        answer_end_row(&listing->answer);
    }
}

static int list(struct listing *listing, struct cms_error *err)
{
    const struct http_request *request = listing->answer.request;
    struct node_numbers numbers = { 0 };

    if (listing->count && listing->at == NOW && !http_param(request, "nodes") &&
        !http_param(request, "type")) {
        write_counts(listing, lock_table(listing)->state_counts);
        ledger_unlock(listing->mirror->ledger);
        return 0;
    }
    bool gathered =
        gather(listing, &numbers, err) == 0 && (listing->at == NOW || go_back(listing, &numbers, err) == 0);
    free(numbers.items);
    if (!gathered)
        return -1;
    keep_wanted_states(listing);
    if (listing->count)
        write_tally(listing);
    else if (listing->nodeset)
        write_nodeset(listing);
    else if (listing->summary)
        write_summary(listing);
    else
        write_nodes(listing);
    return 0;
}

void route_nodes(struct http_request *request, void *context)
{
    static const char *const known[] = { "nodes",   "state", "type",     "at", "summary",
                                         "nodeset", "count", "readings", NULL };
    struct listing listing = { .mirror = context, .at = NOW };
    struct cms_error err;

    if (answer_begin(&listing.answer, request, listing.mirror->ledger, known) < 0)
        return;
    answer_end(&listing.answer, read_params(&listing, &err) < 0 ? -1 : list(&listing, &err), &err);
    for (size_t i = 0; i < listing.node_count; i++)
        node_drop(listing.nodes[i]);
    free(listing.nodes);
    free(listing.places);
}
