/* event.c - opinions that come from events, which may be late, replayed or imported. */
#include "common/record.h"
#include "common/text.h"
#include "server/memory.h"
#include "stated/nodes/draft.h"

#include <errno.h>
#include <inttypes.h>

#include <xxhash.h>

/* With an id of 0, it says that the key has been looked up. */
struct sighting {
    int64_t event_key, node_id;
};

struct lookup {
    struct draft *draft;
    int64_t event_key;
};

struct event_texts {
    struct buffer reason, set_by, evidence;
};

static bool is_first_sighting(struct draft *draft, int64_t event_key, int64_t node_id)
{
    const struct sighting sighting = { event_key, node_id };
    size_t count = draft->event_keys.count;

    return memory_intern(&draft->event_keys, span_make(&sighting, sizeof(sighting))) == count;
}

static void take_sighting(const struct span *columns, void *context)
{
    struct lookup *lookup = context;

    is_first_sighting(lookup->draft, lookup->event_key, strtoll(columns[0].data, NULL, 10));
}

static int look_up_sightings(struct draft *draft, int64_t event_key, struct cms_error *err)
{
    struct lookup lookup = { draft, event_key };

    if (!is_first_sighting(draft, event_key, 0))
        return 0;
    int64_t rows =
        database_query(change_connection(draft->change), "SELECT node_id FROM node_event WHERE event_key = ?",
                       DB_VALUES(DB_NUMBER(event_key)), take_sighting, &lookup, err);
    return rows < 0 ? -1 : 0;
}

/* Never 0. */
static int64_t key_of(const struct opinion *opinion, int64_t time)
{
    struct buffer text = { 0 };

    buffer_printf(&text, "%" PRId64 " %d %s\n%s", time, opinion->state, opinion->source, opinion->reason);
    memory_require_buffer(&text);
    uint64_t hash = XXH3_64bits(buffer_data(&text), buffer_len(&text));
    buffer_release(&text);
    return (int64_t)(hash >> 1 | 1);
}

static int claim_once(struct draft *draft, size_t number, const struct claim *claim, struct cms_error *err)
{
    if (!is_first_sighting(draft, claim->event_key, (int64_t)number + 1))
        return 0;
    return draft_claim(draft, number, claim, err) < 0 ? -1 : 0;
}

/* To the database, a name with a blank at its end is the name without. */
static bool may_name_node(struct span name)
{
    return text_is_clean(name) && !memchr(name.data, ' ', name.len);
}

/* The number of a node that an event of this change has added or may now add, or -1. */
static int find_or_add(struct draft *draft, struct span name, const struct node_event *event)
{
    struct node_names names = { .name = name, .nid = nid_of_name(name) };

    if (!draft->added)
        draft->added = memory_require(inventory_create());
    int added = inventory_find(draft->added, name);
    if (added >= 0)
        return (int)draft->table->count + added;
    if (!event->adds_nodes || !may_name_node(name) || (added = inventory_add(draft->added, &names, NULL)) < 0)
        return -1;
    names = inventory_names(draft->added, (size_t)added);
    const struct node_facts facts = {
        .texts = { names.name.data, "", "", names.cabinet.data, names.chassis.data, names.slot.data, "", "" },
        .nid = names.nid,
        .number = (uint32_t)draft->count,
    };
    draft_set_facts(draft, &facts, event->source);
    return (int)facts.number;
}

int draft_admit(struct draft *draft, struct span name, const char *set_by)
{
    int number = inventory_find(draft->table->inventory, name);

    return number >= 0
               ? number
               : find_or_add(draft, name, &(struct node_event){ .source = set_by, .adds_nodes = true });
}

static int claim_for_all(struct draft *draft, const struct node_event *event, const struct claim *claim,
                         struct cms_error *err)
{
    const struct inventory *inventory = draft->table->inventory;
    struct nodeset *known = memory_require(nodeset_create()), *unknown = memory_require(nodeset_create());
    int result = inventory_expand(inventory, event->nodes, known, unknown, err);

    if (result < 0)
        errno = EINVAL;
    else
        result = look_up_sightings(draft, claim->event_key, err);
    for (size_t i = 0; result == 0 && i < nodeset_count(known); i++)
        result = claim_once(draft, (size_t)inventory_find(inventory, nodeset_name(known, i)), claim, err);
    for (size_t i = 0; result == 0 && i < nodeset_count(unknown); i++) {
        int number = find_or_add(draft, nodeset_name(unknown, i), event);
        result = number < 0 ? 0 : claim_once(draft, (size_t)number, claim, err);
    }
    nodeset_destroy(known);
    nodeset_destroy(unknown);
    return result;
}

static const char *clean(struct buffer *out, struct span bytes, size_t max_len)
{
    text_add_clean(out, bytes);
    buffer_truncate(out, text_cut(buffer_span(out), max_len).len);
    return buffer_text(out);
}

int nodes_take_event(struct change *change, const struct node_event *event, struct cms_error *err)
{
    int state = opinion_parse_state(event->state, err);
    struct event_texts texts = { 0 };

    if (state < 0 || opinion_check_source(event->source, err) < 0)
        return -1;
    if (strcmp(event->source, SOURCE_ADMIN) == 0)
        return cms_error_set(err, EINVAL, "an event cannot change what a person set");
    struct claim claim = {
        .opinion = { .source = event->source,
                     .reason = clean(&texts.reason, event->reason, HISTORY_TEXT_MAX),
                     .set_by = clean(&texts.set_by, event->set_by, RECORD_NAME_MAX),
                     .state = (enum node_state)state,
                     /* A stamp from the future would make every event until then seem late. */
                     .since = event->time < change_time(change) ? event->time : change_time(change) },
        .kind = event->imported ? CLAIM_IMPORTED_EVENT : CLAIM_EVENT,
        .evidence = clean(&texts.evidence, event->evidence, HISTORY_TEXT_MAX),
    };
    claim.event_key = key_of(&claim.opinion, event->time);
    int result = claim_for_all(draft_of(change), event, &claim, err);
    buffer_release(&texts.reason);
    buffer_release(&texts.set_by);
    buffer_release(&texts.evidence);
    return result;
}
