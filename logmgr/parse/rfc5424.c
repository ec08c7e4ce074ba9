/* rfc5424.c - VERSION STAMP HOST PROGRAM PID MSGID STRUCTURED-DATA MESSAGE, and headers that fall short of
 * it. */
#include "common/take.h"
#include "logmgr/parse/stamp.h"
#include "logmgr/parse/structured_data.h"
#include "logmgr/parse/syslog_forms.h"

enum {
    NAMES = PART_MSGID + 1, /* the header has them in the record's order */
    EPOCH_DIGITS = 10,
};

struct header_stamp {
    enum {
        STAMP_WRITTEN,
        STAMP_SECONDS,
        STAMP_OTHER
    } kind;
    struct stamp written;
    int64_t time;
    struct span text;
};

static bool is_nil(struct span word)
{
    return word.len == 1 && word.data[0] == '-';
}

static bool is_pid(struct span word)
{
    return is_nil(word) || span_consists_of(word, ascii_is_digit);
}

static bool is_epoch(struct span word, int64_t *time)
{
    struct span digits = word;

    return take_while(&digits, ascii_is_digit).len == EPOCH_DIGITS && timestamp_take_seconds(&word, time) &&
           !word.len;
}

static void take_stamp(struct span *rest, int64_t now, struct header_stamp *stamp)
{
    struct span at = *rest;

    if (stamp_take(&at, now, &stamp->written) && (!at.len || at.data[0] == ' ')) {
        stamp->kind = STAMP_WRITTEN;
        stamp->text = stamp->written.text;
        *rest = at;
        return;
    }
    stamp->text = take_until(rest, ' ');
    stamp->kind = is_epoch(stamp->text, &stamp->time) ? STAMP_SECONDS : STAMP_OTHER;
}

static void apply_stamp(const struct header_stamp *stamp, const struct syslog_job *job)
{
    if (stamp->kind == STAMP_WRITTEN)
        stamp_apply(&stamp->written, job->context, job->record, job->scratch);
    else if (stamp->kind == STAMP_SECONDS)
        job->record->time = stamp->time;
    else if (stamp->text.len && !is_nil(stamp->text))
        stamp_keep_text(stamp->text, job->record, job->scratch);
}

static void take_names(struct span *rest, struct span *names, int count)
{
    for (int i = 0; i < count; i++) {
        take_spaces(rest);
        names[i] = take_until(rest, ' ');
    }
}

static void set_names_and_message(struct record *record, const struct span *names, int count,
                                  struct span rest)
{
    for (int i = 0; i < count; i++)
        if (names[i].len && !is_nil(names[i]))
            record->parts[i] = names[i];
    take_char(&rest, ' ');
    take_bom(&rest);
    record->message = rest;
}

static bool take_data(struct span *rest, const struct syslog_job *job)
{
    struct span at = *rest;

    take_spaces(&at);
    if (take_char(&at, '-') ? at.len && at.data[0] != ' ' && !span_starts_with(at, "\xef\xbb\xbf")
                            : !structured_data_take(&at, job->record, job->scratch))
        return false;
    *rest = at;
    return true;
}

static bool is_tag(struct span word)
{
    return word.len && word.data[word.len - 1] == ':';
}

/* With no structured data to show where the header ends, only words that are plainly part of it are taken. */
static int count_plain_names(const struct span *names, struct span after)
{
    if (is_tag(names[PART_PROGRAM]) || !is_pid(names[PART_PID]))
        return 0;
    return is_nil(names[PART_MSGID]) || span_starts_with(after, " [") ? NAMES : PART_PID + 1;
}

static void parse_short_header(struct span rest, int count, const struct syslog_job *job)
{
    struct span names[NAMES];

    take_names(&rest, names, count);
    if (count)
        set_names_and_message(job->record, names, count, rest);
    else
        rfc3164_parse_from_host(rest, true, job);
}

/* "HOST tag: disk full - check it" has a dash in the right place only by chance. */
static bool is_old_style(const struct span *names)
{
    return is_tag(names[PART_PROGRAM]) && !is_pid(names[PART_PID]);
}

bool rfc5424_parse(struct span rest, const struct syslog_job *job)
{
    struct header_stamp stamp;
    struct span names[NAMES];
    int version;

    if (!take_number(&rest, 1, 1, &version) || !take_spaces(&rest))
        return false;
    take_stamp(&rest, job->context->now, &stamp);
    if (stamp.kind == STAMP_OTHER && version != 1)
        return false;

    struct span after_stamp = rest;
    take_names(&rest, names, NAMES);
    bool sure = version == 1 && stamp.kind != STAMP_OTHER;
    bool plausible = sure || is_nil(stamp.text) || is_pid(names[PART_PID]);
    if (plausible && !is_old_style(names) && take_data(&rest, job)) {
        set_names_and_message(job->record, names, NAMES, rest);
    } else {
        int count = count_plain_names(names, rest);
        if (!sure && count < NAMES)
            return false;
        parse_short_header(after_stamp, count, job);
    }
    apply_stamp(&stamp, job);
    return true;
}
