/* draft_finish.c - writes a draft to the tables and to the change log. */
#include "stated/nodes/draft.h"

#include "common/take.h"
#include "server/memory.h"

#include <errno.h>

enum {
    ENTRY_BYTES = 1 << 20
};

/* The file's row that is to blame for a clash: this node's, or else that of the node it clashes with. */
static size_t find_line(const struct draft *draft, const struct inventory *earlier, size_t number)
{
    struct node_names names = node_facts_names(&draft_node(draft, number)->facts);
    struct buffer all = { 0 };
    size_t line = draft->edits[number].line;

    buffer_printf(&all, "%s,%s,%s,nid%lld", names.name.data, names.cname.data, names.aliases.data,
                  (long long)names.nid);
    for (struct span rest = buffer_span(&all); rest.len && !line; take_char(&rest, ',')) {
        int other = inventory_find(earlier, take_until(&rest, ','));
        line = other < 0 ? 0 : draft->edits[other].line;
    }
    buffer_release(&all);
    return line;
}

/* Only all names together can be checked: two nodes may swap theirs. */
static int fill_inventory(const struct draft *draft, struct inventory *inventory, struct cms_error *err)
{
    for (size_t i = 0; i < draft->count; i++) {
        struct node_names names = node_facts_names(&draft_node(draft, i)->facts);
        if (inventory_add(inventory, &names, err) < 0)
            return cms_error_set(err, EINVAL, "row %zu: %s, so it cannot stand for %s too",
                                 find_line(draft, inventory, i), err->text, names.name.data);
    }
    return 0;
}

static void list_spelling(struct span spelling, void *list)
{
    buffer_add_span(list, spelling);
    buffer_add_char(list, '\0');
}

static struct span list_spellings(const struct inventory *inventory, size_t number, struct buffer *list)
{
    buffer_clear(list);
    if (number < inventory_count(inventory))
        inventory_visit_spellings(inventory, number, list_spelling, list);
    memory_require_buffer(list);
    return buffer_span(list);
}

/* Adds the spellings in listed of each node whose spellings differ in other. A new name can take a short form
 * from a node that was not edited. */
static int write_differing(const struct inventory *listed, const struct inventory *other,
                           struct sql_batch batch, struct cms_error *err)
{
    struct buffer own = { 0 }, others = { 0 };

    for (size_t i = 0; i < inventory_count(listed); i++) {
        struct span rest = list_spellings(listed, i, &own);
        if (span_equal(rest, list_spellings(other, i, &others)))
            continue;
        for (; rest.len; rest = span_after(rest, 1)) {
            struct span spelling = take_until(&rest, '\0');
            sql_batch_add(&batch, DB_VALUES(DB_TEXT(spelling), DB_NUMBER(i + 1)));
        }
    }
    buffer_release(&own);
    buffer_release(&others);
    return sql_batch_finish(&batch, err);
}

static int write_names(const struct draft *draft, struct cms_error *err)
{
    struct database_connection *connection = change_connection(draft->change);
    const struct sql_batch removal = { .connection = connection,
                                       .head = "DELETE FROM node_alias WHERE (alias, node_id) IN (",
                                       .tail = ")" };
    const struct sql_batch addition = { .connection = connection, .head = "INSERT INTO node_alias VALUES " };
    struct inventory *inventory = memory_require(inventory_create());
    bool written = fill_inventory(draft, inventory, err) == 0 &&
                   write_differing(draft->table->inventory, inventory, removal, err) == 0 &&
                   write_differing(inventory, draft->table->inventory, addition, err) == 0 &&
                   database_run(connection, "UPDATE state_counter SET inventory_change = ? WHERE id = 1",
                                DB_VALUES(DB_NUMBER(change_number(draft->change))), err) >= 0;

    inventory_destroy(inventory);
    return written ? 0 : -1;
}

static void add_row(struct sql_batch *batch, const struct node *node, struct buffer *opinions)
{
    const struct database_value null = { .kind = DATABASE_NULL };
    const struct opinion *worst = node->worst ? node->worst : &opinion_none;

    buffer_clear(opinions);
    node_add_stored_opinions(opinions, node);
    memory_require_buffer(opinions);
    struct database_value values[] = {
        [NODE_TEXTS] = DB_NUMBER(node->facts.number + 1),
        node->facts.nid < 0 ? null : DB_NUMBER(node->facts.nid),
        sql_text_or_null(buffer_span(opinions)),
        DB_TEXT(span_of(node_state_name(worst->state))),
        sql_text_or_null(span_of(worst->reason)),
        node->worst ? DB_NUMBER(worst->since) : null,
        sql_text_or_null(span_of(worst->set_by)),
        sql_text_or_null(span_of(worst->source)),
    };
    for (size_t i = 0; i < NODE_TEXTS; i++)
        values[i] = sql_text_or_null(span_of(node->facts.texts[i]));
    sql_batch_add(batch, values, ARRAY_SIZE(values));
}

static int write_nodes(const struct draft *draft, struct cms_error *err)
{
    struct sql_batch batch = {
        .connection = change_connection(draft->change),
        .head = "REPLACE INTO node (" NODE_COLUMNS ", state, reason, since, set_by, source) VALUES ",
    };
    struct buffer opinions = { 0 };

    for (size_t i = 0; i < draft->count; i++)
        if (draft->edits[i].node)
            add_row(&batch, draft->edits[i].node, &opinions);
    buffer_release(&opinions);
    return sql_batch_finish(&batch, err);
}

/* The last entry is logged even if empty, since rows of the history have used the change's number. */
static int log_nodes(const struct draft *draft, struct cms_error *err)
{
    struct buffer entry = { 0 };
    int result = 0;

    for (size_t i = 0; i <= draft->count && result == 0; i++) {
        if (i == draft->count || buffer_len(&entry) >= ENTRY_BYTES) {
            memory_require_buffer(&entry);
            result = change_log(draft->change, &nodes_part, buffer_span(&entry), err);
            buffer_clear(&entry);
        }
        if (i < draft->count && draft->edits[i].node)
            node_encode(&entry, draft->edits[i].node);
    }
    buffer_release(&entry);
    return result;
}

int draft_finish(struct change *change, void *context, struct cms_error *err)
{
    struct draft *draft = context;

    (void)change;
    if (!draft->history_count)
        return 0;
    if ((draft->names_changed && write_names(draft, err) < 0) || sql_batch_finish(&draft->history, err) < 0 ||
        write_nodes(draft, err) < 0)
        return -1;
    return log_nodes(draft, err);
}
