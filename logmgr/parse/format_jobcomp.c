/* format_jobcomp.c - Slurm's jobcomp/filetxt. Nothing in it is quoted, and the user writes the name, the
 * folder and the wckey. So the line is read from both ends, and what lies between those texts counts only if
 * it occurs once. */
#include "common/take.h"
#include "logmgr/parse/formats.h"
#include "logmgr/recognise/shape.h"

#define HEAD "JobId={job} UserId={user*}({uid}) GroupId={*} Name="
#define RUN                                                                                                  \
    " JobState={state} Partition={partition} TimeLimit={} StartTime={start} EndTime={end} NodeList={nodes} " \
    "NodeCnt={} ProcCnt={} WorkDir="
#define CHARGE " ReservationName={reservation} {}={} Account="

/* From the end of the line. Slurm before 16.05 writes none of them. */
struct tail {
    struct span exit, het_offset, het_job, array_task, array_job, submit, cluster;
};

/* Takes " KEY=value" off the end. */
static struct span take_last(struct span *text, const char *key)
{
    const char *space = text->len ? memrchr(text->data, ' ', text->len) : NULL;
    struct span word = space ? span_after(*text, (size_t)(space - text->data) + 1) : span_of(NULL);

    if (!take_text(&word, key) || !take_char(&word, '='))
        return span_of(NULL);
    text->len = (size_t)(space - text->data);
    return word;
}

static struct tail read_tail(struct span text)
{
    struct tail tail;

    while (text.len && text.data[text.len - 1] == ' ')
        text.len--;
    tail.exit = take_last(&text, "ExitCode");
    take_last(&text, "DerivedExitCode");
    tail.het_offset = take_last(&text, "HetJobOffset");
    tail.het_job = take_last(&text, "HetJobId");
    take_last(&text, "PackJobOffset");
    take_last(&text, "PackJobId");
    tail.array_task = take_last(&text, "ArrayTaskId");
    tail.array_job = take_last(&text, "ArrayJobId");
    take_last(&text, "EligibleTime");
    tail.submit = take_last(&text, "SubmitTime");
    tail.cluster = take_last(&text, "Cluster");
    return tail;
}

static void add_member(struct finding *finding, const char *key, struct span job, char mark,
                       struct span member)
{
    struct buffer id = { 0 };

    if (!job.len || !member.len)
        return;
    buffer_add_span(&id, job);
    buffer_add_char(&id, mark);
    buffer_add_span(&id, member);
    finding_add(finding, key, buffer_span(&id));
    buffer_release(&id);
}

static void add_tail(struct finding *finding, struct span text)
{
    struct tail tail = read_tail(text);

    if (!span_is(tail.cluster, "unknown"))
        finding_add(finding, "cluster", tail.cluster);
    finding_add_exit(finding, tail.exit);
    finding_add_time(finding, "submit", finding_read_time(finding, tail.submit));
    add_member(finding, "array_id", tail.array_job, '_', tail.array_task);
    add_member(finding, "het_id", tail.het_job, '+', tail.het_offset);
}

static void add_charge(struct finding *finding, struct span text)
{
    struct shape_values found;
    struct span before, after;

    if (shape_find(text, CHARGE, &found, &before, &after) != 1)
        return;
    finding_add(finding, "reservation", shape_value(&found, "reservation"));
    if (shape_take(&after, "{account*} QOS=", &found))
        finding_add(finding, "account", found.values[0]);
}

static void add_run(struct finding *finding, const struct shape_values *run)
{
    struct span state = shape_value(run, "state");

    finding->record->time = finding_read_time(finding, shape_value(run, "end"));
    finding_add(finding, "state", span_is(state, "PENDING") ? span_of("REQUEUED") : state);
    finding_add(finding, "partition", shape_value(run, "partition"));
    finding_add_list(finding, "nodes", shape_value(run, "nodes"));
    finding_add_time(finding, "start", finding_read_time(finding, shape_value(run, "start")));
    finding_add_time(finding, "end", finding->record->time);
}

/* A requeued job is already pending again when its line is written. */
static const char *choose_type(struct span state)
{
    if (span_is(state, "PENDING") || span_is(state, "REQUEUED"))
        return "job.requeue";
    return span_is(state, "RESIZING") ? "job.update" : "job.end";
}

enum format_fit format_jobcomp(struct format_line *line)
{
    struct finding finding = format_finding(line);
    struct span rest = line->text, name, after_run;
    struct shape_values head, run;

    if (!shape_take(&rest, HEAD, &head) || !span_consists_of(shape_value(&head, "job"), ascii_is_digit))
        return FIT_NONE;
    size_t runs = shape_find(rest, RUN, &run, &name, &after_run);
    if (!runs)
        return FIT_NONE;
    line->record->job = shape_value(&head, "job");
    finding_begin(&finding, runs == 1 ? choose_type(shape_value(&run, "state")) : "job.end", "slurm");
    finding_add(&finding, "user", shape_value(&head, "user"));
    finding_add(&finding, "uid", shape_value(&head, "uid"));
    if (runs == 1) {
        finding_add(&finding, "name", name);
        add_run(&finding, &run);
    }
    add_charge(&finding, after_run);
    add_tail(&finding, after_run);
    return FIT_SURE;
}
