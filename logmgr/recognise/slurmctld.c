/* slurmctld.c - the controller's messages, as Slurm 18.08 to 26.05 word them. */
#include "common/slurm_text.h"
#include "common/take.h"
#include "logmgr/recognise/daemons.h"
#include "logmgr/recognise/shape.h"

/* Which of these open a message differs between versions, and between the file, syslog and systemd. */
static const char *const prefixes[] = {
    "slurmctld: ",   "error: ",         "sched: ",         "sched/backfill: ",      "backfill: ",
    "_start_job: ",  "_job_complete: ", "job_complete: ",  "job_time_limit: ",      "update_node: ",
    "drain_nodes: ", "_drain_node: ",   "node_did_resp: ", "validate_node_specs: ",
};

struct job_wording {
    const char *shape, *type, *state;
};

static const struct job_wording job_wordings[] = {
    { "_slurm_rpc_submit_batch_job: JobId={job} {*}InitPrio=", "job.submit", "PENDING" },
    { "_slurm_rpc_allocate_resources JobId={job} NodeList=(null)", "job.submit", "PENDING" },
    { "_slurm_rpc_allocate_resources JobId={job} NodeList={nodes}", "job.start", "RUNNING" },
    { "Allocate JobId={job} NodeList={nodes} #CPUs={} Partition={partition}", "job.start", "RUNNING" },
    { "Started JobId={job} in {partition} on {nodes}", "job.start", "RUNNING" },
    { "JobId={job} WEXITSTATUS 0", "job.end", "COMPLETED" },
    { "JobId={job} WEXITSTATUS {exit_code}", "job.end", "FAILED" },
    { "JobId={job} WTERMSIG 126", NULL, NULL }, /* no signal: the next line says who cancelled it */
    { "JobId={job} WTERMSIG {signal}", "job.end", "FAILED" },
    { "JobId={job} OOM failure", "job.end", "OUT_OF_MEMORY" },
    { "JobId={job} cancelled by interactive user", "job.end", "CANCELLED" },
    { "JobId={job} cancelled by node failure", "job.end", "NODE_FAIL" },
    { "Killing JobId={job} on failed node {failed_node}", "job.end", "NODE_FAIL" },
    { "Time limit exhausted for JobId={job}", "job.end", "TIMEOUT" },
    { "Reservation ended for JobId={job}", "job.end", "TIMEOUT" },
    { "inactivity time limit reached for JobId={job}", "job.end", "TIMEOUT" },
    { "preempted JobId={job} has been killed", "job.end", "PREEMPTED" },
    { "preempted JobId={job} has been requeued", "job.requeue", "PREEMPTED" },
    { "requeue job JobId={job} due to failure of node {failed_node}", "job.requeue", "NODE_FAIL" },
    { "requeue JobId={job} due to node failure", "job.requeue", "NODE_FAIL" },
    { "requeue JobId={job} per user/system request", "job.requeue", "REQUEUED" },
    { "Requeuing JobId={job}", "job.requeue", "REQUEUED" },
    /* Logged before it is checked, and for any signal, so it ends nothing. */
    { "_slurm_rpc_kill_job: REQUEST_KILL_JOB JobId={job} uid {cancel_uid}", "job.update", "CANCELLED" },
};

struct node_wording {
    const char *shape, *word, *state;
    const char *only_if; /* the line does not say whether the node is also drained */
    const char *reason;
};

static const struct node_wording node_wordings[] = {
    { "node {nodes} state set to {word}", NULL, NULL, NULL, NULL },
    { "node {nodes} reason set to: {reason*}", NULL, NULL, NULL, NULL },
    { "Setting node {nodes} state to {word} with reason:{reason*}", NULL, NULL, NULL, NULL },
    { "Nodes {nodes} not responding, setting DOWN", "DOWN", "down", NULL, "Not responding" },
    { "Nodes {nodes} not responding", "NOT_RESPONDING", "suspect", "up", "Not responding" },
    { "Node {nodes} now responding", "RESPONDING", "up", "suspect", NULL },
    { "node {nodes} returned to service", "IDLE", "up", "down", NULL },
};

static const struct {
    const char *shape, *type;
} reservation_wordings[] = {
    { "Created reservation={reservation}", "reservation.start" },
    { "Updated reservation={reservation}", "reservation.update" },
    { "_slurm_rpc_delete_reservation complete for {reservation}", "reservation.end" },
    { "Reservation {reservation} has no more jobs for {}, ending it", "reservation.end" },
};

static struct span skip_prefixes(struct span text)
{
    struct shape_values stamp;
    struct span before;

    shape_take(&text, "[{}] ", &stamp);
    do {
        before = text;
        for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
            take_text(&text, prefixes[i]);
    } while (text.len < before.len);
    return text;
}

struct job_id {
    struct span number;
    struct span member; /* 5_1 or 10+1 */
};

/* 7, 5_1(7), 10+1(11), or 5_* for the tasks that are still queued. A user may name a task as 5_1 alone. */
static struct job_id read_job_id(struct span text)
{
    struct span rest = text;
    struct job_id id = { .number = take_while(&rest, ascii_is_digit) };

