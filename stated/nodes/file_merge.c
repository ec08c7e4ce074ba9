#include "stated/nodes/file_merge.h"

#include "common/host_name.h"
#include "common/record.h"
#include "common/take.h"
#include "common/text.h"
#include "common/timestamp.h"
#include "server/memory.h"

#include <errno.h>
#include <stdio.h>

enum {
    NO_NODE = -1,
    PLACES = 3,
    MAX_ALIASES_LEN = 16 << 10,
};

struct merge {
    struct draft *draft;
    const char *set_by;
    const struct zone *zone;
    struct buffer aliases, places[PLACES], reason; /* of the present row */
};

static int64_t since_of(const struct merge *merge, const struct node_row *row)
{
    int64_t now = change_time(merge->draft->change), since;

    return timestamp_parse_rfc3339(row->opinion.since, merge->zone, &since) && since > 0 && since < now
               ? since
               : now;
}

/* Whether a spelling is the node's cname, or its nid in any width. */
static bool is_position(const struct node_facts *facts, struct span spelling)
{
    return span_equal_any_case(spelling, span_of(facts->texts[NODE_CNAME])) ||
           (facts->nid >= 0 && nid_of_name(spelling) == facts->nid);
}

static bool has_spelling(const struct node_facts *facts, struct span spelling)
{
    for (struct span rest = span_of(facts->texts[NODE_ALIASES]); rest.len; take_char(&rest, ','))
        if (span_equal_any_case(take_until(&rest, ','), spelling))
            return true;
    return span_equal_any_case(spelling, span_of(facts->texts[NODE_NAME])) || is_position(facts, spelling);
}

/* As inventory_find(), but n1.east is not n1.west. */
static int find(const struct node_table *table, struct span spelling)
{
    int number = inventory_find(table->inventory, spelling);

    if (number < 0 || !memchr(spelling.data, '.', spelling.len))
        return number;
    const struct node_facts *facts = &table->nodes[number]->facts;
    return !strchr(facts->texts[NODE_NAME], '.') || has_spelling(facts, spelling) ? number : NO_NODE;
}

static int find_unclaimed(const struct draft *draft, struct span spelling)
{
    int number = find(draft->table, spelling);

    return number >= 0 && !draft->edits[number].line ? number : NO_NODE;
}

/* Two nodes that merely claim one alias, such as an address that has moved, are a clash and not one node. */
static int find_named(const struct draft *draft, struct span alias)
{
    int number = find_unclaimed(draft, alias);

    if (number < 0)
        return NO_NODE;
    const struct node_facts *facts = &draft->table->nodes[number]->facts;
    bool is_name =
        span_equal_any_case(host_short_name(alias), host_short_name(span_of(facts->texts[NODE_NAME])));
    return is_name || is_position(facts, alias) ? number : NO_NODE;
}

static int find_by_other_names(const struct draft *draft, const struct node_names *names)
{
    int number = find_unclaimed(draft, names->cname);
    char nid[32];

    if (number < 0 && names->nid >= 0) {
        snprintf(nid, sizeof(nid), "nid%lld", (long long)names->nid);
        number = find_unclaimed(draft, span_of(nid));
    }
    for (struct span rest = names->aliases; number < 0 && rest.len; take_char(&rest, ','))
        number = find_named(draft, take_until(&rest, ','));
    return number;
}

/* A node goes to the row with its very name first, then to one named by another of its spellings, and last to
 * one that shares any. So a file can hand a cname or an alias from one node to another. */
static int find_in_round(const struct draft *draft, const struct node_names *names, int round)
{
    int number = round < 2 ? find_unclaimed(draft, names->name) : find_by_other_names(draft, names);

    if (round == 0 && number >= 0 &&
        !span_equal_any_case(names->name, span_of(draft->table->nodes[number]->facts.texts[NODE_NAME])))
        return NO_NODE;
    return number;
}

/* The node of each row, or NO_NODE for a new one. */
static int *match_rows(struct draft *draft, const struct node_file *file)
{
    size_t count = node_file_count(file);
    int *numbers = memory_alloc(count, sizeof(*numbers));

    for (int round = 0; round < 3; round++) {
        for (size_t i = 0; i < count; i++) {
            if (round && numbers[i] != NO_NODE)
                continue;
            struct node_row row = node_file_row(file, i);
            numbers[i] = find_in_round(draft, &row.names, round);
            if (numbers[i] != NO_NODE)
                draft->edits[numbers[i]].line = row.line;
        }
    }
    return numbers;
}

static const char *text_of(struct span span)
{
    return span.len ? span.data : "";
}

static void derive_places(const struct node_facts *facts, struct span places[PLACES])
{
    const struct node_names names = node_facts_names(facts);

    inventory_complete_places(&names, places);
}

/* A place that only spelt out the old cname follows the new one. */
static void merge_places(struct merge *merge, const struct node_row *row, const struct node_facts *old,
                         struct node_facts *facts)
{
    static const unsigned columns[PLACES] = { NODE_COLUMN_CABINET, NODE_COLUMN_CHASSIS, NODE_COLUMN_SLOT };
    const struct span given[PLACES] = { row->names.cabinet, row->names.chassis, row->names.slot };
    struct span derived_before[PLACES] = { 0 }, derived[PLACES] = { 0 };

    derive_places(old, derived_before);
    derive_places(facts, derived);
    for (size_t i = 0; i < PLACES; i++) {
        struct span place = span_of(old->texts[NODE_CABINET + i]);
        if (given[i].len || (row->given & columns[i]) || span_equal(place, derived_before[i]))
            place = given[i];
        buffer_clear(&merge->places[i]);
        buffer_add_span(&merge->places[i], place.len ? place : derived[i]);
        facts->texts[NODE_CABINET + i] = buffer_text(&merge->places[i]);
    }
}

