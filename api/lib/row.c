/* A row is split into members here rather than loaded by jansson, which is ten times slower: text output
 * would otherwise be the slowest part of a large search. */
#include "lib/row.h"

#include "common/text.h"
#include "common/timestamp.h"

#include <errno.h>

#include <jansson.h>

/* The texts lie in row->texts, each with a NUL after it. */
struct member {
    struct span parent, key, value;
};

static void skip_space(struct span *rest)
{
    while (rest->len && (unsigned char)rest->data[0] <= ' ')
        *rest = span_after(*rest, 1);
}

static bool skip(struct span *rest, char punctuation)
{
    skip_space(rest);
    if (!rest->len || rest->data[0] != punctuation)
        return false;
    *rest = span_after(*rest, 1);
    return true;
}

/* The length of the string that starts rest, with its quotes; 0 if it does not end. */
static size_t string_len(struct span rest)
{
    const char *quote = rest.data, *end = rest.data + rest.len;

    while ((quote = memchr(quote + 1, '"', (size_t)(end - quote - 1)))) {
        const char *escapes = quote;
        while (escapes[-1] == '\\')
            escapes--;
        if ((quote - escapes) % 2 == 0)
            return (size_t)(quote - rest.data) + 1;
    }
    return 0;
}

/* The same for any value. */
static size_t value_len(struct span rest)
{
    size_t len = 0, depth = 0;

    while (len < rest.len) {
        char c = rest.data[len];
        size_t step = c == '"' ? string_len(span_after(rest, len)) : 1;
        if (step == 0 || (depth == 0 && (c == ',' || c == '}' || c == ']' || c == ':' || c == ' ')))
            return step ? len : 0;
        depth += (c == '{' || c == '[') - (c == '}' || c == ']');
        len += step;
    }
    return 0;
}

/* Never takes more room than the value and the punctuation after it, so row->texts does not move. */
static bool take_text(struct cms_row *row, struct span *rest, struct span *text)
{
    skip_space(rest);
    struct span value = span_make(rest->data, value_len(*rest));
    json_t *decoded = NULL;

    if (!value.len)
        return false;
    *rest = span_after(*rest, value.len);
    if (value.data[0] == '"' && memchr(value.data, '\\', value.len)) {
        decoded = json_loadb(value.data, value.len, JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL);
        value = span_make(json_string_value(decoded), json_string_length(decoded));
    } else if (value.data[0] == '"') {
        value = span_make(value.data + 1, value.len - 2);
    }
    *text = span_make(buffer_data(&row->texts) + buffer_len(&row->texts), value.len);
    buffer_add_span(&row->texts, value);
    buffer_add_char(&row->texts, '\0');
    json_decref(decoded);
    return true;
}

static bool take_key(struct cms_row *row, struct span *rest, struct member *member)
{
    return take_text(row, rest, &member->key) && skip(rest, ':');
}

static bool take_value(struct cms_row *row, struct span *rest, struct member *member)
{
    skip_space(rest);
    bool is_null = span_starts_with(*rest, "null");

    if (!take_text(row, rest, &member->value))
        return false;
    if (!is_null)
        buffer_add(&row->members, member, sizeof(*member));
    return true;
}

static bool take_inner_object(struct cms_row *row, struct span *rest, struct span parent)
{
    struct member member = { .parent = parent };

    while (take_key(row, rest, &member) && take_value(row, rest, &member) && skip(rest, ','))
        continue;
    return skip(rest, '}');
}

static void parse(struct cms_row *row)
{
    struct span rest = row->json;
    struct member member = { 0 };

    row->parsed = true;
    buffer_clear(&row->members);
    buffer_clear(&row->texts);
    if (!skip(&rest, '{') || !buffer_reserve(&row->texts, row->json.len + 1))
        return;
    while (take_key(row, &rest, &member) &&
           (skip(&rest, '{') ? take_inner_object(row, &rest, member.key) : take_value(row, &rest, &member)) &&
           skip(&rest, ','))
        continue;
}

/* The index counts from 0; false past the end. */
static bool member_at(struct cms_row *row, size_t index, struct member *member)
{
    if (!row->parsed)
        parse(row);
    if (index >= buffer_len(&row->members) / sizeof(*member))
        return false;
    memcpy(member, buffer_data(&row->members) + index * sizeof(*member), sizeof(*member));
    return true;
}

static bool has_name(const struct member *member, struct span name)
{
    size_t len = member->parent.len;

    if (len == 0)
        return span_equal(member->key, name);
    return name.len > len && name.data[len] == '.' && memcmp(name.data, member->parent.data, len) == 0 &&
           span_equal(member->key, span_after(name, len + 1));
}

static struct span find(struct cms_row *row, const char *key)
{
    struct span name = span_of(key);
    struct member member;

    for (size_t i = 0; member_at(row, i, &member); i++)
        if (has_name(&member, name))
            return member.value;
    return span_of(NULL);
}

const char *cms_row_json(const struct cms_row *row, size_t *len)
{
    *len = row->json.len;
    return row->json.data;
}

const char *cms_row_text(struct cms_row *row, const char *key)
{
    return find(row, key).data;
}

int64_t cms_row_number(struct cms_row *row, const char *key)
{
    const char *text = cms_row_text(row, key);

    return text ? strtoll(text, NULL, 10) : 0;
}

int64_t cms_row_time(struct cms_row *row, const char *key)
{
    int64_t time;

    return timestamp_parse_rfc3339(find(row, key), NULL, &time) ? time : 0;
}

const char *cms_row_message(struct cms_row *row, size_t *len)
{
    struct span message = find(row, "message"), exact = find(row, "message_base64");

    buffer_clear(&row->message);
    if (exact.len && text_decode_base64(&row->message, exact)) {
        const char *bytes = buffer_text(&row->message);
        if (!row->message.failed)
            message = span_make(bytes, buffer_len(&row->message));
    }
    if (len)
        *len = message.len;
    return message.data;
}

const char *cms_row_field(struct cms_row *row, size_t index, const char **value)
{
    struct member member;

    for (size_t i = 0; member_at(row, i, &member); i++) {
        if (span_is(member.parent, "fields") && index-- == 0) {
            if (value)
                *value = member.value.data;
            return member.key.data;
        }
    }
    return NULL;
}

void row_release(struct cms_row *row)
{
    int saved_errno = errno;

    buffer_release(&row->members);
    buffer_release(&row->texts);
    buffer_release(&row->message);
    errno = saved_errno;
}
