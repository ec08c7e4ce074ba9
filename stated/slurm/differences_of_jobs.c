/* differences_of_jobs.c - jobs that were queued, started, changed or ended, by what squeue printed. */
#include "stated/slurm/differences.h"

#include "common/take.h"
#include "server/memory.h"
#include "stated/jobs/merge.h"
#include "stated/slurm/commands.h"

#include <errno.h>
#include <sys/wait.h>

enum value {
    VALUE_ID,
    VALUE_STATE,
    VALUE_SUBMIT,
    VALUE_START,
    VALUE_END,
    VALUE_EXIT,
    VALUE_RESTARTS,
    VALUE_ARRAY_JOB,
    VALUE_ARRAY_TASK,
    VALUE_NODES,
    VALUE_EXEC_HOST,
    VALUE_USER,
    VALUE_UID,
    VALUE_ACCOUNT,
    VALUE_PARTITION,
    VALUE_RESERVATION,
    VALUE_NAME,
    VALUES
};

static const struct {
    const char *type;  /* as squeue's --Format calls it */
    const char *field; /* if it goes into every event as it is */
} columns[VALUES] = {
    { "JobID", "job" },           { "State", "state" },
    { "SubmitTime", NULL },       { "StartTime", NULL },
    { "EndTime", NULL },          { "exit_code", NULL },
    { "RestartCnt", NULL },       { "ArrayJobID", NULL },
    { "ArrayTaskID", NULL },      { "NodeList", "nodes" },
    { "BatchHost", NULL },        { "UserName", "user" },
    { "UserID", "uid" },          { "Account", "account" },
    { "Partition", "partition" }, { "Reservation", "reservation" },
    { "Name", "name" },
};

enum phase {
    PHASE_WAITING,
    PHASE_RUNNING,
    PHASE_PASSING, /* its nodes or its outcome are not shown whole */
    PHASE_ENDED
};

struct listed_job {
    struct span values[VALUES];
    enum phase phase;
    int64_t submit, start;
};

struct comparison {
    struct differences *differences;
    const struct shelf *shelf;
    struct string_table listed;
    const struct listed_job *job;
    bool is_known_so, is_known;
};

void differences_add_job_format(struct buffer *out, const char *separator)
{
    for (int i = 0; i < VALUES; i++)
        buffer_printf(out, "%s%s:%s", i ? "," : "", columns[i].type, separator);
}

static bool is_in(struct span word, const char *list)
{
    for (struct span rest = span_of(list); rest.len; take_spaces(&rest))
        if (span_equal(take_until(&rest, ' '), word))
            return true;
    return false;
}

/* A word that we do not know is taken for a job that goes on. */
static enum phase phase_of(const struct listed_job *job)
{
    struct span state = job->values[VALUE_STATE];

    if (is_in(state, "COMPLETED FAILED CANCELLED TIMEOUT NODE_FAIL PREEMPTED BOOT_FAIL DEADLINE "
                     "OUT_OF_MEMORY REVOKED"))
        return PHASE_ENDED;
    if (is_in(state, "COMPLETING REQUEUED STAGE_OUT RESIZING"))
        return PHASE_PASSING;
    return job->values[VALUE_NODES].len && job->start != NO_TIME ? PHASE_RUNNING : PHASE_WAITING;
}

static bool take_job(struct span *rest, const char *separator, struct listed_job *job)
{
    for (int i = 0; i < VALUES; i++) {
        const char *end = rest->len ? memmem(rest->data, rest->len, separator, strlen(separator)) : NULL;
        if (!end)
            return false;
        job->values[i] = take_bytes(rest, (size_t)(end - rest->data));
        take_text(rest, separator);
        if (i != VALUE_NAME && is_in(job->values[i], "(null) n/a N/A"))
            job->values[i].len = 0;
    }
    job->submit = slurm_read_time(job->values[VALUE_SUBMIT]);
    job->start = slurm_read_time(job->values[VALUE_START]);
    job->phase = phase_of(job);
    if (!job->values[VALUE_NODES].len)
        job->start = NO_TIME; /* an estimate, or the time at which it was cancelled */
    return take_char(rest, '\n') && span_consists_of(job->values[VALUE_ID], ascii_is_digit);
}

/* Older versions print the status of wait(2), and newer ones CODE:SIGNAL. */
static void set_exit(json_t *event, struct span text)
{
    int code, signal = 0;
    char digits[16];

    if (!take_number(&text, 1, 9, &code))
        return;
    if (!take_char(&text, ':') || !take_number(&text, 1, 9, &signal)) {
        signal = WIFSIGNALED(code) ? WTERMSIG(code) : 0;
        code = WIFEXITED(code) ? WEXITSTATUS(code) : 0;
    }
    snprintf(digits, sizeof(digits), "%d", code);
    difference_set(event, "exit_code", span_of(digits));
    snprintf(digits, sizeof(digits), "%d", signal);
    difference_set(event, "signal", span_of(signal ? digits : NULL));
}