/* A node keeps its name, unless that was only its position. Else the row's name becomes an alias. */
static void merge_name(struct merge *merge, struct span name, struct node_facts *facts)
{
    struct span present = span_of(facts->texts[NODE_NAME]);

    if (!present.len ||
        (is_position(facts, present) && !is_position(facts, name) && !memchr(name.data, '.', name.len))) {
        facts->texts[NODE_NAME] = name.data;
    } else if (!has_spelling(facts, name) &&
               !span_equal_any_case(name, span_make(present.data, strcspn(present.data, ".")))) {
        buffer_clear(&merge->aliases);
        buffer_printf(&merge->aliases, "%s%s%s", facts->texts[NODE_ALIASES],
                      *facts->texts[NODE_ALIASES] ? "," : "", name.data);
        facts->texts[NODE_ALIASES] = buffer_text(&merge->aliases);
    }
}

static struct node_facts merge_facts(struct merge *merge, const struct node_row *row,
                                     const struct node_facts *old)
{
    struct node_facts facts = *old;

    if (row->names.cname.len || (row->given & NODE_COLUMN_CNAME))
        facts.texts[NODE_CNAME] = text_of(row->names.cname);
    if (row->names.nid >= 0 || (row->given & NODE_COLUMN_NID))
        facts.nid = row->names.nid;
    if (row->names.aliases.len || (row->given & NODE_COLUMN_ALIASES))
        facts.texts[NODE_ALIASES] = text_of(row->names.aliases);
    if (row->type.len || (row->given & NODE_COLUMN_TYPE))
        facts.texts[NODE_TYPE] = text_of(row->type);
    merge_name(merge, row->names.name, &facts);
    merge_places(merge, row, old, &facts);
    return facts;
}

static int check_lengths(const struct node_facts *facts, const struct node_row *row, struct cms_error *err)
{
    for (size_t i = 0; i < NODE_ATTRS; i++) {
        size_t max_len = i == NODE_ALIASES ? MAX_ALIASES_LEN : RECORD_NAME_MAX;
        if (strlen(facts->texts[i]) > max_len)
            return cms_error_set(err, EINVAL, "'%.40s...' is longer than %zu bytes", facts->texts[i],
                                 max_len);
    }
    if (row->opinion.set_by.len > RECORD_NAME_MAX)
        return cms_error_set(err, EINVAL, "'%.40s...' is longer than %d bytes", row->opinion.set_by.data,
                             RECORD_NAME_MAX);
    return 0;
}

/* Returns whether it is a change. */
static int merge_opinion(struct merge *merge, const struct node_row *row, size_t number,
                         struct cms_error *err)
{
    if (!row->opinion.source.len)
        return 0;
    int state = opinion_parse_state(row->opinion.state, err);
    if (state < 0)
        return -1;
    /* As in cms node set, a person who repeats the state alone keeps the reason. */
    const struct opinion *own = node_opinion(draft_node(merge->draft, number), SOURCE_ADMIN);
    if (span_is(row->opinion.source, SOURCE_ADMIN) && !row->opinion.reason.len && own &&
        (int)own->state == state)
        return 0;
    buffer_clear(&merge->reason);
    buffer_add_span(&merge->reason, text_cut(row->opinion.reason, HISTORY_TEXT_MAX));
    const struct claim claim = {
        .opinion = { .source = row->opinion.source.data,
                     .reason = buffer_text(&merge->reason),
                     .set_by = row->opinion.set_by.len ? row->opinion.set_by.data : merge->set_by,
                     .state = (enum node_state)state,
                     .since = since_of(merge, row) },
        .quiet_if_fine = true,
    };
    int verdict = draft_claim(merge->draft, number, &claim, err);
    return verdict < 0 ? -1 : verdict == VERDICT_REPLACES;
}

/* Returns whether it is a change. */
static int merge_row(struct merge *merge, const struct node_row *row, int number, struct cms_error *err)
{
    struct draft *draft = merge->draft;
    const struct node_facts blank = { { "", "", "", "", "", "", "", "" }, -1, (uint32_t)draft->count };
    struct node_facts facts =
        merge_facts(merge, row, number == NO_NODE ? &blank : &draft->table->nodes[number]->facts);

    if (check_lengths(&facts, row, err) < 0)
        return -1;
    int new_facts = draft_set_attrs(draft, &facts, row->attrs, merge->set_by, err);
    if (new_facts < 0)
        return -1;
    draft->edits[facts.number].line = row->line;
    int new_opinion = merge_opinion(merge, row, facts.number, err);
    return new_opinion < 0 ? -1 : new_facts || new_opinion;
}

int merge_node_file(struct draft *draft, const struct node_file *file, const char *set_by,
                    const struct zone *zone, struct merge_tally *tally, struct cms_error *err)
{
    struct merge merge = { .draft = draft, .set_by = set_by, .zone = zone };
    int *numbers = match_rows(draft, file), changed = 0;

    *tally = (struct merge_tally){ 0 };
    for (size_t i = 0; changed >= 0 && i < node_file_count(file); i++) {
        struct node_row row = node_file_row(file, i);
        changed = merge_row(&merge, &row, numbers[i], err);
        if (changed < 0)
            cms_error_set(err, errno, "row %zu: %s", row.line, err->text);
        tally->added += numbers[i] == NO_NODE;
        tally->changed += numbers[i] != NO_NODE && changed > 0;
    }
    for (size_t i = 0; i < PLACES; i++)
        buffer_release(&merge.places[i]);
    buffer_release(&merge.aliases);
    buffer_release(&merge.reason);
    free(numbers);
    return changed < 0 ? -1 : 0;
}
