/* format_pbs.c - the accounting logs of PBS Professional, OpenPBS and Torque:
 * 03/31/2025 10:59:35;E;4215033.server;user=ada exec_host=n1/0+n2/0 Exit_status=0 */
#include "common/take.h"
#include "common/timestamp.h"
#include "logmgr/parse/formats.h"
#include "server/memory.h"

#include <stdio.h>

enum {
    EXIT_MEMORY = -27,
    EXIT_WALLTIME = -29,
    EXIT_BY_SHELL = 128, /* plus the signal */
    EXIT_BY_SERVER = 256,
    TERM_SIGNAL = 15,
};

struct kind {
    char letter;
    const char *type, *state;
    const char *time; /* the field that tells when it happened; where the line lacks it, its stamp does */
};

static const struct kind kinds[] = {
    { 'Q', "job.submit", "PENDING", "submit" },
    { 'S', "job.start", "RUNNING", "start" },
    { 'E', "job.end", NULL, "end" },
    { 'R', "job.requeue", "REQUEUED", "end" },
    { 'D', "job.end", "CANCELLED", "end" },
    { 'A', "job.end", "FAILED", "end" },
    { 'B', "reservation.start", NULL, "start" },
    { 'F', "reservation.end", NULL, "end" },
    { 'K', "reservation.end", NULL, "end" },
    { 'k', "reservation.end", NULL, "end" },
};

struct pbs_key {
    const char *ours, *theirs;
};

static const struct pbs_key job_keys[] = {
    { "name", "jobname" },    { "user", "user" },          { "account", "account" },
    { "partition", "queue" }, { "reservation", "resvID" },
};
static const struct pbs_key time_keys[] = { { "submit", "ctime" }, { "start", "start" }, { "end", "end" } };

static bool is_key_char(char c)
{
    return c != ' ' && c != '=';
}

static struct span take_value(struct span *rest)
{
    char quote = take_peek(*rest);

    if ((quote != '"' && quote != '\'') || !memchr(rest->data + 1, quote, rest->len - 1))
        return take_until(rest, ' ');
    take_char(rest, quote);
    struct span value = take_until(rest, quote);
    take_char(rest, quote);
    return value;
}

/* Torque does not quote a user's text, so a key with two values has none, unless it opens the list. */
static struct span find_value(struct span pairs, const char *key)
{
    struct span found = { 0 };

    for (bool first = true; pairs.len; first = false, take_spaces(&pairs)) {
        struct span name = take_while(&pairs, is_key_char);
        if (!take_char(&pairs, '='))
            continue;
        struct span value = take_value(&pairs);
        if (!span_is(name, key))
            continue;
        if (first || (found.data && !span_equal(found, value)))
            return first ? value : span_of(NULL);
        found = value;
    }
    return found;
}

static bool is_host_char(char c)
{
    return !ascii_is_one_of(c, "/:+()");
}

/* n1/0*8+n2/0-3, or (n1:ncpus=8)+(n2:ncpus=4). Returns the first host, which runs the script. */
static struct span add_hosts(struct finding *finding, struct span list)
{
    struct nodeset *nodes = memory_require(nodeset_create());
    struct span first = { 0 };

    for (; list.len; take_until(&list, '+'), take_char(&list, '+')) {
        take_char(&list, '(');
        struct span host = take_while(&list, is_host_char);
        if (host.len && nodeset_add_name(nodes, host) < 0)
            memory_require(NULL);
        first = first.len ? first : host;
    }
    finding_add_nodes(finding, nodes);
    return first;
}

static const char *choose_state(int status, struct span pairs)
{
    int64_t limit = finding_read_duration(find_value(pairs, "Resource_List.walltime"));
    bool overran = limit > 0 && finding_read_duration(find_value(pairs, "resources_used.walltime")) >= limit;

    if (status == 0)
        return "COMPLETED";
    if (status == EXIT_WALLTIME || (overran && (status < 0 || status > EXIT_BY_SHELL)))
        return "TIMEOUT";
    if (status == EXIT_MEMORY)
        return "OUT_OF_MEMORY";
    return status == EXIT_BY_SERVER + TERM_SIGNAL ? "CANCELLED" : "FAILED";
}

