/* format_sacct.c - the rows of sacct -P and sacct -p. */
#include "common/take.h"
#include "logmgr/parse/formats.h"

static const struct {
    const char *state, *type;
} state_types[] = {
    { "PENDING", "job.submit" },   { "RUNNING", "job.start" },     { "SUSPENDED", "job.start" },
    { "REQUEUED", "job.requeue" }, { "RESIZING", "job.update" },   { "COMPLETED", "job.end" },
    { "FAILED", "job.end" },       { "CANCELLED", "job.end" },     { "TIMEOUT", "job.end" },
    { "NODE_FAIL", "job.end" },    { "PREEMPTED", "job.end" },     { "BOOT_FAIL", "job.end" },
    { "DEADLINE", "job.end" },     { "OUT_OF_MEMORY", "job.end" },
};

static const struct {
    enum sacct_role role;
    const char *key;
} plain_fields[] = {
    { SACCT_CLUSTER, "cluster" },
    { SACCT_NAME, "name" },
    { SACCT_USER, "user" },
    { SACCT_UID, "uid" },
    { SACCT_ACCOUNT, "account" },
    { SACCT_PARTITION, "partition" },
    { SACCT_RESERVATION, "reservation" },
};

struct job_id {
    struct span job, step;
    struct span member; /* 5_1 or 10+1 */
};

struct times {
    int64_t submit, start, end;
};

/* 7, 5_1, 10+1, or 5_[2-9%4] for the tasks that are still queued; then perhaps a step. */
static struct job_id read_id(struct span text)
{
    struct span rest = text;
    struct job_id id = { .job = take_while(&rest, ascii_is_digit) };

    if (id.job.len && take_text(&rest, "_["))
        return id;
    if (id.job.len && (take_char(&rest, '_') || take_char(&rest, '+')) &&
        take_while(&rest, ascii_is_digit).len)
        id.job = id.member = take_between(text, rest);
    if (rest.len && !take_char(&rest, '.'))
        return (struct job_id){ 0 };
    id.step = rest;
    return id;
}

static struct job_id read_ids(const struct span *values)
{
    struct job_id id = read_id(values[SACCT_JOB]), raw = read_id(values[SACCT_RAW_JOB]);

    raw.member = id.member;
    return raw.job.len ? raw : id;
}

static const char *choose_type(struct span state, const struct times *times)
{
    for (size_t i = 0; i < ARRAY_SIZE(state_types); i++)
        if (span_is(state, state_types[i].state))
            return state_types[i].type;
    return times->end != RECORD_NO_TIME     ? "job.end"
           : times->start != RECORD_NO_TIME ? "job.start"
                                            : "job.update";
}

/* A row may tell when a job is expected to start or end, which is not what happened. */
static void settle_times(struct times *times, const char *type, int64_t elapsed)
{
    if (strcmp(type, "job.submit") == 0)
        times->start = times->end = RECORD_NO_TIME;
    else if (strcmp(type, "job.start") == 0)
        times->end = RECORD_NO_TIME;
    else if (times->end == RECORD_NO_TIME && times->start != RECORD_NO_TIME && elapsed >= 0)
        times->end = times->start + elapsed;
}

static void add_fields(struct finding *finding, const struct span *values, const struct job_id *id)
{
    for (size_t i = 0; i < ARRAY_SIZE(plain_fields); i++)
        finding_add(finding, plain_fields[i].key, values[plain_fields[i].role]);
    finding_add_list(finding, "nodes", values[SACCT_NODES]);
    if (id->member.len)
        finding_add(finding, memchr(id->member.data, '+', id->member.len) ? "het_id" : "array_id",
                    id->member);
    finding_add(finding, "step", id->step);
}

static void add_row(struct finding *finding, const struct span *values, const struct job_id *id)
{
    struct span remark = values[SACCT_STATE], state = take_until(&remark, ' ');
    struct times times = { finding_read_time(finding, values[SACCT_SUBMIT]),
                           finding_read_time(finding, values[SACCT_START]),
                           finding_read_time(finding, values[SACCT_END]) };
    const char *type = choose_type(state, &times);

    settle_times(&times, type, finding_read_duration(values[SACCT_ELAPSED]));
    finding->record->job = id->job;
    finding->record->time = times.end != RECORD_NO_TIME     ? times.end
                            : times.start != RECORD_NO_TIME ? times.start
                                                            : times.submit;
    finding_begin(finding, type, "slurm");
    add_fields(finding, values, id);
    finding_add(finding, "state", state);
    if (take_text(&remark, " by "))
        finding_add(finding, "cancel_uid", remark);
    if (strcmp(type, "job.submit") != 0 && strcmp(type, "job.start") != 0)
        finding_add_exit(finding, values[SACCT_EXIT]);
    finding_add_time(finding, "submit", times.submit);
    finding_add_time(finding, "start", times.start);
    finding_add_time(finding, "end", times.end);
}

/* Slurm has words and the Epoch for a time that is not set. */
static bool is_unset(struct span time)
{
    return span_consists_of(time, ascii_is_letter) || !time.len || span_is(time, "0") ||
           span_starts_with(time, "1970-01-01") || span_starts_with(time, "1969-12-31");
}

/* SLURM_TIME_FORMAT or a spreadsheet may have changed them, and the job must not be dated by its import. */
static bool has_readable_times(const struct finding *finding, const struct span *values)
{
    for (int role = SACCT_SUBMIT; role <= SACCT_END; role++)
        if (!is_unset(values[role]) && finding_read_time(finding, values[role]) == RECORD_NO_TIME)
            return false;
    return true;
}

enum format_fit format_sacct(struct format_line *line)
{
    struct span text = span_trim(line->text), values[SACCT_ROLES];
    struct finding finding = format_finding(line);

    if (sacct_columns_read_header(line->columns, text))
        return FIT_HEADER;
    if (!sacct_columns_split(line->columns, text, values))
        return FIT_NONE;
    struct job_id id = read_ids(values);
    if (!id.job.len || !has_readable_times(&finding, values))
        return FIT_NONE;
    add_row(&finding, values, &id);
    return FIT_SURE;
}
