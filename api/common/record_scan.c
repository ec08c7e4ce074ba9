#include "common/record_scan.h"

#include "common/fields.h"
#include "common/take.h"
#include "common/text.h"
#include "common/timestamp.h"

void record_scanner_release(struct record_scanner *scanner)
{
    record_scratch_release(&scanner->scratch);
    buffer_release(&scanner->cname);
}

/* rest follows an opening quote. An unclosed string takes it all, so that the next step fails. */
static struct span take_encoded(struct span *rest)
{
    struct span start = *rest;

    for (;;) {
        take_until(rest, '"');
        struct span inside = take_between(start, *rest);
        size_t slashes = 0;
        while (slashes < inside.len && inside.data[inside.len - 1 - slashes] == '\\')
            slashes++;
        if (!take_char(rest, '"') || slashes % 2 == 0)
            return inside;
    }
}

/* opening is the key with its punctuation. An absent member is empty. */
static inline struct span take_word(struct span *rest, const char *opening)
{
    return take_text(rest, opening) ? take_encoded(rest) : span_of(NULL);
}

static inline struct span take_member(struct span *rest, const char *opening, struct buffer *spare)
{
    struct span encoded = take_word(rest, opening);

    if (!encoded.len || !memchr(encoded.data, '\\', encoded.len))
        return encoded;
    buffer_clear(spare);
    text_decode_json(spare, encoded);
    if (spare->failed)
        *rest = span_of(NULL);
    return buffer_span(spare);
}

static struct span take_fields(struct span *rest)
{
    struct span key, value;

    if (!take_text(rest, ",\"fields\":"))
        return span_of(NULL);
    struct span start = *rest;
    while (take_peek(*rest) != '}' && fields_next(rest, &key, &value))
        continue;
    if (!take_char(rest, '}'))
        *rest = span_after(*rest, rest->len);
    return take_between(start, *rest);
}

/* Comparing first letters makes this several times faster than the parsers for users' spellings. */
static int find_word(struct span word, const char *(*name_of)(unsigned), unsigned count)
{
    for (unsigned i = 0; i < count; i++) {
        const char *name = name_of(i);
        if (name[0] == take_peek(word) && span_is(word, name))
            return (int)i;
    }
    return -1;
}

static bool take_names(struct span *rest, struct record *record, struct record_scanner *scanner)
{
    struct buffer *spare = scanner->scratch.parts;

    int source = find_word(take_word(rest, ",\"source\":\""), record_source_name, RECORD_SOURCES);
    record->host = take_member(rest, ",\"host\":\"", &spare[PART_HOST]);
    record->cname = take_member(rest, ",\"cname\":\"", &scanner->cname);
    record->program = take_member(rest, ",\"program\":\"", &spare[PART_PROGRAM]);
    record->pid = take_member(rest, ",\"pid\":\"", &spare[PART_PID]);
    int facility = find_word(take_word(rest, ",\"facility\":\""), record_facility_name, RECORD_FACILITIES);
    int severity = find_word(take_word(rest, ",\"severity\":\""), record_severity_name, RECORD_SEVERITIES);
    record->msgid = take_member(rest, ",\"msgid\":\"", &spare[PART_MSGID]);
    record->type = take_member(rest, ",\"type\":\"", &spare[PART_TYPE]);
    record->job = take_member(rest, ",\"job\":\"", &spare[PART_JOB]);
    record->source = (uint8_t)source;
    record->priority = (uint8_t)(facility * RECORD_SEVERITIES + severity);
    return source >= 0 && facility >= 0 && severity >= 0;
}

static bool take_message(struct span *rest, struct record *record, struct buffer *spare)
{
    record->message = take_member(rest, ",\"message\":\"", spare);
    struct span exact = take_word(rest, ",\"message_base64\":\"");
    if (!exact.len)
        return true;
    buffer_clear(spare);
    bool is_sound = text_decode_base64(spare, exact) && !spare->failed;
    record->message = buffer_span(spare);
    return is_sound;
}

static bool take_count(struct span *rest, uint32_t *count)
{
    if (!take_text(rest, ",\"count\":"))
        return false;
    struct span digits = take_while(rest, ascii_is_digit);
    *count = 0;
    for (size_t i = 0; i < digits.len; i++)
        *count = *count * 10 + (uint32_t)(digits.data[i] - '0');
    return *count > 0;
}

bool record_scan(struct record *record, struct span members, struct record_scanner *scanner)
{
    struct span *rest = &members;

    if (!timestamp_parse_rfc3339(take_word(rest, "\"time\":\""), NULL, &record->time) ||
        !timestamp_parse_rfc3339(take_word(rest, ",\"received\":\""), NULL, &record->received) ||
        !take_names(rest, record, scanner))
        return false;
    record->fields = take_fields(rest);
    if (!take_message(rest, record, &scanner->scratch.parts[PART_MESSAGE]) ||
        !take_count(rest, &record->count))
        return false;
    record->origin = take_member(rest, ",\"origin\":\"", &scanner->scratch.parts[PART_ORIGIN]);
    record->trusted = take_text(rest, ",\"trusted\":true");
    if (!record->trusted && !take_text(rest, ",\"trusted\":false"))
        return false;
    record->imported = take_text(rest, ",\"imported\":true");
    return span_is(*rest, "}");
}
