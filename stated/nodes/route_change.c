/* route_change.c - POST /v1/node/set, clear, note and import. */
#include "stated/nodes/routes.h"

#include "common/text.h"
#include "server/memory.h"
#include "stated/mirror.h"
#include "stated/nodes/file_merge.h"
#include "stated/nodes/order.h"
#include "stated/nodes/show.h"

#include <errno.h>
#include <inttypes.h>
#include <malloc.h>

enum {
    MAX_REQUEST_ID_LEN = 64,
    MAX_OVERRIDDEN_GROUPS = 100,
};

struct task {
    struct http_request *request;
    struct order order;
    struct node_file *file;
    struct zone *zone;
    struct buffer set_by;
    struct buffer members; /* of the answer, after "change" */
};

/* A reason alone rewords the present opinion, and the present state alone keeps its reason. */
static int claim_for(struct task *task, struct draft *draft, size_t number, struct cms_error *err)
{
    const struct order *order = &task->order;
    const struct node *node = draft_node(draft, number);
    const struct opinion *present = node_opinion(node, order->source);
    struct claim claim = {
        .opinion = { .source = order->source,
                     .reason = order->reason ? order->reason : "",
                     .set_by = buffer_text(&task->set_by),
                     .state = order->state,
                     .since = change_time(draft->change) },
        .evidence = order->evidence,
    };

    if (order->kind == ORDER_SET && order->state == NODE_UNKNOWN) {
        if (!present || present->state == NODE_UNKNOWN)
            return cms_error_set(err, EINVAL, "%s has no opinion of %s to give a reason for: set a state too",
                                 order->source, node->facts.texts[NODE_NAME]);
        claim.opinion.state = present->state;
    }
    if (!order->reason && present && present->state == claim.opinion.state)
        return VERDICT_NOTHING;
    return draft_claim(draft, number, &claim, err);
}

static bool concerns_opinions(const struct order *order)
{
    return order->kind == ORDER_CLEAR || order->state != NODE_UNKNOWN || order->reason;
}

/* Returns whether it is a change. */
static int obey_for(struct task *task, struct draft *draft, size_t number, struct cms_error *err)
{
    const struct order *order = &task->order;
    int new_attrs = 0, verdict = VERDICT_NOTHING;

    if (order->kind == ORDER_NOTE) {
        draft_add_note(draft, number, order->note, buffer_text(&task->set_by));
        return 1;
    }
    if (order->sets_facts) {
        struct node_facts facts = draft_node(draft, number)->facts;
        facts.texts[NODE_TYPE] = order->type ? order->type : facts.texts[NODE_TYPE];
        new_attrs =
            draft_set_attrs(draft, &facts, buffer_span(&order->attrs), buffer_text(&task->set_by), err);
    }
    if (new_attrs >= 0 && concerns_opinions(order))
        verdict = claim_for(task, draft, number, err);
    return new_attrs < 0 || verdict < 0 ? -1 : new_attrs || verdict == VERDICT_REPLACES;
}

/* The nodes that another source keeps in a worse state than was asked for. */
static void add_overridden(struct task *task, const struct draft *draft, const struct node_numbers *numbers)
{
    struct node_groups groups = { 0 };

    for (size_t i = 0; i < numbers->count && concerns_opinions(&task->order); i++) {
        const struct node *node = draft_node(draft, numbers->items[i]);
        const struct opinion *own = node_opinion(node, task->order.source);
        if (node_state(node) > NODE_UP && (!own || node_state(node) > own->state))
            node_groups_add(&groups, node);
    }
    node_groups_sort(&groups);
    buffer_add_text(&task->members, ",\"overridden\":[");
    for (size_t i = 0; i < groups.count && i < MAX_OVERRIDDEN_GROUPS; i++) {
        buffer_add_text(&task->members, i ? "," : "");
        node_groups_show(&task->members, &groups, i);
        buffer_add_char(&task->members, '}');
    }
    buffer_add_char(&task->members, ']');
    node_groups_release(&groups);
}

static int find_nodes(const struct node_table *table, const char *expression, struct node_numbers *numbers,
                      struct cms_error *err)
{
    struct nodeset *names = memory_require(nodeset_create());
    int result = inventory_expand_known(table->inventory, expression, names, err);

