#include "stated/nodes/draft.h"

#include "common/fields.h"
#include "common/text.h"
#include "server/memory.h"

#include <errno.h>

enum {
    MAX_ATTRS_LEN = 64 << 10
};

struct draft *draft_of(struct change *change)
{
    void **place = change_draft(change, &nodes_part);

    if (*place)
        return *place;
    struct draft *draft = *place = memory_alloc(1, sizeof(*draft));
    draft->change = change;
    draft->table = change_memory(change, &nodes_part);
    draft->count = draft->table->count;
    draft->capacity = draft->count + 1;
    draft->edits = memory_alloc(draft->capacity, sizeof(*draft->edits));
    draft->history = history_batch(change_connection(change));
    return draft;
}

void draft_discard(void *context)
{
    struct draft *draft = context;

    for (size_t i = 0; i < draft->count; i++)
        node_drop(draft->edits[i].node);
    free(draft->edits);
    sql_batch_release(&draft->history);
    inventory_destroy(draft->added);
    string_table_release(&draft->event_keys);
    free(draft);
}

const struct node *draft_node(const struct draft *draft, size_t number)
{
    return draft->edits[number].node ? draft->edits[number].node : draft->table->nodes[number];
}

/* Takes over the reference. Texts of the node's earlier edit end here. */
static void put(struct draft *draft, struct node *node)
{
    if (node->facts.number == draft->count) {
        draft->edits = memory_grow(draft->edits, draft->count, &draft->capacity, sizeof(*draft->edits));
        draft->edits[draft->count++] = (struct edit){ 0 };
    }
    node_drop(draft->edits[node->facts.number].node);
    draft->edits[node->facts.number].node = node;
}

static void add_history(struct draft *draft, struct history_row *row)
{
    row->id = history_first_id(change_number(draft->change)) + draft->history_count++;
    history_batch_add(&draft->history, row);
}

/* For what leaves the node's state as it is. */
static void add_remark(struct draft *draft, const struct node *node, struct history_row *row)
{
    row->node = node->facts.number;
    row->time = change_time(draft->change);
    row->state = row->previous = node_state_name(node_state(node));
    add_history(draft, row);
}

void draft_add_note(struct draft *draft, size_t number, const char *note, const char *set_by)
{
    add_remark(draft, draft_node(draft, number),
               &(struct history_row){ .kind = "note", .note = note, .set_by = set_by, .news = true });
}

void draft_add_reboot(struct draft *draft, size_t number, const char *set_by)
{
    add_remark(draft, draft_node(draft, number),
               &(struct history_row){ .kind = "reboot", .set_by = set_by, .news = true });
}

static void describe(struct buffer *out, struct span key, struct span value)
{
    buffer_add_text(out, buffer_len(out) ? ", " : "");
    buffer_add_span(out, key);
    buffer_add_char(out, '=');
    buffer_add_span(out, value);
}

/* The attributes of some that others lack or, with values, have with another value. */
static void describe_attrs(struct buffer *out, struct span some, struct span others, bool with_values)
{
    struct buffer key = { 0 }, value = { 0 }, other = { 0 };

    for (struct span encoded_key, encoded_value; fields_next(&some, &encoded_key, &encoded_value);) {
        buffer_clear(&key);
        buffer_clear(&value);
        buffer_clear(&other);
        text_decode_json(&key, encoded_key);
        if (with_values)
            text_decode_json(&value, encoded_value);
        if (!fields_get(others, buffer_span(&key), &other) ||
            (with_values && !span_equal(buffer_span(&value), buffer_span(&other))))
            describe(out, buffer_span(&key), buffer_span(&value));
    }
    buffer_release(&key);
    buffer_release(&value);
    buffer_release(&other);
}

/* As "cname=c0-0c0s4n1, memory_mb=524288"; nothing if they are equal. */
static void describe_differences(struct buffer *out, const struct node_facts *old,
                                 const struct node_facts *new)
{
    static const char *const names[NODE_ATTRS] = { "name",    "cname", "aliases", "cabinet",
                                                   "chassis", "slot",  "type" };
    struct span old_attrs = span_of(old->texts[NODE_ATTRS]), new_attrs = span_of(new->texts[NODE_ATTRS]);

    for (size_t i = 0; i < ARRAY_SIZE(names); i++)
        if (strcmp(old->texts[i], new->texts[i]) != 0)
            describe(out, span_of(names[i]), span_of(new->texts[i]));
    if (old->nid != new->nid)
        describe(out, span_of("nid"), span_of(""));
    if (old->nid != new->nid &&new->nid >= 0)
        buffer_add_number(out, (uint64_t) new->nid);
    if (!span_equal(old_attrs, new_attrs)) {
        describe_attrs(out, new_attrs, old_attrs, true);
        describe_attrs(out, old_attrs, new_attrs, false);
    }
    buffer_truncate(out, text_cut(buffer_span(out), HISTORY_TEXT_MAX).len);
}

