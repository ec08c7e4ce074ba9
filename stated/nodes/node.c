#include "stated/nodes/node.h"

#include "common/fields.h"
#include "common/take.h"
#include "common/text.h"
#include "server/memory.h"

#include <inttypes.h>

#include <jansson.h>

static const char *copy_text(char **room, const char *text)
{
    const char *copy = *room;

    if (!*text)
        return "";
    *room = stpcpy(*room, text) + 1;
    return copy;
}

static size_t text_bytes(const struct node_facts *facts, const struct opinion *opinions, size_t count)
{
    size_t bytes = 0;

    for (size_t i = 0; i < NODE_TEXTS; i++)
        bytes += strlen(facts->texts[i]) + 1;
    for (size_t i = 0; i < count; i++)
        bytes += strlen(opinions[i].source) + strlen(opinions[i].reason) + strlen(opinions[i].set_by) + 3;
    return bytes;
}

struct node *node_create(const struct node_facts *facts, const struct opinion *opinions, size_t count)
{
    struct node *node =
        memory_alloc(1, sizeof(*node) + count * sizeof(*opinions) + text_bytes(facts, opinions, count));
    char *room = (char *)&node->opinions[count];

    node->facts = *facts;
    for (size_t i = 0; i < NODE_TEXTS; i++)
        node->facts.texts[i] = copy_text(&room, facts->texts[i]);
    for (size_t i = 0; i < count; i++) {
        node->opinions[i] = opinions[i];
        node->opinions[i].source = copy_text(&room, opinions[i].source);
        node->opinions[i].reason = copy_text(&room, opinions[i].reason);
        node->opinions[i].set_by = copy_text(&room, opinions[i].set_by);
    }
    node->references = 1;
    node->opinion_count = (uint32_t)count;
    node->worst = opinions_worst(node->opinions, count);
    return node;
}

struct node *node_with_opinion(const struct node *node, const struct opinion *opinion)
{
    struct opinion *opinions = memory_alloc(node->opinion_count + 1, sizeof(*opinions));

    memcpy(opinions, node->opinions, node->opinion_count * sizeof(*opinions));
    struct node *made =
        node_create(&node->facts, opinions, opinions_put(opinions, node->opinion_count, opinion));
    free(opinions);
    return made;
}

struct node *node_keep(struct node *node)
{
    node->references++;
    return node;
}

void node_drop(struct node *node)
{
    if (node && --node->references == 0)
        free(node);
}

struct node_names node_facts_names(const struct node_facts *facts)
{
    return (struct node_names){
        .name = span_of(facts->texts[NODE_NAME]),
        .cname = span_of(facts->texts[NODE_CNAME]),
        .nid = facts->nid,
        .aliases = span_of(facts->texts[NODE_ALIASES]),
        .cabinet = span_of(facts->texts[NODE_CABINET]),
        .chassis = span_of(facts->texts[NODE_CHASSIS]),
        .slot = span_of(facts->texts[NODE_SLOT]),
    };
}

bool node_facts_differ_in_names(const struct node_facts *a, const struct node_facts *b)
{
    for (size_t i = 0; i < NODE_TYPE; i++)
        if (strcmp(a->texts[i], b->texts[i]) != 0)
            return true;
    return a->nid != b->nid;
}

/* [[source, state, reason, set_by, since, heard], ...] */
void node_add_stored_opinions(struct buffer *out, const struct node *node)
{
    for (size_t i = 0; i < node->opinion_count; i++) {
        const struct opinion *opinion = &node->opinions[i];
        const char *texts[] = { opinion->source, node_state_name(opinion->state), opinion->reason,
                                opinion->set_by };
        buffer_add_text(out, i ? ",[" : "[[");
        for (size_t k = 0; k < ARRAY_SIZE(texts); k++) {
            text_add_json(out, span_of(texts[k]));
            buffer_add_char(out, ',');
        }
        buffer_printf(out, "%" PRId64 ",%" PRId64 "]", opinion->since, opinion->heard);
    }
    if (node->opinion_count)
        buffer_add_char(out, ']');
}

