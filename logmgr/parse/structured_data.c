#include "logmgr/parse/structured_data.h"

#include "common/fields.h"
#include "common/take.h"
#include "server/memory.h"

#include <stdio.h>

#include <xxhash.h>

enum {
    SD_NAME_MAX = 128, /* the RFC says 32, which senders ignore */
    KEY_SIZE = 2 * SD_NAME_MAX + 32,
    SMALL_TABLE = 64,
};

struct key_use {
    uint64_t hash;
    size_t count; /* 0: a free slot */
};

/* Keys are looked up by hash, because one line can hold ten thousand of them. */
struct field_writer {
    struct buffer *object, *unescaped;
    struct key_use *uses;
    size_t slots; /* a power of two, at least twice the number of keys */
};

static bool is_name_char(char c)
{
    return (unsigned char)c > ' ' && c != '=' && c != ']' && c != '[' && c != '"' && c != '\\' && c != 0x7f;
}

static bool take_name(struct span *at, struct span *name)
{
    *name = take_while(at, is_name_char);
    return name->len > 0 && name->len <= SD_NAME_MAX;
}

/* Only a quote ends a value, so a bracket that its sender forgot to escape does no harm. */
static bool take_param(struct span *at, struct span *name, struct span *value)
{
    if (!take_name(at, name) || !take_text(at, "=\""))
        return false;
    for (size_t i = 0; i < at->len; i += at->data[i] == '\\' ? 2 : 1) {
        if (at->data[i] == '"') {
            *value = take_bytes(at, i);
            return take_char(at, '"');
        }
    }
    return false;
}

/* RFC 5424 6.3.3: before any other character, a backslash is itself. */
static struct span unescape(struct span value, struct buffer *out)
{
    if (!memchr(value.data, '\\', value.len))
        return value;
    buffer_clear(out);
    for (size_t i = 0; i < value.len; i++) {
        char next = take_peek(span_after(value, i + 1));
        i += value.data[i] == '\\' && (next == '"' || next == '\\' || next == ']');
        buffer_add_char(out, value.data[i]);
    }
    return buffer_span(out);
}

/* Returns how often the key has now been asked for. */
static size_t count_use(struct field_writer *writer, const char *key, size_t len)
{
    uint64_t hash = XXH3_64bits_withSeed(key, len, (uintptr_t)writer); /* a seed that senders do not know */
    size_t slot = hash & (writer->slots - 1);

    while (writer->uses[slot].count && writer->uses[slot].hash != hash)
        slot = (slot + 1) & (writer->slots - 1);
    writer->uses[slot].hash = hash;
    return ++writer->uses[slot].count;
}

static void write_field(struct field_writer *writer, struct span id, struct span name, struct span value)
{
    char key[KEY_SIZE];
    size_t plain_len = id.len, len, use;

    memcpy(key, id.data, id.len);
    if (name.len) {
        key[id.len] = '.';
        memcpy(key + id.len + 1, name.data, name.len);
        plain_len += 1 + name.len;
    }
    do { /* a numbered key may be taken too, by a parameter of that very name */
        len = plain_len;
        use = count_use(writer, key, len);
        if (use > 1)
            len += (size_t)snprintf(key + len, sizeof(key) - len, ".%zu", use);
    } while (use > 1 && count_use(writer, key, len) > 1);
    fields_add(writer->object, span_make(key, len), name.len ? unescape(value, writer->unescaped) : value);
}

/* Returns how many fields the element makes, or 0 if it is malformed. Without a writer it only checks. */
static size_t take_element(struct span *rest, struct field_writer *writer)
{
    struct span at = *rest, id, name, value;
    size_t params = 0;

    if (!take_char(&at, '[') || !take_name(&at, &id))
        return 0;
    for (take_spaces(&at); !take_char(&at, ']'); take_spaces(&at), params++) {
        if (!take_param(&at, &name, &value))
            return 0;
        if (writer)
            write_field(writer, id, name, value);
    }
    if (!params && at.len && at.data[0] != ' ' && at.data[0] != '[') /* "[sda]: failed" is text */
        return 0;
    if (!params && writer)
        write_field(writer, id, span_of(NULL), span_of(NULL));
    *rest = at;
    return params ? params : 1;
}

static void write_elements(struct span elements, size_t keys, struct record_scratch *scratch)
{
    struct key_use small[SMALL_TABLE] = { 0 };
    /* A syslog message is never built in scratch, so its buffer is free. */
    struct field_writer writer = { &scratch->parts[PART_FIELDS], &scratch->parts[PART_MESSAGE], small,
                                   SMALL_TABLE };

    while (writer.slots < 2 * keys)
        writer.slots *= 2;
    if (writer.slots > SMALL_TABLE)
        writer.uses = memory_alloc(writer.slots, sizeof(*writer.uses));
    buffer_clear(writer.object);
    while (take_element(&elements, &writer))
        ;
    memory_require_buffer(writer.object);
    if (writer.uses != small)
        free(writer.uses);
}

bool structured_data_take(struct span *rest, struct record *record, struct record_scratch *scratch)
{
    struct span start = *rest;
    size_t keys = 0, more;

    while ((more = take_element(rest, NULL)) > 0)
        keys += more;
    if (!keys)
        return false;
    write_elements(take_between(start, *rest), keys, scratch);
    record->fields = buffer_span(&scratch->parts[PART_FIELDS]);
    return true;
}
