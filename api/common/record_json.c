#include "common/record_json.h"

#include "common/fields.h"
#include "common/text.h"
#include "common/timestamp.h"

#include <errno.h>

#define KEY(name) ",\"" name "\":"

/* Inlined, so that the length of each key is a constant. */
__attribute__((always_inline)) static inline void add_text(struct buffer *out, const char *key,
                                                           struct span value)
{
    if (value.len) {
        buffer_add_text(out, key);
        text_add_json(out, value);
    }
}

/* For our own words, which need no escapes. */
__attribute__((always_inline)) static inline void add_word(struct buffer *out, const char *key,
                                                           const char *word)
{
    buffer_add_text(out, key);
    buffer_add_char(out, '"');
    buffer_add_text(out, word);
    buffer_add_char(out, '"');
}

static void add_message(struct buffer *out, const struct record *record)
{
    buffer_add_text(out, "\"message\":");
    if (!text_add_json(out, record->message)) {
        buffer_add_text(out, ",\"message_base64\":\"");
        text_add_base64(out, record->message);
        buffer_add_char(out, '"');
    }
    buffer_add_text(out, KEY("count"));
    buffer_add_number(out, record->count);
}

static void add_sender(struct buffer *out, const struct record *record)
{
    add_text(out, KEY("host"), record->host);
    add_text(out, KEY("cname"), record->cname);
    add_text(out, KEY("program"), record->program);
    add_text(out, KEY("pid"), record->pid);
}

void record_add_json_members(struct buffer *out, const struct record *record)
{
    buffer_add_text(out, "\"time\":\"");
    timestamp_add(out, record->time);
    buffer_add_text(out, "\",\"received\":\"");
    timestamp_add_seconds(out, record->received);
    buffer_add_char(out, '"');
    add_word(out, KEY("source"), record_source_name(record->source));
    add_sender(out, record);
    add_word(out, KEY("facility"), record_facility_name(record->priority / 8));
    add_word(out, KEY("severity"), record_severity_name(record->priority % 8));
    add_text(out, KEY("msgid"), record->msgid);
    add_text(out, KEY("type"), record->type);
    add_text(out, KEY("job"), record->job);
    if (record->fields.len) {
        buffer_add_text(out, KEY("fields"));
        buffer_add_span(out, record->fields);
    }
    buffer_add_char(out, ',');
    add_message(out, record);
    add_text(out, KEY("origin"), record->origin);
    buffer_add_text(out, record->trusted ? KEY("trusted") "true" : KEY("trusted") "false");
    if (record->imported)
        buffer_add_text(out, KEY("imported") "true");
}

void record_add_json_detail(struct buffer *out, const struct record *record, enum record_detail detail)
{
    if (detail == DETAIL_ALL) {
        record_add_json_members(out, record);
        return;
    }
    if (detail == DETAIL_LINE) {
        buffer_add_text(out, "\"time\":\"");
        timestamp_add(out, record->time);
        buffer_add_char(out, '"');
        add_sender(out, record);
        add_word(out, KEY("severity"), record_severity_name(record->priority % 8));
        buffer_add_char(out, ',');
    }
    add_message(out, record);
}

void record_add_json_line(struct buffer *out, const struct record *record)
{
    buffer_add_char(out, '{');
    record_add_json_members(out, record);
    buffer_add_text(out, "}\n");
}

/* A null counts as absent. */
static const json_t *member(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);

    return json_is_null(value) ? NULL : value;
}

static int append_dump(const char *bytes, size_t len, void *out)
{
    buffer_add(out, bytes, len);
    return 0;
}

/* A string's bytes, or any other value as JSON, which then lies in spare. */
static struct span as_text(const json_t *value, struct buffer *spare)
{
    if (json_is_string(value))
        return span_make(json_string_value(value), json_string_length(value));
    buffer_clear(spare);
    json_dump_callback(value, append_dump, spare, JSON_ENCODE_ANY | JSON_COMPACT | JSON_REAL_PRECISION(15));
    return buffer_span(spare);
}

static int read_names(struct record *record, const json_t *object, struct record_scratch *scratch,
                      struct cms_error *err)
{
    for (int part = 0; part < PART_FIELDS; part++) {
        const json_t *value = member(object, record_part_name(part));
        if (!value || (json_is_string(value) && !json_string_length(value)))
            continue;
        if (!json_is_string(value) && !json_is_number(value))
            return cms_error_set(err, EINVAL, "\"%s\" must be a string", record_part_name(part));
        record->parts[part] = as_text(value, &scratch->parts[part]);
    }
    return 0;
}