    if (result < 0)
        cms_error_set(err, EINVAL, "%.170s%s", err->text,
                      errno == ENOENT ? "; to add nodes, list them in a file for 'cms node import FILE'"
                                      : "");
    else if (!nodeset_count(names))
        result = cms_error_set(err, EINVAL, "the node set '%.100s' is empty", expression);
    else
        *numbers = node_table_numbers(table, names);
    nodeset_destroy(names);
    return result;
}

static int obey(struct change *change, void *context, struct cms_error *err)
{
    struct draft *draft = draft_of(change);
    struct node_numbers numbers = { 0 };
    struct task *task = context;
    int result = find_nodes(draft->table, task->order.nodes, &numbers, err);
    size_t changed = 0;

    for (size_t i = 0; result >= 0 && i < numbers.count; i++) {
        result = obey_for(task, draft, numbers.items[i], err);
        changed += result > 0;
    }
    if (result >= 0) {
        buffer_printf(&task->members, ",\"nodes\":%zu,\"changed\":%zu", numbers.count, changed);
        add_overridden(task, draft, &numbers);
    }
    free(numbers.items);
    return result < 0 ? -1 : 0;
}

static int import(struct change *change, void *context, struct cms_error *err)
{
    struct task *task = context;
    struct merge_tally tally;

    if (merge_node_file(draft_of(change), task->file, buffer_text(&task->set_by), task->zone, &tally, err) <
        0)
        return -1;
    buffer_printf(&task->members, ",\"nodes\":%zu,\"added\":%zu,\"changed\":%zu,\"format\":\"%s\"",
                  node_file_count(task->file), tally.added, tally.changed, node_file_format(task->file));
    return 0;
}

/* With the caller in the key, nobody can make another's request look like a repeat. */
static int read_request_id(const struct http_request *request, struct buffer *key, struct cms_error *err)
{
    static const char *const known[] = { "request", NULL }, *const ignored[] = { "min_change", "tz", NULL };
    const char *id = http_param(request, "request");

    if (answer_check_params(request, known, ignored, err) < 0)
        return -1;
    if (id && (!*id || strlen(id) > MAX_REQUEST_ID_LEN))
        return cms_error_set(err, EINVAL, "parameter 'request' must have 1 to %d characters",
                             MAX_REQUEST_ID_LEN);
    if (id)
        buffer_printf(key, "%.255s\n%s", http_caller(request)->name, id);
    return 0;
}

/* Makes the change, unless reading the body failed, and answers. */
static void carry_out(struct task *task, struct ledger *ledger, struct change_plan plan, int read,
                      struct cms_error *err)
{
    struct answer answer = { .request = task->request };
    struct buffer key = { 0 };
    int64_t number = -1;

    text_add_clean(&task->set_by, text_cut(span_of(http_caller(task->request)->name), 128));
    if (read < 0) {
        errno = EINVAL;
    } else if (read_request_id(task->request, &key, err) == 0) {
        plan.context = task;
        plan.request = buffer_span(&key);
        plan.answer = &task->members;
        number = ledger_change(ledger, &plan, err);
    }
    if (number >= 0) {
        answer_set_change(task->request, number);
        buffer_printf(&answer.out, "{\"change\":%" PRId64 "%s}\n", number, buffer_text(&task->members));
    }
    answer_end(&answer, number < 0 ? -1 : 0, err);
    buffer_release(&key);
    buffer_release(&task->set_by);
    buffer_release(&task->members);
}

static void handle_order(struct http_request *request, const struct mirror *mirror, enum order_kind kind)
{
    struct task task = { .request = request };
    struct cms_error err;
    int read = order_read(&task.order, kind, http_body(request), &err);

    carry_out(&task, mirror->ledger, (struct change_plan){ .build = obey }, read, &err);
    order_release(&task.order);
}

void route_node_set(struct http_request *request, void *context)
{
    handle_order(request, context, ORDER_SET);
}

void route_node_clear(struct http_request *request, void *context)
{
    handle_order(request, context, ORDER_CLEAR);
}

void route_node_note(struct http_request *request, void *context)
{
    handle_order(request, context, ORDER_NOTE);
}

void route_node_import(struct http_request *request, void *context)
{
    const struct mirror *mirror = context;
    struct cms_error err;
    struct task task = { .request = request, .file = node_file_read(http_body(request), &err) };

    task.zone = task.file ? zone_open(http_param(request, "tz"), &err) : NULL;
    carry_out(&task, mirror->ledger, (struct change_plan){ .build = import }, task.zone ? 0 : -1, &err);
    zone_close(task.zone);
    node_file_destroy(task.file);
    malloc_trim(0);
}
