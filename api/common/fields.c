#include "common/fields.h"

#include "common/text.h"

static void open_member(struct buffer *object)
{
    size_t len = buffer_len(object);

    buffer_truncate(object, len ? len - 1 : 0);
    buffer_add_char(object, len ? ',' : '{');
}

/* Many JSON readers, ours among them, refuse a NUL in a key. */
static void add_key(struct buffer *out, struct span key)
{
    struct buffer clean = { 0 };

    if (!key.len || !memchr(key.data, '\0', key.len)) {
        text_add_json(out, key);
        return;
    }
    text_add_clean(&clean, key);
    text_add_json(out, buffer_span(&clean));
    out->failed |= clean.failed;
    buffer_release(&clean);
}

void fields_add(struct buffer *object, struct span key, struct span value)
{
    open_member(object);
    add_key(object, key);
    buffer_add_char(object, ':');
    text_add_json(object, value);
    buffer_add_char(object, '}');
}

static bool next_string(struct span *rest, struct span *inside)
{
    /* One byte of punctuation and the opening quote come first. */
    for (size_t i = 2; i < rest->len; i += rest->data[i] == '\\' ? 2 : 1) {
        if (rest->data[i] == '"') {
            *inside = span_make(rest->data + 2, i - 2);
            *rest = span_after(*rest, i + 1);
            return true;
        }
    }
    return false;
}

bool fields_next(struct span *rest, struct span *encoded_key, struct span *encoded_value)
{
    return next_string(rest, encoded_key) && next_string(rest, encoded_value);
}

static bool key_is(struct span encoded, struct span key)
{
    if (!memchr(encoded.data, '\\', encoded.len))
        return span_equal(encoded, key);

    struct buffer quoted = { 0 };
    add_key(&quoted, key);
    bool equal = span_equal(buffer_span(&quoted), span_make(encoded.data - 1, encoded.len + 2));
    buffer_release(&quoted);
    return equal;
}

static bool find_value(struct span object, struct span key, struct span *encoded_value)
{
    struct span encoded_key;

    while (fields_next(&object, &encoded_key, encoded_value))
        if (key_is(encoded_key, key))
            return true;
    return false;
}

bool fields_get(struct span object, struct span key, struct buffer *out)
{
    struct span encoded;

    if (!find_value(object, key, &encoded))
        return false;
    text_decode_json(out, encoded);
    return true;
}

void fields_set(struct buffer *object, struct span key, struct span value)
{
    struct span whole = buffer_span(object), old;
    struct buffer changed = { .failed = object->failed };

    if (!find_value(whole, key, &old)) {
        fields_add(object, key, value);
        return;
    }
    size_t opening_quote = (size_t)(old.data - whole.data) - 1;
    buffer_add(&changed, whole.data, opening_quote);
    text_add_json(&changed, value);
    buffer_add_span(&changed, span_after(whole, opening_quote + old.len + 2));
    buffer_release(object);
    *object = changed;
}
