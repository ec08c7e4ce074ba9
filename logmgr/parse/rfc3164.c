/* rfc3164.c - STAMP HOST TAG: MESSAGE, of which any part may be missing. A word that is not plainly part of
 * the header stays in the message. */
#include "common/take.h"
#include "logmgr/parse/stamp.h"
#include "logmgr/parse/syslog_forms.h"
#include "logmgr/parse/tag.h"

static void set_tag(struct record *record, const struct tag *tag)
{
    record->program = tag->program;
    if (tag->pid.len && !span_is(tag->pid, "-"))
        record->pid = tag->pid;
    record->message = tag->message;
}

static void set_host(struct record *record, struct span host)
{
    if (!span_is(host, "-") && !span_is(host, "(none)")) /* what a node without a name yet calls itself */
        record->host = host;
}

static void set_bare_message(struct record *record, struct span message)
{
    struct span mnemonic = cisco_mnemonic(message);

    if (mnemonic.len)
        record->msgid = mnemonic;
    record->message = message;
}

void rfc3164_parse_from_tag(struct span rest, struct record *record)
{
    struct span text = rest;
    struct tag tag;

    take_spaces(&text);
    if (tag_read(text, &tag) || tag_read_spaced(text, &tag))
        set_tag(record, &tag);
    else
        set_bare_message(record, take_text(&text, ": ") ? text : rest);
}

static bool is_address_char(char c)
{
    return ascii_is_digit(c) || ((c | 0x20) >= 'a' && (c | 0x20) <= 'f') || c == ':' || c == '.';
}

/* An IPv6 address, perhaps in brackets or with an interface, or a MAC address. Returns it, or nothing. */
static struct span colon_address(struct span word)
{
    if (word.len > 2 && word.data[0] == '[' && word.data[word.len - 1] == ']')
        word = span_make(word.data + 1, word.len - 2);

    struct span rest = word, digits = take_while(&rest, is_address_char);
    size_t colons = 0;
    if (rest.len && rest.data[0] != '%')
        return span_of(NULL);
    for (size_t i = 0; i < digits.len; i++)
        colons += digits.data[i] == ':';
    bool valid = colons >= 2 && (memmem(digits.data, digits.len, "::", 2) ||
                                 (colons >= 5 && word.data[word.len - 1] != ':'));
    return valid ? word : span_of(NULL);
}

static bool is_host_char(char c)
{
    switch (c) {
    case '=':
    case '"':
    case '[':
    case ']':
    case '<':
    case '>':
    case ',':
    case ';':
    case ':':
    case '|':
    case '%':
    case '{':
    case '*':
        return false;
    default:
        return (unsigned char)c > ' ';
    }
}

static bool is_lower(char c)
{
    return c >= 'a' && c <= 'z';
}

/* "Power", which opens a sentence far more often than it names a host. */
static bool is_capitalised(struct span word)
{
    return take_while(&word, ascii_is_upper).len == 1 && take_while(&word, is_lower).len && !word.len;
}

static bool is_severity(struct span word)
{
    return ascii_is_letter(take_peek(word)) && record_severity_parse(word, NULL) >= 0;
}

/* Whether word, which stands where the host belongs and is no tag, is one. */
static bool names_host(struct span word, const struct tag *next_tag, bool host_is_due,
                       const struct syslog_context *context)
{
    if (word.len > RECORD_NAME_MAX)
        return false;
    if (next_tag && next_tag->certain)
        return true;
    if (!span_consists_of(word, is_host_char) ||
        (word.len > 1 && ascii_is_upper(word.data[1]) && is_severity(word)))
        return false;
    if (!host_is_due)
        return next_tag && !span_consists_of(word, ascii_is_letter);
    return next_tag || context->years ||
           !is_capitalised(word); /* the lines of a file always name their host */
}

/* AIX puts its name into a sentence. */
static bool parse_forwarded(struct span rest, struct record *record)
{
    if (!take_text(&rest, "Message forwarded from ") && !take_text(&rest, "Forwarded from "))
        return false;
    struct span host = take_until(&rest, ' ');
    if (host.len < 2 || host.len > RECORD_NAME_MAX || host.data[--host.len] != ':')
        return false;
    set_host(record, host);
    take_char(&rest, ' ');
    rfc3164_parse_from_tag(rest, record);
    return true;
}

/* syslog(3) writes no host, but some local senders do: this machine's, perhaps without its domain. */
static bool is_own_name(struct span word, struct span own)
{
    return word.len && span_equal(take_until(&word, '.'), take_until(&own, '.'));
}

static bool parse_with_host(struct span rest, bool host_is_due, const struct syslog_job *job)
{
    struct span word = take_until(&rest, ' '), address = colon_address(word);
    struct tag tag;

    if (!take_char(&rest, ' ') || address.len > RECORD_NAME_MAX || (!address.len && tag_read(word, &tag)))
        return false;

    struct span text = rest;
    take_spaces(&text);
    bool tagged = tag_read(text, &tag);
    if (job->context->local
            ? !tagged || !is_own_name(word, job->record->host)
            : !address.len && !names_host(word, tagged ? &tag : NULL, host_is_due, job->context))
        return false;
    set_host(job->record, address.len ? address : word);
    if (tagged)
        set_tag(job->record, &tag);
    else
        rfc3164_parse_from_tag(rest, job->record);
    return true;
}

void rfc3164_parse_from_host(struct span rest, bool host_is_due, const struct syslog_job *job)
{
    struct span text = rest;

    take_char(&rest, ' ');
    take_spaces(&text);
    if (span_starts_with(text, "last message repeated ") || span_starts_with(text, "-- MARK --"))
        job->record->message = text;
    else if (!parse_forwarded(text, job->record) && !parse_with_host(text, host_is_due, job))
        rfc3164_parse_from_tag(rest, job->record);
}

bool rfc3164_parse(struct span rest, const struct syslog_job *job)
{
    struct stamp stamp;

    if (!stamp_take(&rest, job->context->now, &stamp))
        return false;
    stamp_apply(&stamp, job->context, job->record, job->scratch);
    take_char(&rest, ':');
    rfc3164_parse_from_host(rest, stamp.standard, job);
    return true;
}

/* Without a stamp, "backup: done" has a tag, but "Alarm: door open" and "error: no disk" are sentences. */
static bool is_plain_tag(struct span text, const struct tag *tag)
{
    bool spaced = tag->message.len == 0 || text.data[text.len - tag->message.len - 1] == ' ';

    return tag->certain ||
           (spaced && (is_lower(text.data[0]) || text.data[0] == '/') && !is_severity(tag->program));
}

bool rfc3164_parse_unstamped(struct span rest, const struct syslog_job *job)
{
    struct span text = rest, word = take_until(&text, ' '), address = colon_address(word);
    struct tag tag;

    if (!address.len && tag_read(rest, &tag)) {
        if (!is_plain_tag(rest, &tag))
            return false;
    } else if (take_spaces(&text) && tag_read(text, &tag) && tag.certain && word.len <= RECORD_NAME_MAX &&
               (address.len || (span_consists_of(word, is_host_char) && !is_capitalised(word))) &&
               !job->context->local) {
        set_host(job->record, address.len ? address : word);
    } else {
        return parse_forwarded(rest, job->record);
    }
    set_tag(job->record, &tag);
    return true;
}
