/* A record is its numbers, the lengths of its parts and then the parts. The head has a fixed size, so that
 * neither direction branches on it. */
#include "logmgr/journal/record_codec.h"

#include "logmgr/journal/little_endian.h"

enum {
    NAME_PARTS = PART_FIELDS, /* those before it have a length of one byte */
    HEAD_SIZE = 8 + 8 + 4 + 3 + NAME_PARTS + 4 + 4,
    FLAG_TRUSTED = 1,
    FLAG_IMPORTED = 2,
};

_Static_assert(RECORD_NAME_MAX <= UINT8_MAX, "a name's length must fit a byte");

void record_encode(struct buffer *out, const struct record *record)
{
    size_t size = HEAD_SIZE;

    for (int part = 0; part < RECORD_PARTS; part++)
        size += record->parts[part].len;
    char *head = buffer_reserve(out, size);
    if (!head)
        return;
    char *text = head + HEAD_SIZE;
    put_u64(&head, (uint64_t)record->time);
    put_u64(&head, (uint64_t)record->received);
    put_u32(&head, record->count);
    put_u8(&head, record->priority);
    put_u8(&head, record->source);
    put_u8(&head, (record->trusted ? FLAG_TRUSTED : 0) | (record->imported ? FLAG_IMPORTED : 0));
#pragma GCC unroll 16
    for (int part = 0; part < RECORD_PARTS; part++) {
        struct span bytes = record->parts[part];
        if (part < NAME_PARTS)
            put_u8(&head, (uint8_t)bytes.len);
        else
            put_u32(&head, (uint32_t)bytes.len);
        if (bytes.len)
            text = mempcpy(text, bytes.data, bytes.len);
    }
    buffer_commit(out, size);
}

static bool is_sound(const struct record *record)
{
    return record->count > 0 && record->priority < RECORD_FACILITIES * RECORD_SEVERITIES &&
           record->source < RECORD_SOURCES && record->fields.len <= RECORD_FIELDS_MAX &&
           record->message.len <= RECORD_MESSAGE_MAX;
}

bool record_decode(struct span *bytes, struct record *record)
{
    const char *start = bytes->data, *head = start;
    size_t available = bytes->len, size = HEAD_SIZE;

    if (available < HEAD_SIZE)
        return false;
    record->time = (int64_t)take_u64(&head);
    record->received = (int64_t)take_u64(&head);
    record->count = take_u32(&head);
    record->priority = take_u8(&head);
    record->source = take_u8(&head);
    unsigned flags = take_u8(&head);
    record->trusted = flags & FLAG_TRUSTED;
    record->imported = flags & FLAG_IMPORTED;
    record->cname = span_of(NULL);
#pragma GCC unroll 16
    for (int part = 0; part < RECORD_PARTS; part++) {
        size_t len = part < NAME_PARTS ? take_u8(&head) : take_u32(&head);
        if (len > available - size)
            return false;
        record->parts[part] = span_make(start + size, len);
        size += len;
    }
    if (flags > (FLAG_TRUSTED | FLAG_IMPORTED) || !is_sound(record))
        return false;
    *bytes = span_after(*bytes, size);
    return true;
}
