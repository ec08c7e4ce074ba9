/* change.c - changes of nodes, each under an id that makes it safe to send again. */
#include "common/fields.h"
#include "common/text.h"
#include "lib/answer.h"
#include "lib/delivery.h"
#include "lib/handle.h"

#include <errno.h>
#include <stdio.h>

static const char *const keys[] = { "source", "state", "reason", "evidence" };

enum {
    KEYS_OF_CLEAR = 1
};

struct cms_change {
    struct service *service;
    char *values[ARRAY_SIZE(keys)];
    struct buffer attrs, body;
    struct cms_stream *answer;
};

struct cms_change *cms_change_open(struct cms *cms, struct cms_error *err)
{
    struct cms_change *change = calloc(1, sizeof(*change));

    if (change)
        change->service = &cms->mirrors;
    else
        cms_error_set(err, ENOMEM, "out of memory");
    return change;
}

void cms_change_close(struct cms_change *change)
{
    int saved_errno = errno;

    if (change) {
        cms_stream_close(change->answer);
        for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
            free(change->values[i]);
        buffer_release(&change->attrs);
        buffer_release(&change->body);
    }
    free(change);
    errno = saved_errno;
}

int cms_change_set(struct cms_change *change, const char *key, const char *value, struct cms_error *err)
{
    if (!key || !value)
        return cms_error_set(err, EINVAL, "a change needs a key and a value");
    for (size_t i = 0; i < ARRAY_SIZE(keys); i++) {
        if (strcmp(key, keys[i]) != 0)
            continue;
        char *copy = strdup(value);
        if (!copy)
            return cms_error_set(err, ENOMEM, "out of memory");
        free(change->values[i]);
        change->values[i] = copy;
        return 0;
    }
    return cms_error_set(err, EINVAL, "a change has no '%s' to set", key);
}

int cms_change_set_attr(struct cms_change *change, const char *key, const char *value, struct cms_error *err)
{
    if (!key || !key[0] || !value)
        return cms_error_set(err, EINVAL, "an attribute needs a name and a value");
    fields_set(&change->attrs, span_of(key), span_of(value));
    return change->attrs.failed ? cms_error_set(err, ENOMEM, "out of memory") : 0;
}

static struct cms_row *post(struct cms_change *change, const char *path, const struct cms_query *query,
                            struct span body, struct cms_error *err)
{
    char id[DELIVERY_ID_SIZE], param[sizeof("request=") + DELIVERY_ID_SIZE];

    if (delivery_draw_id(id, err) < 0)
        return NULL;
    snprintf(param, sizeof(param), "request=%s", id);
    const struct exchange_request request = { "POST", path, span_of(param), body };
    cms_stream_close(change->answer);
    change->answer = answer_open(change->service, &request, query, err);
    if (answer_take_row(change->answer, err) < 0)
        return NULL;
    service_note_change(change->service, cms_row_number(&change->answer->row, "change"));
    return &change->answer->row;
}

static void add_member(struct buffer *body, const char *key, const char *value)
{
    buffer_printf(body, "%c\"%s\":", buffer_len(body) ? ',' : '{', key);
    text_add_json(body, span_of(value));
}

static void begin_body(struct cms_change *change, const char *nodes, size_t key_count)
{
    buffer_clear(&change->body);
    add_member(&change->body, "nodes", nodes);
    for (size_t i = 0; i < key_count; i++)
        if (change->values[i])
            add_member(&change->body, keys[i], change->values[i]);
}

static struct cms_row *post_body(struct cms_change *change, const char *path, struct cms_error *err)
{
    buffer_add_char(&change->body, '}');
    if (!change->body.failed && !change->attrs.failed)
        return post(change, path, NULL, buffer_span(&change->body), err);
    cms_error_set(err, ENOMEM, "out of memory");
    return NULL;
}

struct cms_row *cms_node_set(struct cms_change *change, const char *nodes, struct cms_error *err)
{
    begin_body(change, nodes, ARRAY_SIZE(keys));
    if (buffer_len(&change->attrs)) {
        buffer_add_text(&change->body, ",\"attrs\":");
        buffer_add_span(&change->body, buffer_span(&change->attrs));
    }
    return post_body(change, "/v1/node/set", err);
}

struct cms_row *cms_node_clear(struct cms_change *change, const char *nodes, struct cms_error *err)
{
    begin_body(change, nodes, KEYS_OF_CLEAR);
    return post_body(change, "/v1/node/clear", err);
}

struct cms_row *cms_node_note(struct cms_change *change, const char *nodes, const char *note,
                              struct cms_error *err)
{
    begin_body(change, nodes, 0);
    add_member(&change->body, "note", note);
    return post_body(change, "/v1/node/note", err);
}

struct cms_row *cms_node_import(struct cms_change *change, const void *file, size_t len,
                                struct cms_error *err)
{
    /* A query carries the local zone, in which the file's times are read. */
    struct cms_query *query = cms_query_create(err);
    struct cms_row *row = query ? post(change, "/v1/node/import", query, span_make(file, len), err) : NULL;

    cms_query_destroy(query);
    return row;
}

int cms_node_set_state(struct cms *cms, const char *nodes, enum cms_node_state state, const char *reason,
                       struct cms_error *err)
{
    if (!cms_node_state_name(state))
        return cms_error_set(err, EINVAL, "%d is no node state", (int)state);
    struct cms_change *change = cms_change_open(cms, err);
    bool done = change && cms_change_set(change, "state", cms_node_state_name(state), err) == 0 &&
                (!reason || cms_change_set(change, "reason", reason, err) == 0) &&
                cms_node_set(change, nodes, err);

    cms_change_close(change);
    return done ? 0 : -1;
}