static bool read_opinion(json_t *stored, struct opinion *opinion)
{
    json_int_t since, heard;
    const char *word;

    if (json_unpack(stored, "[ssssII]", &opinion->source, &word, &opinion->reason, &opinion->set_by, &since,
                    &heard) < 0)
        return false;
    int state = node_state_parse(span_of(word), NULL);
    opinion->state = (enum node_state)state;
    opinion->since = since;
    opinion->heard = heard;
    return state >= 0;
}

static int64_t number_or(struct span column, int64_t absent)
{
    return column.len ? strtoll(column.data, NULL, 10) : absent;
}

struct node *node_from_columns(const struct span *columns)
{
    const struct span stored = columns[NODE_TEXTS + 2];
    struct node_facts facts = { .number = (uint32_t)(number_or(columns[NODE_TEXTS], 0) - 1),
                                .nid = number_or(columns[NODE_TEXTS + 1], -1) };

    for (size_t i = 0; i < NODE_TEXTS; i++)
        facts.texts[i] = columns[i].len ? columns[i].data : "";
    json_t *list = stored.len ? json_loadb(stored.data, stored.len, 0, NULL) : NULL;
    size_t count = json_array_size(list);
    struct opinion *opinions = memory_alloc(count + 1, sizeof(*opinions));
    bool whole = !stored.len || count;
    for (size_t i = 0; whole && i < count; i++)
        whole = read_opinion(json_array_get(list, i), &opinions[i]);
    struct node *node = whole ? node_create(&facts, opinions, count) : NULL;
    free(opinions);
    json_decref(list);
    return node;
}

void node_encode(struct buffer *out, const struct node *node)
{
    for (size_t i = 0; i < NODE_TEXTS; i++)
        buffer_add(out, node->facts.texts[i], strlen(node->facts.texts[i]) + 1);
    buffer_add_number(out, node->facts.number + 1);
    buffer_add_char(out, '\0');
    if (node->facts.nid >= 0)
        buffer_add_number(out, (uint64_t)node->facts.nid);
    buffer_add_char(out, '\0');
    node_add_stored_opinions(out, node);
    buffer_add_char(out, '\0');
}

struct node *node_take_encoded(struct span *rest)
{
    struct span columns[NODE_COLUMN_COUNT];

    for (size_t i = 0; i < NODE_COLUMN_COUNT; i++) {
        columns[i] = take_until(rest, '\0');
        if (!rest->len)
            return NULL;
        *rest = span_after(*rest, 1);
    }
    return node_from_columns(columns);
}

static bool find_encoded(struct span object, struct span wanted, struct span *value)
{
    struct span key, found;

    while (fields_next(&object, &key, &found)) {
        if (span_equal(key, wanted)) {
            *value = found;
            return true;
        }
    }
    return false;
}

static void add_encoded(struct buffer *out, struct span key, struct span value)
{
    if (!value.len)
        return;
    buffer_add_text(out, buffer_len(out) ? ",\"" : "{\"");
    buffer_add_span(out, key);
    buffer_add_text(out, "\":\"");
    buffer_add_span(out, value);
    buffer_add_char(out, '"');
}

void node_attrs_merge(struct buffer *out, struct span old, struct span patch)
{
    struct span key, value;

    buffer_clear(out);
    for (struct span rest = old; fields_next(&rest, &key, &value);) {
        find_encoded(patch, key, &value);
        add_encoded(out, key, value);
    }
    for (struct span rest = patch; fields_next(&rest, &key, &value);)
        if (!find_encoded(old, key, &(struct span){ 0 }))
            add_encoded(out, key, value);
    if (buffer_len(out))
        buffer_add_char(out, '}');
    memory_require_buffer(out);
}