static void add_outcome(struct finding *finding, const struct kind *kind, struct span pairs)
{
    struct span text = find_value(pairs, "Exit_status"), digits = text;
    bool negative = take_char(&digits, '-');
    char signal[16];
    int status;

    finding_add_text(finding, "state", kind->state);
    if (!take_number(&digits, 1, 9, &status) || digits.len)
        return;
    status = negative ? -status : status;
    if (!kind->state)
        finding_add_text(finding, "state", choose_state(status, pairs));
    finding_add(finding, "exit_code", text);
    snprintf(signal, sizeof(signal), "%d", status - EXIT_BY_SERVER);
    finding_add_text(finding, "signal", status > EXIT_BY_SERVER ? signal : NULL);
}

static void add_job(struct finding *finding, const struct kind *kind, struct span id, struct span pairs)
{
    finding->record->job = id;
    for (size_t i = 0; i < ARRAY_SIZE(job_keys); i++)
        finding_add(finding, job_keys[i].ours, find_value(pairs, job_keys[i].theirs));
    finding_add(finding, "exec_host", add_hosts(finding, find_value(pairs, "exec_host")));
    add_outcome(finding, kind, pairs);
}

static void add_reservation(struct finding *finding, struct span id, struct span pairs)
{
    finding_add(finding, "reservation", id);
    finding_add(finding, "users", find_value(pairs, "authorized_users"));
    add_hosts(finding, find_value(pairs, "nodes"));
}

/* The times in the list need no zone, so they are better than the line's stamp. */
static void add_times(struct finding *finding, const struct kind *kind, struct span pairs)
{
    for (size_t i = 0; i < ARRAY_SIZE(time_keys); i++) {
        int64_t time = finding_read_time(finding, find_value(pairs, time_keys[i].theirs));
        if (strcmp(time_keys[i].ours, kind->time) == 0)
            time = finding->record->time = time == RECORD_NO_TIME ? finding->record->time : time;
        finding_add_time(finding, time_keys[i].ours, time);
    }
}

static void add_event(struct finding *finding, const struct kind *kind, struct span full_id,
                      struct span pairs)
{
    struct span id = take_until(&full_id, '.');

    finding_begin(finding, kind->type, "pbs");
    if (take_char(&full_id, '.'))
        finding_add(finding, "cluster", full_id);
    if (span_starts_with(finding->record->type, "job."))
        add_job(finding, kind, id, pairs);
    else
        add_reservation(finding, id, pairs);
    add_times(finding, kind, pairs);
}

static bool take_stamp(struct span *rest, struct finding *finding)
{
    struct timestamp_parts parts = { 0 };

    return take_number(rest, 1, 2, &parts.date.month) && take_char(rest, '/') &&
           take_number(rest, 1, 2, &parts.date.day) && take_char(rest, '/') &&
           take_number(rest, 4, 4, &parts.date.year) && take_spaces(rest) &&
           timestamp_take_clock(rest, &parts) && take_char(rest, ';') &&
           timestamp_from_parts(&parts, finding->zone, finding->near, &finding->record->time);
}

enum format_fit format_pbs(struct format_line *line)
{
    struct finding finding = format_finding(line);
    struct span rest = line->text;

    if (!take_stamp(&rest, &finding))
        return FIT_NONE;
    line->record->message = rest;
    struct span letter = take_until(&rest, ';');
    if (letter.len != 1 || !take_char(&rest, ';'))
        return FIT_NONE;
    struct span id = take_until(&rest, ';');
    take_char(&rest, ';');
    for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
        if (kinds[i].letter == letter.data[0] && ascii_is_alnum(take_peek(id)))
            add_event(&finding, &kinds[i], id, rest);
    return FIT_SURE;
}
