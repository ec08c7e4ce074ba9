#include "stated/agent/kmsg_entry.h"

#include "common/clock.h"
#include "common/take.h"

#include <inttypes.h>
#include <stdio.h>
#include <syslog.h>

enum {
    DIGITS_MAX = 17
};

bool kmsg_take_entry(struct span *rest, struct span *entry)
{
    struct span start = *rest, at = *rest;

    do {
        take_until(&at, '\n');
        if (!take_char(&at, '\n'))
            break;
        *rest = at;
    } while (take_peek(at) == ' ');
    *entry = take_between(start, *rest);
    return entry->len;
}

static bool take_whole(struct span *rest, int64_t *number)
{
    struct span digits = take_while(rest, ascii_is_digit);

    *number = 0;
    for (size_t i = 0; i < digits.len && i < DIGITS_MAX; i++)
        *number = *number * 10 + (digits.data[i] - '0');
    return digits.len && digits.len <= DIGITS_MAX && take_char(rest, ',');
}

static bool is_hex(char c)
{
    return ascii_is_one_of(c, "0123456789abcdef");
}

/* The kernel writes a backslash, and any byte that is not printable ASCII, as \xNN. */
static struct span unescape(struct buffer *out, struct span text)
{
    buffer_clear(out);
    while (text.len) {
        buffer_add_span(out, take_until(&text, '\\'));
        if (text.len >= 4 && text.data[1] == 'x' && is_hex(text.data[2]) && is_hex(text.data[3])) {
            buffer_add_char(out, (char)strtol((char[]){ text.data[2], text.data[3], 0 }, NULL, 16));
            take_bytes(&text, 4);
        } else if (text.len) {
            buffer_add_span(out, take_bytes(&text, 1));
        }
    }
    return buffer_span(out);
}

static void add_properties(struct record *record, struct record_scratch *scratch, struct span lines)
{
    struct buffer value = { 0 };

    for (struct span line; take_line(&lines, &line);) {
        take_spaces(&line);
        struct span key = take_until(&line, '=');
        if (key.len && take_char(&line, '='))
            record_set_field(record, scratch, key, unescape(&value, line));
    }
    buffer_release(&value);
}

int64_t kmsg_parse_entry(struct span entry, int64_t booted, struct record *record,
                         struct record_scratch *scratch)
{
    int64_t priority, number, uptime;
    struct span line;
    char text[48];

    if (!take_line(&entry, &line) || !take_whole(&line, &priority) || !take_whole(&line, &number) ||
        !take_whole(&line, &uptime))
        return -1;
    take_until(&line, ';');
    if (!take_char(&line, ';'))
        return -1;
    *record = RECORD_INIT;
    record->time = booted + uptime;
    /* A program that writes to the device may give any facility but the kernel's. */
    record->priority =
        (uint8_t)(priority < RECORD_FACILITIES * RECORD_SEVERITIES ? priority : LOG_USER | LOG_PRI(priority));
    record->program = span_of(priority < RECORD_SEVERITIES ? "kernel" : "kmsg");
    record->message = unescape(&scratch->parts[PART_MESSAGE], line);
    snprintf(text, sizeof(text), "%" PRId64 ".%06" PRId64, uptime / USEC_PER_SEC, uptime % USEC_PER_SEC);
    record_set_field(record, scratch, span_of("uptime"), span_of(text));
    add_properties(record, scratch, entry);
    return number;
}
