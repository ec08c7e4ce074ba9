#include "logmgr/parse/syslog.h"

#include "common/take.h"
#include "logmgr/parse/syslog_forms.h"

enum {
    PRIORITY_TEXT_MAX = 12
};

/* The first that fits decides. */
static const struct {
    bool (*parse)(struct span rest, const struct syslog_job *job);
    enum syslog_form form;
    bool needs_priority; /* such a header is too like ordinary text to trust by itself */
} forms[] = {
    { rfc5424_parse, SYSLOG_RFC5424, false },
    { rfc3164_parse, SYSLOG_RFC3164, false },
    { cisco_parse, SYSLOG_RFC3164, true },
    { key_value_parse, SYSLOG_RFC3164, false },
    { rfc3164_parse_unstamped, SYSLOG_RFC3164, true },
};

bool syslog_take_priority(struct span *rest, uint8_t *priority)
{
    struct span at = *rest;
    int number;

    if (!take_char(&at, '<') || !take_number(&at, 1, 6, &number) || !take_char(&at, '>') ||
        number >= RECORD_FACILITIES * RECORD_SEVERITIES)
        return false;
    *priority = (uint8_t)number;
    *rest = at;
    return true;
}

/* Returns what stood between the angle brackets, with them. */
static struct span take_bad_priority(struct span *rest)
{
    struct span at = *rest;

    if (!take_char(&at, '<') || take_until(&at, '>').len > PRIORITY_TEXT_MAX || !take_char(&at, '>'))
        return span_of(NULL);
    return take_bytes(rest, rest->len - at.len);
}

static enum syslog_form parse_header(struct span rest, bool has_priority, const struct syslog_job *job)
{
    if (has_priority)
        take_spaces(&rest);
    for (size_t i = 0; i < ARRAY_SIZE(forms); i++)
        if ((has_priority || !forms[i].needs_priority) && forms[i].parse(rest, job))
            return forms[i].form;
    return SYSLOG_NO_HEADER;
}

enum syslog_form syslog_parse(struct span line, const struct syslog_context *context, struct record *record,
                              struct record_scratch *scratch)
{
    struct syslog_job job = { context, record, scratch };
    struct span rest = line, bad_priority = { 0 };

    take_bom(&rest);
    bool has_priority = syslog_take_priority(&rest, &record->priority);
    if (!has_priority)
        bad_priority = take_bad_priority(&rest);

    enum syslog_form form = parse_header(rest, has_priority, &job);
    if (form == SYSLOG_NO_HEADER)
        record->message = has_priority ? rest : line;
    else if (bad_priority.len)
        record_set_field(record, scratch, span_of("priority"), bad_priority);
    return form;
}
