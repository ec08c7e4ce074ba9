#include "stated/slurm/drain_plan.h"

#include "common/slurm_text.h"
#include "server/memory.h"
#include "stated/nodes/draft.h"
#include "stated/slurm/drain_step.h"

struct planning {
    struct drain_plan *plan;
    struct change *change;
    const struct node_table *table;
    struct drain_note *notes; /* by node number */
    struct sql_batch saving;
};

static void take_note(const struct span *columns, void *context)
{
    struct planning *planning = context;
    size_t number = strtoull(columns[0].data, NULL, 10) - 1;

    if (number >= planning->table->count)
        return;
    buffer_add_span(&planning->notes[number].seen, columns[1]);
    buffer_add_span(&planning->notes[number].asked, columns[2]);
    planning->notes[number].as_of = strtoll(columns[3].data, NULL, 10);
}

/* Returns the node as that leaves it, or NULL. */
static const struct node *clear_overruled(struct planning *planning, size_t number,
                                          const struct slurm_view *view, struct cms_error *err)
{
    const struct node *before = planning->table->nodes[number], *after = before;

    for (size_t i = 0; i < before->opinion_count; i++) {
        if (!drain_was_overruled(&planning->notes[number], view, &before->opinions[i]))
            continue;
        const struct claim claim = { .opinion = { .source = before->opinions[i].source,
                                                  .reason = "",
                                                  .set_by = "slurm",
                                                  .since = change_time(planning->change) },
                                     .evidence = "the node was resumed in Slurm" };
        if (draft_claim(draft_of(planning->change), number, &claim, err) < 0)
            return NULL;
        after = draft_node(draft_of(planning->change), number);
    }
    return after;
}

static void add_order(json_t *orders, const char *reason, struct span name, struct span old_reason)
{
    if (!json_object_get(orders, reason))
        json_object_set_new(orders, reason, json_object());
    json_object_setn_new_nocheck(json_object_get(orders, reason), name.data, name.len,
                                 json_stringn_nocheck(old_reason.len ? old_reason.data : "", old_reason.len));
}

static int plan_node(struct planning *planning, struct span record, struct cms_error *err)
{
    struct span name = slurm_field(record, "NodeName");
    int number = inventory_find(planning->table->inventory, name);

    if (number < 0)
        return 0;
    struct slurm_view view = slurm_view_read(record);
    struct drain_note *note = &planning->notes[number];
    const struct node *node = clear_overruled(planning, (size_t)number, &view, err);
    if (!node)
        return -1;
    bool was_asked = buffer_len(&note->asked), was_seen = buffer_len(&note->seen);
    int64_t was_as_of = note->as_of;
    enum drain_order order = drain_step(note, &view, node->opinions, node->opinion_count);
    if (order != DRAIN_LEAVE)
        add_order(planning->plan->orders, buffer_text(&note->asked), name, view.reason);
    if (was_asked || order == DRAIN_SET || was_seen != (buffer_len(&note->seen) > 0) ||
        was_as_of != note->as_of)
        sql_batch_add(&planning->saving,
                      DB_VALUES(DB_NUMBER(number + 1), DB_TEXT(buffer_span(&note->seen)),
                                DB_TEXT(buffer_span(&note->asked)), DB_NUMBER(note->as_of)));
    planning->plan->has_notes |= !drain_note_is_empty(note);
    return 0;
}

static int plan_all(struct planning *planning, struct cms_error *err)
{
    struct database_connection *connection = planning->saving.connection;

    if (database_query(connection, "SELECT node_id, seen, asked, as_of FROM slurm_drain", NULL, 0, take_note,
                       planning, err) < 0)
        return -1;
    for (struct span rest = planning->plan->nodes, record; slurm_take_record(&rest, &record);)
        if (plan_node(planning, record, err) < 0)
            return -1;
    if (sql_batch_finish(&planning->saving, err) < 0)
        return -1;
    static const char forget[] = "DELETE FROM slurm_drain WHERE seen = '' AND asked = '' AND as_of = 0";
    return database_run(connection, forget, NULL, 0, err) < 0 ? -1 : 0;
}

int drain_plan_build(struct change *change, void *context, struct cms_error *err)
{
    struct planning planning = {
        .plan = context,
        .change = change,
        .table = change_memory(change, &nodes_part),
        .saving = { .connection = change_connection(change),
                    .head = "REPLACE INTO slurm_drain (node_id, seen, asked, as_of) VALUES " },
    };

    json_decref(planning.plan->orders);
    planning.plan->orders = memory_require(json_object());
    planning.plan->has_notes = false;
    planning.notes = memory_alloc(planning.table->count + 1, sizeof(*planning.notes));
    int result = plan_all(&planning, err);
    for (size_t i = 0; i < planning.table->count; i++)
        drain_note_release(&planning.notes[i]);
    free(planning.notes);
    sql_batch_release(&planning.saving);
    return result;
}
