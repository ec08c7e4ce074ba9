#include "triggers/replay/example_records.h"

#include "common/clock.h"
#include "server/memory.h"

#include <sys/param.h>

struct written {
    int64_t at, count;
    const char *parts[RECORD_PARTS], *severity, *facility, *source;
    const config_setting_t *fields;
    bool trusted;
};

#define KEY(name, kind, member)                                                                              \
    {                                                                                                        \
        name, kind, offsetof(struct written, member), false, 0, 0                                            \
    }

static const struct config_key keys[] = {
    { "message", SETTING_TEXT, offsetof(struct written, parts[PART_MESSAGE]), true, 0, 0 },
    { "at", SETTING_DURATION, offsetof(struct written, at), false, 0, 3660 * USEC_PER_DAY },
    { "count", SETTING_NUMBER, offsetof(struct written, count), false, 1, 1000000 },
    KEY("host", SETTING_TEXT, parts[PART_HOST]),
    KEY("program", SETTING_TEXT, parts[PART_PROGRAM]),
    KEY("pid", SETTING_TEXT, parts[PART_PID]),
    KEY("type", SETTING_TEXT, parts[PART_TYPE]),
    KEY("job", SETTING_TEXT, parts[PART_JOB]),
    KEY("severity", SETTING_TEXT, severity),
    KEY("facility", SETTING_TEXT, facility),
    KEY("source", SETTING_TEXT, source),
    KEY("fields", SETTING_GROUP, fields),
    KEY("trusted", SETTING_BOOL, trusted),
};

static int blame(const config_setting_t *group, const char *name, struct cms_error *err)
{
    return config_fail(config_locate(group, name), err, "%s: %s", name, err->text);
}

static int read_numbers(const config_setting_t *group, const struct written *written, struct record *record,
                        struct cms_error *err)
{
    int severity = record_severity_parse(span_of(written->severity), err);
    if (severity < 0)
        return blame(group, "severity", err);
    int facility = record_facility_parse(span_of(written->facility), err);
    if (facility < 0)
        return blame(group, "facility", err);
    int source = record_source_parse(span_of(written->source), err);
    if (source < 0)
        return blame(group, "source", err);

    record->priority = (uint8_t)(facility * RECORD_SEVERITIES + severity);
    record->source = (uint8_t)source;
    record->count = (uint32_t)written->count;
    record->trusted = written->trusted;
    return 0;
}

/* A group inside stands for a key with a dot, which a name in the file cannot have. */
static int read_fields(const config_setting_t *group, const char *prefix, struct record *record,
                       struct record_scratch *scratch, struct cms_error *err)
{
    struct buffer key = { 0 };
    int status = 0;

    for (int i = 0; group && status == 0 && i < config_setting_length(group); i++) {
        const config_setting_t *field = config_setting_get_elem(group, i);
        buffer_clear(&key);
        buffer_printf(&key, "%s%s%s", prefix, *prefix ? "." : "", config_setting_name(field));
        if (config_setting_is_group(field))
            status = read_fields(field, buffer_text(&key), record, scratch, err);
        else if (config_setting_get_string(field))
            record_set_field(record, scratch, buffer_span(&key), span_of(config_setting_get_string(field)));
        else
            status = config_fail(field, err, "'%s' must be text in double quotes", buffer_text(&key));
    }
    buffer_release(&key);
    return status;
}

static int add_for_each_host(const config_setting_t *group, const char *expression, struct record *record,
                             struct tape *tape, struct nodeset *hosts, struct cms_error *err)
{
    struct nodeset *own = memory_require(nodeset_create());
    int status = nodeset_add(own, expression, err) < 0 ? blame(group, "host", err) : 0;

    for (size_t i = 0; i < nodeset_count(own); i++) {
        record->host = nodeset_name(own, i);
        nodeset_add_name(hosts, record->host);
        tape_add(tape, record);
    }
    nodeset_destroy(own);
    return status;
}

static int read_record(const config_setting_t *group, const struct written *written, int64_t start,
                       struct tape *tape, struct nodeset *hosts, struct cms_error *err)
{
    struct record_scratch scratch = { 0 };
    struct record record = { .time = start + written->at, .received = start + written->at };

    for (int part = 0; part < RECORD_PARTS; part++)
        record.parts[part] = span_of(written->parts[part]);
    bool is_read = read_numbers(group, written, &record, err) == 0 &&
                   read_fields(written->fields, "", &record, &scratch, err) == 0 &&
                   add_for_each_host(group, written->parts[PART_HOST], &record, tape, hosts, err) == 0;
    record_scratch_release(&scratch);
    return is_read ? 0 : -1;
}

int64_t example_records_read(const config_setting_t *list, int64_t start, struct tape *tape,
                             struct nodeset *hosts, struct cms_error *err)
{
    int64_t at = 0, last = 0;

    for (int i = 0; list && i < config_setting_length(list); i++) {
        const config_setting_t *group = config_setting_get_elem(list, i);
        struct written written = { .at = at,
                                   .count = 1,
                                   .parts[PART_HOST] = "n1",
                                   .severity = "notice",
                                   .facility = "user",
                                   .source = "syslog",
                                   .trusted = true };
        if (config_read_group(group, keys, ARRAY_SIZE(keys), &written, err) < 0 ||
            read_record(group, &written, start, tape, hosts, err) < 0)
            return -1;
        at = written.at;
        last = MAX(last, at);
    }
    return last;
}
