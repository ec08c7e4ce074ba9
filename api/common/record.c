#include "common/record.h"

#include "common/clock.h"
#include "common/fields.h"
#include "common/text.h"
#include "common/timestamp.h"

#define EARLIEST_STAMP (946684800 * USEC_PER_SEC) /* 2000-01-01 */

/* Room for the fields that settling and recognisers add after the limit was applied. */
enum {
    FIELDS_RESERVE = 4096
};

enum {
    UID_DIGITS_MAX = 10
};

void record_scratch_release(struct record_scratch *scratch)
{
    for (int part = 0; part < RECORD_PARTS; part++)
        buffer_release(&scratch->parts[part]);
}

static void replace_part(struct record *record, struct record_scratch *scratch, int part,
                         struct buffer *value)
{
    buffer_release(&scratch->parts[part]);
    scratch->parts[part] = *value;
    record->parts[part] = buffer_span(value);
}

void record_set_field(struct record *record, struct record_scratch *scratch, struct span key,
                      struct span value)
{
    struct buffer *object = &scratch->parts[PART_FIELDS];

    if (!record->fields.len || record->fields.data != buffer_data(object)) {
        buffer_clear(object);
        buffer_add_span(object, record->fields);
    }
    fields_set(object, key, value);
    record->fields = object->failed ? span_of(NULL) : buffer_span(object);
}

static unsigned settle_name(struct record *record, struct record_scratch *scratch, int part)
{
    struct span *name = &record->parts[part];
    unsigned mended = 0;

    if (!text_is_clean(*name)) {
        struct buffer clean = { 0 };
        text_add_clean(&clean, text_cut(*name, RECORD_NAME_MAX + 1));
        replace_part(record, scratch, part, &clean);
        mended |= RECORD_BAD_TEXT;
    }
    if (name->len > RECORD_NAME_MAX) {
        *name = text_cut(*name, RECORD_NAME_MAX);
        mended |= RECORD_TRUNCATED;
    }
    return mended;
}

/* Keeps the members that fit, so that one huge value does not cost the others. The uid always stays:
 * it says whose an untrusted record is, and its user chooses all that comes before it. */
static void cut_fields(struct record *record, struct record_scratch *scratch)
{
    struct span rest = record->fields, key, value;
    struct buffer kept = { 0 };
    bool has_uid = false;

    while (fields_next(&rest, &key, &value)) {
        struct span member = span_make(key.data - 1, (size_t)(value.data - key.data) + value.len + 2);
        bool is_uid = !has_uid && span_is(key, "uid") && value.len <= UID_DIGITS_MAX;
        if (!is_uid && buffer_len(&kept) + member.len + 2 > RECORD_FIELDS_MAX - FIELDS_RESERVE)
            continue;
        has_uid |= is_uid;
        buffer_add_char(&kept, buffer_len(&kept) ? ',' : '{');
        buffer_add_span(&kept, member);
    }
    if (buffer_len(&kept))
        buffer_add_char(&kept, '}');
    if (kept.failed)
        buffer_clear(&kept);
    replace_part(record, scratch, PART_FIELDS, &kept);
}

bool record_believes_time(int64_t stamp, int64_t received)
{
    return stamp >= EARLIEST_STAMP && stamp <= received + USEC_PER_DAY;
}

static unsigned settle_time(struct record *record, struct record_scratch *scratch)
{
    int64_t stamp = record->time;
    struct buffer text = { 0 };

    if (record_believes_time(stamp, record->received))
        return 0;
    record->time = record->received;
    if (stamp == RECORD_NO_TIME)
        return 0;
    timestamp_add(&text, stamp);
    record_set_field(record, scratch, span_of("stamp"), buffer_span(&text));
    buffer_release(&text);
    return RECORD_BAD_STAMP;
}

unsigned record_settle(struct record *record, struct record_scratch *scratch)
{
    unsigned mended = 0;

    if (record->count > INT32_MAX) /* only a relay's batch can say so, and no import would take it back */
        record->count = INT32_MAX;
    for (int part = 0; part < PART_FIELDS; part++)
        if (record->parts[part].len)
            mended |= settle_name(record, scratch, part);
    if (record->message.len > RECORD_MESSAGE_MAX) {
        record->message.len = RECORD_MESSAGE_MAX;
        mended |= RECORD_TRUNCATED;
    }
    if (record->fields.len > RECORD_FIELDS_MAX - FIELDS_RESERVE / 2) {
        cut_fields(record, scratch);
        mended |= RECORD_TRUNCATED;
    }
    if (mended & RECORD_TRUNCATED)
        record_set_field(record, scratch, span_of("truncated"), span_of("true"));
    return mended | settle_time(record, scratch);
}
