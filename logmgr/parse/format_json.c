/* format_json.c - files of JSON lines: journalctl -o json, and cms export. */
#include "common/fields.h"
#include "common/record_json.h"
#include "common/take.h"
#include "logmgr/parse/formats.h"
#include "server/memory.h"

enum {
    USEC_DIGITS_MAX = 17
};

/* Entries that become parts of the record, or only repeat them. */
static const char *const used_keys[] = { "MESSAGE",          "MESSAGE_ID",        "PRIORITY",
                                         "SYSLOG_FACILITY",  "SYSLOG_IDENTIFIER", "SYSLOG_PID",
                                         "SYSLOG_TIMESTAMP", "SYSLOG_RAW",        NULL };
/* Of the many that journald adds to every entry, those worth their space. */
static const char *const kept_journald_keys[] = { "_SYSTEMD_UNIT", "_UID", "_BOOT_ID", NULL };

static bool is_listed(const char *key, const char *const *list)
{
    while (*list && strcmp(*list, key) != 0)
        list++;
    return *list;
}

static bool load_object(struct format_line *line)
{
    struct span text = line->text;

    take_char(&text, '\x1e'); /* journalctl -o json-seq */
    take_spaces(&text);
    if (take_peek(text) == '{')
        line->object = json_loadb(text.data, text.len, JSON_ALLOW_NUL, NULL);
    return line->object;
}

static void add_single_value(struct buffer *out, const json_t *value)
{
    if (json_is_string(value))
        buffer_add(out, json_string_value(value), json_string_length(value));
    else if (json_is_integer(value))
        buffer_printf(out, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
    for (size_t i = 0; i < json_array_size(value); i++)
        buffer_add_char(out, (char)json_integer_value(json_array_get(value, i)));
}

/* A value is a string, an array of bytes, null if it was too large, or an array of those if its key repeats.
 * At most the first limit of the repeats are joined, a line each. */
static struct span read_value(const json_t *value, size_t limit, struct buffer *out)
{
    bool repeated = json_array_size(value) && !json_is_integer(json_array_get(value, 0));

    buffer_clear(out);
    if (!repeated)
        add_single_value(out, value);
    for (size_t i = 0; repeated && i < json_array_size(value) && i < limit; i++) {
        if (buffer_len(out) && !json_is_null(json_array_get(value, i)))
            buffer_add_char(out, '\n');
        add_single_value(out, json_array_get(value, i));
    }
    memory_require_buffer(out);
    return buffer_span(out);
}

/* The value lies in the part's scratch buffer. */
static struct span read_key(struct format_line *line, const char *key, enum record_part part)
{
    return read_value(json_object_get(line->object, key), 1, &line->scratch->parts[part]);
}

static bool read_name(struct format_line *line, const char *key, enum record_part part)
{
    struct span name = read_key(line, key, part);

    if (name.len)
        line->record->parts[part] = name;
    return name.len;
}

static bool read_time(struct format_line *line, const char *key)
{
    struct span digits = read_key(line, key, PART_MESSAGE);

    if (digits.len > USEC_DIGITS_MAX || !span_consists_of(digits, ascii_is_digit))
        return false;
    line->record->time = strtoll(buffer_text(&line->scratch->parts[PART_MESSAGE]), NULL, 10);
    return true;
}

static void read_priority(struct format_line *line)
{
    int severity = record_severity_parse(read_key(line, "PRIORITY", PART_MESSAGE), NULL);
    int facility = record_facility_parse(read_key(line, "SYSLOG_FACILITY", PART_MESSAGE), NULL);

    if (severity < 0)
        severity = line->record->priority % RECORD_SEVERITIES;
    if (facility < 0)
        facility = span_is(read_key(line, "_TRANSPORT", PART_MESSAGE), "kernel")
                       ? 0
                       : line->record->priority / RECORD_SEVERITIES;
    line->record->priority = (uint8_t)(facility * RECORD_SEVERITIES + severity);
}

static void read_fields(struct format_line *line)
{
    struct buffer *fields = &line->scratch->parts[PART_FIELDS], *spare = &line->scratch->parts[PART_MESSAGE];
    const char *key;
    json_t *value;

    buffer_clear(fields);
    json_object_foreach (line->object, key, value)
        if (key[0] == '_' ? is_listed(key, kept_journald_keys) : !is_listed(key, used_keys))
            fields_add(fields, span_of(key), read_value(value, SIZE_MAX, spare));
    memory_require_buffer(fields);
    line->record->fields = buffer_span(fields);
}

/* Of two sources for a part, the first is the one that journalctl shows. */
enum format_fit format_journal(struct format_line *line)
{
    if (!load_object(line))
        return FIT_NONE;

    const json_t *message = json_object_get(line->object, "MESSAGE");
    if (!read_time(line, "_SOURCE_REALTIME_TIMESTAMP") && !read_time(line, "__REALTIME_TIMESTAMP") &&
        !message)
        return FIT_NONE;
    read_name(line, "_HOSTNAME", PART_HOST);
    if (!read_name(line, "SYSLOG_IDENTIFIER", PART_PROGRAM))
        read_name(line, "_COMM", PART_PROGRAM);
    if (!read_name(line, "_PID", PART_PID))
        read_name(line, "SYSLOG_PID", PART_PID);
    read_name(line, "MESSAGE_ID", PART_MSGID);
    read_priority(line);
    read_fields(line);
    if (json_is_null(message)) /* journalctl leaves out a long one unless it is given --all */
        record_set_field(line->record, line->scratch, span_of("truncated"), span_of("true"));
    line->record->message = read_value(message, SIZE_MAX, &line->scratch->parts[PART_MESSAGE]);
    return FIT_SURE;
}

/* Another program's JSON may have a "message" too, and means other things by its keys. */
static bool has_only_record_keys(json_t *object)
{
    const char *key;
    json_t *value;

    json_object_foreach (object, key, value)
        if (!record_json_is_key(key))
            return false;
    return true;
}

enum format_fit format_export(struct format_line *line)
{
    struct record *record = line->record, before = *record;

    if (!load_object(line) || record_from_json(record, line->object, line->scratch, NULL) < 0)
        return FIT_NONE;
    record->received = before.received;
    record->imported = before.imported;
    if (!line->keep_origin) {
        record->origin = before.origin;
        record->trusted = before.trusted;
    }
    return json_object_get(line->object, "received") || has_only_record_keys(line->object) ? FIT_SURE
                                                                                           : FIT_LOOSE;
}
