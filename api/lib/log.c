/* log.c - turning what a program logs into JSON lines for the sender. */
#include "common/clock.h"
#include "common/record_json.h"
#include "lib/handle.h"
#include "lib/sender.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

struct cms_record {
    struct record record;
    struct record_scratch scratch;
};

static int submit(struct cms *cms, struct record record, struct span message, bool wait,
                  struct cms_error *err)
{
    struct sender *sender = handle_sender(cms, err);
    struct buffer line = { 0 };

    if (!sender)
        return -1;
    record.received = clock_now();
    if (record.time == RECORD_NO_TIME)
        record.time = record.received;
    if (!record.host.len)
        record.host = span_of(cms->host);
    /* One byte too many makes the manager cut, flag and count it. */
    record.message =
        span_make(message.data, message.len > RECORD_MESSAGE_MAX ? RECORD_MESSAGE_MAX + 1 : message.len);
    buffer_reserve(&line, record.message.len + 512);
    record_add_json_line(&line, &record);
    int result = line.failed ? cms_error_set(err, ENOMEM, "out of memory")
                             : sender_add(sender, buffer_span(&line), wait, err);
    buffer_release(&line);
    return result;
}

int cms_log(struct cms *cms, int priority, const char *program, const char *message, struct cms_error *err)
{
    struct record record = RECORD_INIT;
    char pid[16];

    if (priority < 0 || priority >= RECORD_FACILITIES * RECORD_SEVERITIES)
        return cms_error_set(err, EINVAL, "%d is no priority; use one such as LOG_LOCAL0 | LOG_ERR",
                             priority);
    if (!message)
        return cms_error_set(err, EINVAL, "the message is NULL");
    snprintf(pid, sizeof(pid), "%d", (int)getpid());
    record.source = SOURCE_APP;
    record.priority = (uint8_t)(priority & LOG_FACMASK ? priority : priority | LOG_USER);
    record.program = span_of(program ? program : program_invocation_short_name);
    record.pid = span_of(pid);
    return submit(cms, record, span_of(message), false, err);
}

int cms_log_record(struct cms *cms, const struct cms_record *record, const void *message, size_t len,
                   int flags, struct cms_error *err)
{
    if (flags & ~CMS_LOG_WAIT)
        return cms_error_set(err, EINVAL, "unknown flags %#x", (unsigned)flags);
    return submit(cms, record->record, span_make(message, len), flags & CMS_LOG_WAIT, err);
}

int cms_flush(struct cms *cms, struct cms_error *err)
{
    struct sender *sender = handle_sender(cms, err);

    return sender ? sender_flush(sender, err) : -1;
}

struct cms_record *cms_record_create(struct cms_error *err)
{
    struct cms_record *record = calloc(1, sizeof(*record));

    if (!record) {
        cms_error_set(err, ENOMEM, "out of memory");
        return NULL;
    }
    record->record = RECORD_INIT;
    record->record.source = SOURCE_APP;
    return record;
}

void cms_record_destroy(struct cms_record *record)
{
    if (record)
        record_scratch_release(&record->scratch);
    free(record);
}

static int set_name(struct cms_record *record, const char *key, struct span value, struct cms_error *err)
{
    for (int part = 0; part < PART_ORIGIN; part++) {
        struct buffer *copy = &record->scratch.parts[part];
        if (strcmp(key, record_part_name(part)) == 0) {
            buffer_clear(copy);
            buffer_add_span(copy, value);
            record->record.parts[part] = buffer_span(copy);
            return copy->failed ? cms_error_set(err, ENOMEM, "out of memory") : 0;
        }
    }
    return cms_error_set(err, EINVAL, "a record has no '%s' to set", key);
}

int cms_record_set(struct cms_record *record, const char *key, const char *value, struct cms_error *err)
{
    int facility = record->record.priority / RECORD_SEVERITIES;
    int severity = record->record.priority % RECORD_SEVERITIES;
    int source = record->record.source;

    if (strcmp(key, "facility") == 0)
        facility = record_facility_parse(span_of(value), err);
    else if (strcmp(key, "severity") == 0)
        severity = record_severity_parse(span_of(value), err);
    else if (strcmp(key, "source") == 0)
        source = record_source_parse(span_of(value), err);
    else
        return set_name(record, key, span_of(value), err);
    if (facility < 0 || severity < 0 || source < 0)
        return -1;
    record->record.priority = (uint8_t)(facility * RECORD_SEVERITIES + severity);
    record->record.source = (uint8_t)source;
    return 0;
}

int cms_record_set_field(struct cms_record *record, const char *key, const char *value, struct cms_error *err)
{
    if (!key || !key[0] || !value)
        return cms_error_set(err, EINVAL, "a field needs a name and a value");
    record_set_field(&record->record, &record->scratch, span_of(key), span_of(value));
    return record->record.fields.len ? 0 : cms_error_set(err, ENOMEM, "out of memory");
}

void cms_record_set_time(struct cms_record *record, int64_t time)
{
    record->record.time = time;
}
