/* A row is split into members here rather than loaded by jansson, which is ten times slower: text output
 * would otherwise be the slowest part of a large search. */
#include "lib/row.h"

#include "common/text.h"
#include "common/timestamp.h"

#include <endian.h>
#include <errno.h>

#include <jansson.h>

/* The texts lie in row->texts, each with a NUL after it. */
struct member {
    struct span parent, key, value;
};

static inline void skip_space(struct span *rest)
{
    while (rest->len && (unsigned char)rest->data[0] <= ' ')
        *rest = span_after(*rest, 1);
}

static inline bool skip(struct span *rest, char punctuation)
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

/* Texts are cut out of one copy of the line, each ended by a NUL over the punctuation after it. */
static bool copy_line(struct cms_row *row)
{
    static const char padding[sizeof(uint64_t)] = "\\";

    buffer_clear(&row->texts);
    buffer_add_span(&row->texts, row->json);
    buffer_add(&row->texts, padding, sizeof(padding));
    return !row->texts.failed;
}

/* The first quote or backslash from here on; the padding has one. Most texts are too short to repay memchr().
 */
static inline char *find_special(char *text)
{
    const uint64_t ones = UINT64_C(0x0101010101010101);

    for (uint64_t word;; text += sizeof(word)) {
        memcpy(&word, text, sizeof(word));
        uint64_t quotes = le64toh(word) ^ ones * '"', escapes = le64toh(word) ^ ones * '\\';
        uint64_t found = (((quotes - ones) & ~quotes) | ((escapes - ones) & ~escapes)) & ones * 0x80;
        if (found)
            return text + __builtin_ctzll(found) / 8;
    }
}

static bool take_any_text(char *copy, struct span *rest, struct span *text)
{
    struct span value = span_make(rest->data, value_len(*rest));

    if (!value.len)
        return false;
    *rest = span_after(*rest, value.len);
    *text = span_make(copy, value.len);
    if (value.data[0] == '"') { /* decoding never makes it longer */
        json_t *decoded = json_loadb(value.data, value.len, JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL);
        text->len = json_string_length(decoded);
        if (text->len)
            memcpy(copy, json_string_value(decoded), text->len);
        json_decref(decoded);
    }
    copy[text->len] = '\0';
    return true;
}

static inline bool take_text(struct cms_row *row, struct span *rest, struct span *text)
{
    skip_space(rest);
    if (!rest->len)
        return false;
    char *copy = buffer_data(&row->texts) + (rest->data - row->json.data);
    char *end = rest->data[0] == '"' ? find_special(copy + 1) : NULL;

    if (!end || *end != '"')
        return take_any_text(copy, rest, text);
    *end = '\0';
    *text = span_make(copy + 1, (size_t)(end - copy) - 1);
    *rest = span_after(*rest, text->len + 2);
    return true;
}

static inline bool take_key(struct cms_row *row, struct span *rest, struct member *member)
{
    return take_text(row, rest, &member->key) && skip(rest, ':');
}

static inline bool take_value(struct cms_row *row, struct span *rest, struct member *member)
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
    row->list = NULL;
    buffer_clear(&row->members);
    if (!skip(&rest, '{') || !copy_line(row))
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

    if (!row->parsed)
        parse(row);
    const struct member *members = (const struct member *)buffer_data(&row->members);
    for (size_t i = 0, count = buffer_len(&row->members) / sizeof(*members); i < count; i++)
        if (has_name(&members[i], name))
            return members[i].value;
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

const char *cms_row_member(struct cms_row *row, const char *object, size_t index, const char **value)
{
    struct member member;

    for (size_t i = 0; member_at(row, i, &member); i++) {
        if (span_is(member.parent, object) && index-- == 0) {
            if (value)
                *value = member.value.data;
            return member.key.data;
        }
    }
    return NULL;
}

const char *cms_row_field(struct cms_row *row, size_t index, const char **value)
{
    return cms_row_member(row, "fields", index, value);
}

/* Leaves row->from_item at the item. */
static bool seek_item(struct cms_row *row, struct span list, size_t index)
{
    if (row->list != list.data || index < row->item_index) {
        row->list = list.data;
        row->item_index = 0;
        row->from_item = skip(&list, '[') ? list : span_of(NULL);
    }
    for (; row->item_index < index && row->from_item.len; row->item_index++) {
        skip_space(&row->from_item);
        row->from_item = span_after(row->from_item, value_len(row->from_item));
        if (!skip(&row->from_item, ','))
            row->from_item = span_of(NULL);
    }
    skip_space(&row->from_item);
    return value_len(row->from_item) > 0;
}

struct cms_row *cms_row_item(struct cms_row *row, const char *key, size_t index)
{
    struct span list = find(row, key);

    if (!list.len || !seek_item(row, list, index))
        return NULL;
    if (!row->item)
        row->item = calloc(1, sizeof(*row->item));
    if (row->item)
        row_set(row->item, span_make(row->from_item.data, value_len(row->from_item)));
    return row->item;
}

const char *cms_row_item_text(struct cms_row *row, const char *key, size_t index)
{
    struct cms_row *item = cms_row_item(row, key, index);
    struct span rest = row->from_item, text;

    if (!item)
        return NULL;
    return copy_line(item) && take_text(item, &rest, &text) ? text.data : NULL;
}

void row_release(struct cms_row *row)
{
    int saved_errno = errno;

    for (struct cms_row *level = row, *item; level; level = item) {
        item = level->item;
        level->item = NULL;
        buffer_release(&level->members);
        buffer_release(&level->texts);
        buffer_release(&level->message);
        if (level != row)
            free(level);
    }
    errno = saved_errno;
}