bool record_json_is_key(const char *key)
{
    static const char *const others[] = { "time",  "source",  "facility", "severity", "message_base64",
                                          "count", "trusted", "imported", "for_uid" };

    for (int part = 0; part < RECORD_PARTS; part++)
        if (strcmp(key, record_part_name(part)) == 0)
            return true;
    for (size_t i = 0; i < ARRAY_SIZE(others); i++)
        if (strcmp(key, others[i]) == 0)
            return true;
    return false;
}

/* Keys that a record lacks become fields. Not so in a line of our own, which has "received": there they are
 * derived, as "cname" is. */
static int read_fields(struct record *record, const json_t *object, struct buffer *out, struct cms_error *err)
{
    const json_t *fields = member(object, "fields"), *extras = member(object, "received") ? NULL : object;
    struct buffer spare = { 0 };
    const char *key;
    json_t *value;

    if (fields && !json_is_object(fields))
        return cms_error_set(err, EINVAL, "\"fields\" must be an object");
    buffer_clear(out);
    json_object_foreach ((json_t *)fields, key, value)
        if (!json_is_null(value))
            fields_add(out, span_of(key), as_text(value, &spare));
    json_object_foreach ((json_t *)extras, key, value)
        if (!json_is_null(value) && !record_json_is_key(key) && !member(fields, key))
            fields_add(out, span_of(key), as_text(value, &spare));
    buffer_release(&spare);
    if (fields || buffer_len(out))
        record->fields = buffer_span(out);
    return out->failed ? cms_error_set(err, ENOMEM, "out of memory") : 0;
}

static int read_message(struct record *record, const json_t *object, struct buffer *out,
                        struct cms_error *err)
{
    const json_t *exact = member(object, "message_base64");
    const json_t *value = exact ? exact : member(object, "message");

    if (!json_is_string(value))
        return cms_error_set(err, EINVAL, value ? "\"message\" must be a string" : "\"message\" is missing");
    record->message = as_text(value, out);
    if (!exact)
        return 0;
    buffer_clear(out);
    if (!text_decode_base64(out, record->message))
        return cms_error_set(err, EINVAL, "\"message_base64\" is not base64");
    record->message = buffer_span(out);
    return out->failed ? cms_error_set(err, ENOMEM, "out of memory") : 0;
}

static int read_time(const json_t *object, const char *key, int64_t *time, struct cms_error *err)
{
    const json_t *value = member(object, key);

    if (value && !(json_is_string(value) && timestamp_parse_rfc3339(as_text(value, NULL), NULL, time)))
        return cms_error_set(err, EINVAL, "\"%s\" must be an RFC 3339 time, such as 2026-12-24T07:26:24Z",
                             key);
    return 0;
}

/* Returns the word's number, or fallback if the key is absent. */
static int read_word(const json_t *object, const char *key, int (*parse)(struct span, struct cms_error *),
                     int fallback, struct cms_error *err)
{
    const json_t *value = member(object, key);
    struct buffer spare = { 0 };
    int number = value ? parse(as_text(value, &spare), err) : fallback;

    buffer_release(&spare);
    return number;
}

static int read_numbers(struct record *record, const json_t *object, struct cms_error *err)
{
    const json_t *count = member(object, "count");
    const json_t *trusted = member(object, "trusted");

    int facility = read_word(object, "facility", record_facility_parse, record->priority / 8, err);
    if (facility < 0)
        return -1;
    int severity = read_word(object, "severity", record_severity_parse, record->priority % 8, err);
    if (severity < 0)
        return -1;
    int source = read_word(object, "source", record_source_parse, record->source, err);
    if (source < 0)
        return -1;
    if (count && (json_integer_value(count) < 1 || json_integer_value(count) > INT32_MAX))
        return cms_error_set(err, EINVAL, "\"count\" must be a whole number from 1 to %d", INT32_MAX);
    record->priority = (uint8_t)(facility * 8 + severity);
    record->source = (uint8_t)source;
    record->count = count ? (uint32_t)json_integer_value(count) : record->count;
    record->trusted = trusted ? json_is_true(trusted) : record->trusted;
    record->imported |= json_is_true(member(object, "imported"));
    return 0;
}

int record_from_json(struct record *record, const json_t *object, struct record_scratch *scratch,
                     struct cms_error *err)
{
    if (!json_is_object(object))
        return cms_error_set(err, EINVAL, "a record must be a JSON object");
    if (read_message(record, object, &scratch->parts[PART_MESSAGE], err) < 0 ||
        read_names(record, object, scratch, err) < 0 ||
        read_fields(record, object, &scratch->parts[PART_FIELDS], err) < 0 ||
        read_time(object, "time", &record->time, err) < 0 ||
        read_time(object, "received", &record->received, err) < 0)
        return -1;
    return read_numbers(record, object, err);
}