static void add_event(struct differences *differences, const char *type, const struct listed_job *job)
{
    const struct span *values = job->values;
    json_t *event =
        differences_add(differences, type, "Slurm has job %.*s in state %.*s", (int)values[VALUE_ID].len,
                        values[VALUE_ID].data, (int)values[VALUE_STATE].len, values[VALUE_STATE].data);
    struct buffer array_id = { 0 };

    for (int i = 0; i < VALUES; i++)
        if (columns[i].field)
            difference_set(event, columns[i].field, values[i]);
    if (span_consists_of(values[VALUE_ARRAY_TASK], ascii_is_digit)) {
        buffer_add_span(&array_id, values[VALUE_ARRAY_JOB]);
        buffer_add_char(&array_id, '_');
        buffer_add_span(&array_id, values[VALUE_ARRAY_TASK]);
    }
    difference_set(event, "array_id", buffer_span(&array_id));
    difference_set_time(event, "submit", job->submit);
    difference_set_time(event, "start", job->start);
    if (job->start != NO_TIME)
        difference_set(event, "exec_host", values[VALUE_EXEC_HOST]);
    if (job->phase == PHASE_ENDED) {
        difference_set_time(event, "end", slurm_read_time(values[VALUE_END]));
        set_exit(event, values[VALUE_EXIT]);
    }
    buffer_release(&array_id);
}

/* Slurm does not say how it ended, or when. */
static void add_lost_end(struct differences *differences, const char *type, const struct booking *run)
{
    const char *id = run->texts[BOOKING_ID];
    json_t *event = differences_add(differences, type, "Slurm no longer has this run of job %s", id);

    difference_set(event, "job", span_of(id));
    difference_set_time(event, "start", run->start);
}

static bool is_near(int64_t a, int64_t b)
{
    return a == NO_TIME || b == NO_TIME ? a == b : llabs(a - b) <= MERGE_SLACK;
}

static void compare_run(const struct booking *run, void *context)
{
    struct comparison *comparison = context;
    const struct listed_job *job = comparison->job;
    int64_t now = comparison->differences->time;

    if (!differences_may_concern(comparison->differences, run))
        return;
    if (is_near(run->start, job->start) &&
        (job->start != NO_TIME || run->end == NO_TIME || is_near(run->submit, job->submit))) {
        bool is_whole = run->texts[BOOKING_CLUSTER] && run->texts[BOOKING_USER];
        /* The log may have told of the end since squeue ran. */
        bool has_overtaken = run->end != NO_TIME && job->phase != PHASE_ENDED;
        comparison->is_known = true;
        comparison->is_known_so |=
            has_overtaken || (is_whole && span_is(job->values[VALUE_STATE], run->texts[BOOKING_STATE]));
    } else if (booking_is_running(run, now) && run->start < job->submit &&
               !span_is(job->values[VALUE_RESTARTS], "0")) {
        add_lost_end(comparison->differences, "job.requeue", run);
    }
}

static void compare_listed(struct comparison *comparison, const struct listed_job *job)
{
    static const char *const types[] = {
        [PHASE_WAITING] = "job.submit", [PHASE_RUNNING] = "job.start", [PHASE_ENDED] = "job.end"
    };
    const char *id =
        string_table_get(&comparison->listed, memory_intern(&comparison->listed, job->values[VALUE_ID])).data;

    if (job->phase == PHASE_PASSING)
        return;
    comparison->job = job;
    comparison->is_known = comparison->is_known_so = false;
    shelf_visit_subject(comparison->shelf, booking_subject(BOOKING_JOB, id, NULL), compare_run, comparison);
    if (!comparison->is_known_so)
        add_event(comparison->differences,
                  comparison->is_known && job->phase == PHASE_RUNNING ? "job.update" : types[job->phase],
                  job);
}

/* Slurm forgets an ended job after some minutes, which may pass while nobody polls. */
static void compare_known(const struct booking *run, void *context)
{
    struct comparison *comparison = context;
    int64_t asked_at = comparison->differences->time;

    if (run->end == NO_TIME && run->until > asked_at && run->from < asked_at - MERGE_SLACK &&
        run->texts[BOOKING_CLUSTER] && differences_may_concern(comparison->differences, run) &&
        string_table_find(&comparison->listed, span_of(run->texts[BOOKING_ID])) < 0)
        add_lost_end(comparison->differences, "job.end", run);
}

int differences_of_jobs(struct differences *differences, struct span text, const char *separator,
                        const struct shelf *known, struct cms_error *err)
{
    struct comparison comparison = { .differences = differences, .shelf = known };
    struct listed_job job;

    for (struct span rest = text; rest.len;)
        if (!take_job(&rest, separator, &job))
            return cms_error_set(err, EPROTO, "squeue's answer is not in the format that was asked for");
    while (take_job(&text, separator, &job))
        compare_listed(&comparison, &job);
    shelf_visit(known, compare_known, &comparison);
    string_table_release(&comparison.listed);
    return 0;
}
