/* key_value.c - the time and host of a line that is all key=value pairs. The line stays whole. */
#include "common/take.h"
#include "common/timestamp.h"
#include "logmgr/parse/syslog_forms.h"

struct pairs {
    struct span date, time, zone, host;
};

static bool take_pair(struct span *rest, struct span *key, struct span *value)
{
    *key = take_until(rest, '=');
    if (!take_char(rest, '=') || memchr(key->data, ' ', key->len))
        return false;
    bool quoted = take_char(rest, '"');
    *value = take_until(rest, quoted ? '"' : ' ');
    take_char(rest, '"');
    take_spaces(rest);
    return true;
}

static struct pairs find_pairs(struct span rest)
{
    struct pairs pairs = { 0 };
    struct span key, value;

    while (take_pair(&rest, &key, &value)) {
        struct span *slot = span_is(key, "date")      ? &pairs.date
                            : span_is(key, "time")    ? &pairs.time
                            : span_is(key, "tz")      ? &pairs.zone
                            : span_is(key, "devname") ? &pairs.host
                                                      : NULL;
        if (slot && !slot->len)
            *slot = value;
    }
    return pairs;
}

bool key_value_parse(struct span rest, const struct syslog_job *job)
{
    struct pairs pairs = find_pairs(rest);
    struct timestamp_parts parts;

    if (!timestamp_take_date(&pairs.date, &parts.date) || !timestamp_take_clock(&pairs.time, &parts))
        return false;
    parts.has_offset = zone_take_offset(&pairs.zone, &parts.offset);
    timestamp_from_parts(&parts, job->context->zone, job->context->now, &job->record->time);
    if (pairs.host.len)
        job->record->host = pairs.host;
    job->record->message = rest;
    return true;
}
