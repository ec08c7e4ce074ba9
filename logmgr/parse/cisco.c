/* cisco.c - headers such as "5121: sw4: *Nov 17 08:15:30.112 UTC: %SYS-5-CONFIG_I: text", in which every item
 * before the percent sign is optional. */
#include "common/take.h"
#include "logmgr/parse/stamp.h"
#include "logmgr/parse/syslog_forms.h"

enum {
    ITEMS_MAX = 5,
    ZONE_NAME_MAX = 7,
};

struct header {
    struct span counter, sequence, host, location, uptime;
    struct stamp stamp;
    bool stamped, clock_unset;
};

static bool is_mnemonic_char(char c)
{
    return ascii_is_alnum(c) || c == '_' || c == '-';
}

struct span cisco_mnemonic(struct span message)
{
    if (!take_char(&message, '%'))
        return span_of(NULL);
    struct span name = take_while(&message, is_mnemonic_char);
    take_spaces(&message);
    bool valid = take_char(&message, ':') && name.len <= RECORD_NAME_MAX && memchr(name.data, '-', name.len);
    return valid ? name : span_of(NULL);
}

/* A star says that the clock was never set, a dot that it has lost its time server. */
static bool take_stamp(struct span *rest, int64_t now, struct header *header)
{
    struct span at = *rest;

    header->clock_unset = take_char(&at, '*');
    take_char(&at, '.');
    if (!stamp_take(&at, now, &header->stamp))
        return false;
    /* The administrator can call the zone anything. */
    if (take_spaces(&at) && take_while(&at, ascii_is_alnum).len > ZONE_NAME_MAX)
        return false;
    if (!take_char(&at, ':'))
        return false;
    *rest = at;
    return header->stamped = true;
}

static bool is_item_char(char c)
{
    return ascii_is_alnum(c) || c == '-' || c == '_' || c == '.' || c == '/';
}

static bool is_uptime_char(char c)
{
    return ascii_is_digit(c) || c == 'y' || c == 'w' || c == 'd' || c == 'h';
}

static struct span *item_slot(struct span word, struct header *header)
{
    if (span_consists_of(word, ascii_is_digit))
        return header->counter.len ? &header->sequence : &header->counter;
    if (ascii_is_digit(word.data[0]) && span_consists_of(word, is_uptime_char))
        return &header->uptime;
    return memchr(word.data, '/', word.len) ? &header->location : &header->host;
}

static bool take_item(struct span *rest, struct header *header)
{
    struct timestamp_parts clock;
    struct span start = *rest, *slot = &header->uptime;

    if (!timestamp_take_clock(rest, &clock)) {
        struct span word = take_while(rest, is_item_char);
        if (!word.len || word.len > RECORD_NAME_MAX)
            return false;
        slot = item_slot(word, header);
    }
    if (slot->len)
        return false;
    *slot = take_between(start, *rest);
    /* Only IOS XR's host, which a card's location follows, has no colon. */
    return take_char(rest, ':') || (slot == &header->host && header->counter.len && take_peek(*rest) == ' ');
}

static bool take_header(struct span *rest, int64_t now, struct header *header)
{
    take_char(rest, ':');
    for (int items = 0; items <= ITEMS_MAX; items++) {
        take_spaces(rest);
        if (take_stamp(rest, now, header)) {
            take_spaces(rest);
            return header->counter.len || header->location.len || !header->host.len ||
                   cisco_mnemonic(*rest).len;
        }
        if (cisco_mnemonic(*rest).len)
            return header->counter.len || !header->host.len; /* a lone word may as well be a tag */
        if (!take_item(rest, header))
            return false;
    }
    return false;
}

static void keep(const struct syslog_job *job, const char *key, struct span value)
{
    if (value.len)
        record_set_field(job->record, job->scratch, span_of(key), value);
}

bool cisco_parse(struct span rest, const struct syslog_job *job)
{
    struct header header = { 0 };

    if (!take_header(&rest, job->context->now, &header))
        return false;
    if (header.stamped && header.clock_unset)
        stamp_keep_text(header.stamp.text, job->record, job->scratch);
    else if (header.stamped)
        stamp_apply(&header.stamp, job->context, job->record, job->scratch);
    if (header.host.len)
        job->record->host = header.host;
    keep(job, "counter", header.counter);
    keep(job, "sequence", header.sequence);
    keep(job, "location", header.location);
    keep(job, "uptime", header.uptime);
    rfc3164_parse_from_tag(rest, job->record);
    return true;
}