    if (!id.number.len || !(take_char(&rest, '_') || take_char(&rest, '+')) || take_char(&rest, '*'))
        return id;
    if (take_while(&rest, ascii_is_digit).len)
        id.member = take_between(text, rest);
    id.number = take_char(&rest, '(') ? take_while(&rest, ascii_is_digit) : id.member;
    return id;
}

static bool add_job(struct finding *finding, const struct job_wording *wording,
                    const struct shape_values *found)
{
    struct job_id id = read_job_id(shape_value(found, "job"));

    if (!wording->type || !id.number.len)
        return false;
    finding->record->job = id.number;
    finding_begin(finding, wording->type, "slurm");
    finding_add_text(finding, "state", wording->state);
    if (wording->state && strcmp(wording->state, "COMPLETED") == 0)
        finding_add_text(finding, "exit_code", "0");
    for (size_t i = 1; i < found->count; i++) /* the first is the job */
        finding_add_field(finding, found->keys[i], found->values[i]);
    if (id.member.len)
        finding_add(finding, memchr(id.member.data, '+', id.member.len) ? "het_id" : "array_id", id.member);
    return true;
}

void pending_reason_release(struct pending_reason *pending)
{
    buffer_release(&pending->node);
    buffer_release(&pending->reason);
}

/* Returns the reason for a line that has a state. It lasts until the next call. */
static struct span pass_reason(struct pending_reason *pending, struct span node, struct span word,
                               struct span reason)
{
    bool is_awaited = span_equal(node, buffer_span(&pending->node));

    buffer_clear(&pending->node);
    if (word.len)
        return is_awaited && !reason.len ? buffer_span(&pending->reason) : reason;
    buffer_add_span(&pending->node, node);
    buffer_clear(&pending->reason);
    buffer_add_span(&pending->reason, reason);
    return reason;
}

static bool add_node(struct finding *finding, const struct node_wording *wording,
                     const struct shape_values *found, struct pending_reason *pending)
{
    struct span word = wording->word ? span_of(wording->word) : shape_value(found, "word");
    struct span reason = wording->reason ? span_of(wording->reason) : shape_value(found, "reason");
    struct span nodes = shape_value(found, "nodes");

    if (pending && !wording->word)
        reason = pass_reason(pending, nodes, word, reason);
    finding_begin(finding, "node.scheduler", "slurm");
    finding_add(finding, "nodes", nodes);
    if (word.len)
        finding_add_text(finding, "state", wording->state ? wording->state : slurm_node_state(word, NULL));
    finding_add(finding, "scheduler_state", word);
    finding_add(finding, "reason", reason);
    finding_add_text(finding, "only_if", wording->only_if);
    return true;
}

/* Not from the comment, which comes last. */
static struct span find_value(struct span text, const char *shape)
{
    struct shape_values found;
    struct span before, after;

    if (shape_find(text, " comment=", &found, &before, &after))
        text = before;
    shape_find(text, shape, &found, &before, &after);
    return shape_value(&found, "value");
}

static bool add_reservation(struct finding *finding, const char *type, struct span name, struct span rest)
{
    finding_begin(finding, type, "slurm");
    finding_add(finding, "reservation", name);
    finding_add_time(finding, "start", finding_read_time(finding, find_value(rest, " start={value}")));
    finding_add_time(finding, "end", finding_read_time(finding, find_value(rest, " end={value}")));
    finding_add_list(finding, "nodes", find_value(rest, " nodes={value}"));
    finding_add_list(finding, "users", find_value(rest, " users={value}"));
    finding_add_list(finding, "accounts", find_value(rest, " accounts={value}"));
    return true;
}

/* The last one, since "setting name to NAME for JobId=7" quotes its user first. */
static void note_job(struct record *record)
{
    struct span rest = record->message, number = { 0 };
    struct shape_values found;

    while (shape_take(&rest, "{*}JobId={job}", &found))
        number = read_job_id(shape_value(&found, "job")).number;
    if (!record->job.len)
        record->job = number;
}

bool recognise_slurmctld(struct finding *finding, struct pending_reason *pending)
{
    struct span text = skip_prefixes(finding->record->message);
    struct shape_values found;

    note_job(finding->record);
    for (size_t i = 0; i < ARRAY_SIZE(job_wordings); i++)
        if (shape_take(&text, job_wordings[i].shape, &found))
            return add_job(finding, &job_wordings[i], &found);
    for (size_t i = 0; i < ARRAY_SIZE(node_wordings); i++)
        if (shape_take(&text, node_wordings[i].shape, &found))
            return add_node(finding, &node_wordings[i], &found, pending);
    for (size_t i = 0; i < ARRAY_SIZE(reservation_wordings); i++)
        if (shape_take(&text, reservation_wordings[i].shape, &found))
            return add_reservation(finding, reservation_wordings[i].type, found.values[0], text);
    return false;
}
