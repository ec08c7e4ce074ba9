#include "stated/nodes/order.h"

#include "common/fields.h"
#include "common/record.h"
#include "common/text.h"
#include "server/memory.h"
#include "stated/nodes/history.h"

#include <errno.h>

enum {
    MAX_ATTRS = 1000,
    ALL_KINDS = 1 << ORDER_SET | 1 << ORDER_CLEAR | 1 << ORDER_NOTE,
};

static const struct member {
    const char *key;
    unsigned kinds;
} members[] = {
    { "nodes", ALL_KINDS },      { "source", 1 << ORDER_SET | 1 << ORDER_CLEAR },
    { "state", 1 << ORDER_SET }, { "reason", 1 << ORDER_SET },
    { "attrs", 1 << ORDER_SET }, { "evidence", 1 << ORDER_SET | 1 << ORDER_CLEAR },
    { "note", 1 << ORDER_NOTE },
};

static bool is_member(const struct order *order, const char *key)
{
    for (size_t i = 0; i < ARRAY_SIZE(members); i++)
        if (strcmp(members[i].key, key) == 0)
            return members[i].kinds & (1U << order->kind);
    return false;
}

static int check_members(const struct order *order, struct cms_error *err)
{
    for (void *at = json_object_iter(order->body); at; at = json_object_iter_next(order->body, at)) {
        const char *key = json_object_iter_key(at);
        bool is_attrs = strcmp(key, "attrs") == 0;
        if (!is_member(order, key))
            return cms_error_set(err, EINVAL, "unknown key '%.60s' in the body", key);
        if (json_typeof(json_object_iter_value(at)) != (is_attrs ? JSON_OBJECT : JSON_STRING))
            return cms_error_set(err, EINVAL, "'%s' must be %s", key, is_attrs ? "an object" : "a string");
    }
    return 0;
}

/* A free attribute with one of a node's own keys would look like that value, and not be it. */
static int take_attr(struct order *order, struct span key, const char *value, struct cms_error *err)
{
    static const char *const names[] = { "name", "cname", "nid", "aliases", "cabinet", "chassis", "slot" };

    for (size_t i = 0; i < ARRAY_SIZE(names); i++)
        if (span_is(key, names[i]))
            return cms_error_set(err, EINVAL,
                                 "'%s' is no attribute: nodes are named and placed by 'cms node import FILE'",
                                 key.data);
    if (span_is(key, "state") || span_is(key, "reason"))
        return cms_error_set(err, EINVAL, "'%s' is no attribute: use --%s", key.data, key.data);
    if (!span_is(key, "type"))
        fields_add(&order->attrs, key, span_of(value));
    else if (strlen(value) > RECORD_NAME_MAX)
        return cms_error_set(err, EINVAL, "a type has at most %d bytes", RECORD_NAME_MAX);
    else
        order->type = value;
    return 0;
}

static int read_attrs(struct order *order, json_t *attrs, struct cms_error *err)
{
    if (json_object_size(attrs) > MAX_ATTRS)
        return cms_error_set(err, EINVAL, "a change takes at most %d attributes", MAX_ATTRS);
    for (void *at = json_object_iter(attrs); at; at = json_object_iter_next(attrs, at)) {
        struct span key = span_of(json_object_iter_key(at));
        const char *value = json_string_value(json_object_iter_value(at));
        if (!key.len || key.len > RECORD_NAME_MAX)
            return cms_error_set(err, EINVAL, "an attribute's name has 1 to %d bytes", RECORD_NAME_MAX);
        if (!value)
            return cms_error_set(err, EINVAL, "the attribute '%.60s' must be a string", key.data);
        if (take_attr(order, key, value, err) < 0)
            return -1;
        order->sets_facts = true;
    }
    memory_require_buffer(&order->attrs);
    return 0;
}

static const char *text_at(const struct order *order, const char *key)
{
    return json_string_value(json_object_get(order->body, key));
}

/* What a person typed is refused if too long. What a program quotes is cut, or its drain would be lost. */
static int read_long_text(struct order *order, const char *key, bool is_quoted, const char **text,
                          struct cms_error *err)
{
    struct span whole = span_of(text_at(order, key));

    if (whole.len > HISTORY_TEXT_MAX && !is_quoted)
        return cms_error_set(err, EINVAL, "the %s is longer than %d bytes", key, HISTORY_TEXT_MAX);
    if (whole.len > HISTORY_TEXT_MAX)
        json_object_set_new(order->body, key,
                            json_stringn(whole.data, text_cut(whole, HISTORY_TEXT_MAX).len));
    *text = text_at(order, key);
    return 0;
}

static int read_members(struct order *order, struct cms_error *err)
{
    const char *word = text_at(order, "state"), *source = text_at(order, "source");
    int state = word ? opinion_parse_state(span_of(word), err) : NODE_UNKNOWN;

    order->nodes = text_at(order, "nodes");
    order->source = source ? source : SOURCE_ADMIN;
    if (state < 0 || opinion_check_source(order->source, err) < 0 ||
        read_long_text(order, "reason", strcmp(order->source, SOURCE_ADMIN) != 0, &order->reason, err) < 0 ||
        read_long_text(order, "evidence", true, &order->evidence, err) < 0 ||
        read_long_text(order, "note", false, &order->note, err) < 0)
        return -1;
    order->state = (enum node_state)state;
    return read_attrs(order, json_object_get(order->body, "attrs"), err);
}

int order_read(struct order *order, enum order_kind kind, struct span body, struct cms_error *err)
{
    json_error_t cause;

    *order = (struct order){ .kind = kind, .body = json_loadb(body.data, body.len, 0, &cause) };
    if (!json_is_object(order->body))
        return cms_error_set(err, EINVAL, "the body is not a JSON object%s%s", order->body ? "" : ": ",
                             order->body ? "" : cause.text);
    if (check_members(order, err) < 0 || read_members(order, err) < 0)
        return -1;
    if (!order->nodes)
        return cms_error_set(err, EINVAL, "the body lacks 'nodes'");
    if (kind == ORDER_NOTE && (!order->note || !*order->note))
        return cms_error_set(err, EINVAL, "the note is empty");
    if (kind == ORDER_SET && order->state == NODE_UNKNOWN && !order->reason && !order->sets_facts)
        return cms_error_set(err, EINVAL, "nothing to set: give a state, a reason or an attribute");
    return 0;
}

void order_release(struct order *order)
{
    buffer_release(&order->attrs);
    json_decref(order->body);
}
