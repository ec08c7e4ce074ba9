/* format_dmesg.c - the kernel's log, as dmesg and /dev/kmsg print it. */
#include "common/clock.h"
#include "common/take.h"
#include "logmgr/parse/formats.h"
#include "logmgr/parse/stamp.h"
#include "logmgr/parse/syslog_forms.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    KERNEL_NOTICE = 5,
    UPTIME_DIGITS_MAX = 18,
};

/* Seconds since the node started, which say nothing of the time unless that start is known. */
static void keep_uptime(struct format_line *line, struct span seconds)
{
    record_set_field(line->record, line->scratch, span_of("uptime"), seconds);
}

static void keep_uptime_usec(struct format_line *line, struct span digits)
{
    char text[32];
    int64_t usec = 0;

    for (size_t i = 0; i < digits.len; i++)
        usec = usec * 10 + (digits.data[i] - '0');
    snprintf(text, sizeof(text), "%" PRId64 ".%06" PRId64, usec / USEC_PER_SEC, usec % USEC_PER_SEC);
    keep_uptime(line, span_of(text));
}

/* 6,3964,206764307,-;text */
static bool take_kmsg_header(struct span *rest, struct format_line *line)
{
    struct span at = *rest;
    int priority;

    if (!take_number(&at, 1, 3, &priority) || priority >= RECORD_FACILITIES * RECORD_SEVERITIES ||
        !take_char(&at, ',') || !take_while(&at, ascii_is_digit).len || !take_char(&at, ','))
        return false;
    struct span usec = take_while(&at, ascii_is_digit), flags = take_until(&at, ';');
    if (!usec.len || usec.len > UPTIME_DIGITS_MAX || !take_char(&at, ';') ||
        memchr(flags.data, ' ', flags.len))
        return false;
    line->record->priority = (uint8_t)priority;
    keep_uptime_usec(line, usec);
    *rest = at;
    return true;
}

static int take_padded_word(struct span *at, int (*parse)(struct span, struct cms_error *))
{
    if (!ascii_is_letter(take_peek(*at)))
        return -1;
    struct span word = take_while(at, ascii_is_alnum);
    take_spaces(at);
    return take_char(at, ':') ? parse(word, NULL) : -1;
}

/* "kern  :warn  : " */
static bool take_decoded_priority(struct span *rest, uint8_t *priority)
{
    struct span at = *rest;
    int facility = take_padded_word(&at, record_facility_parse);
    int severity = facility < 0 ? -1 : take_padded_word(&at, record_severity_parse);

    if (severity < 0)
        return false;
    take_char(&at, ' ');
    *priority = (uint8_t)(facility * RECORD_SEVERITIES + severity);
    *rest = at;
    return true;
}

/* [   12.345678] */
static bool take_uptime(struct span *rest, struct format_line *line)
{
    struct span at = *rest;

    if (!take_char(&at, '['))
        return false;
    take_spaces(&at);
    struct span start = at;
    if (!take_while(&at, ascii_is_digit).len || !take_char(&at, '.') || !take_while(&at, ascii_is_digit).len)
        return false;
    struct span seconds = take_between(start, at);
    if (!take_char(&at, ']'))
        return false;
    keep_uptime(line, seconds);
    *rest = at;
    return true;
}

/* The comma tells dmesg's ISO form from the stamps of a syslog file. */
static bool take_iso_stamp(struct span *rest, int64_t now, struct stamp *stamp)
{
    struct span at = *rest;

    if (!stamp_take(&at, now, stamp) || !stamp->parts.has_offset ||
        !memchr(stamp->text.data, ',', stamp->text.len))
        return false;
    *rest = at;
    return true;
}

static bool take_stamp(struct span *rest, struct format_line *line)
{
    struct stamp stamp;

    if (stamp_take_bracketed(rest, line->context->now, &stamp) ||
        take_iso_stamp(rest, line->context->now, &stamp))
        stamp_apply(&stamp, line->context, line->record, line->scratch);
    else if (!take_uptime(rest, line))
        return false;
    take_char(rest, ' ');
    return true;
}

enum format_fit format_dmesg(struct format_line *line)
{
    struct record *record = line->record;
    struct span rest = line->text;

    record->priority = KERNEL_NOTICE;
    record->program = span_of("kernel");
    bool sure = take_kmsg_header(&rest, line);
    if (!sure) {
        sure = !syslog_take_priority(&rest, &record->priority) &&
               take_decoded_priority(&rest, &record->priority);
        sure |= take_stamp(&rest, line);
    }
    record->message = rest;
    return sure ? FIT_SURE : FIT_LOOSE;
}