bool draft_set_facts(struct draft *draft, const struct node_facts *facts, const char *set_by)
{
    const struct node *old = facts->number < draft->count ? draft_node(draft, facts->number) : NULL;
    struct buffer what = { 0 };

    if (old)
        describe_differences(&what, &old->facts, facts);
    else
        buffer_add_text(&what, "added");
    bool differs = buffer_len(&what);
    if (differs) {
        struct node *node = node_create(facts, old ? old->opinions : NULL, old ? old->opinion_count : 0);
        draft->names_changed |= !old || node_facts_differ_in_names(&old->facts, facts);
        add_remark(
            draft, node,
            &(struct history_row){ .kind = "inventory", .reason = buffer_text(&what), .set_by = set_by });
        put(draft, node);
    }
    buffer_release(&what);
    return differs;
}

int draft_set_attrs(struct draft *draft, const struct node_facts *facts, struct span patch,
                    const char *set_by, struct cms_error *err)
{
    struct node_facts patched = *facts;
    struct buffer attrs = { 0 };

    node_attrs_merge(&attrs, span_of(facts->texts[NODE_ATTRS]), patch);
    patched.texts[NODE_ATTRS] = buffer_text(&attrs);
    int result =
        buffer_len(&attrs) > MAX_ATTRS_LEN
            ? cms_error_set(err, EINVAL, "the attributes of %s would be over 64 KiB", facts->texts[NODE_NAME])
            : draft_set_facts(draft, &patched, set_by);
    buffer_release(&attrs);
    return result;
}

static struct history_row claim_row(size_t number, const struct claim *claim, int64_t time)
{
    const struct opinion *opinion = &claim->opinion;
    bool clears = opinion->state == NODE_UNKNOWN;

    return (struct history_row){
        .node = (uint32_t)number,
        .time = time,
        .kind = clears ? "clear" : "set",
        .source = opinion->source,
        .opinion = clears ? NULL : node_state_name(opinion->state),
        .reason = opinion->reason,
        .set_by = opinion->set_by,
        .evidence = claim->evidence,
        .event_key = claim->event_key,
    };
}

/* A late event can show that the present opinion began earlier than it seemed, or later. */
static int take_past(struct draft *draft, const struct node *node, const struct claim *claim,
                     struct cms_error *err)
{
    struct database_connection *connection = change_connection(draft->change);
    struct history_row row = claim_row(node->facts.number, claim, claim->opinion.since);
    const bool imported = claim->kind == CLAIM_IMPORTED_EVENT;

    if (sql_batch_finish(&draft->history, err) < 0 || history_fit_in(connection, &row, imported, err) < 0)
        return -1;
    add_history(draft, &row);
    if (imported)
        return 0;
    struct opinion present = *node_opinion(node, row.source);
    if (sql_batch_finish(&draft->history, err) < 0 ||
        history_find_start(connection, row.node, &present, err) < 0)
        return -1;
    put(draft, node_with_opinion(node, &present));
    return 0;
}

int draft_claim(struct draft *draft, size_t number, const struct claim *claim, struct cms_error *err)
{
    const struct node *old = draft_node(draft, number);
    struct opinion opinion = claim->opinion;
    enum verdict verdict = opinion_judge(node_opinion(old, opinion.source), &opinion, claim->kind);

    if (verdict == VERDICT_IS_PAST && take_past(draft, old, claim, err) < 0)
        return -1;
    if (verdict == VERDICT_IS_PAST || verdict == VERDICT_NOTHING)
        return (int)verdict;
    struct node *node = node_with_opinion(old, &opinion);
    struct history_row row = claim_row(number, claim, opinion.heard);
    if (verdict == VERDICT_CONFIRMS) {
        row.kind = "confirm";
    } else {
        row.previous = node_state_name(node_state(old));
        row.state = node_state_name(node_state(node));
        row.news = !claim->quiet_if_fine || node_state(old) > NODE_UP || node_state(node) > NODE_UP;
    }
    add_history(draft, &row);
    put(draft, node);
    return (int)verdict;
}
