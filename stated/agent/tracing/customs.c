#include "stated/agent/tracing/customs.h"

#include "common/clock.h"
#include "common/record_json.h"
#include "common/take.h"
#include "server/memory.h"
#include "server/report.h"
#include "server/switchboard_report.h"
#include "stated/agent/process_job.h"

#include <stdio.h>
#include <sys/param.h>
#include <unistd.h>

#define TELL_EVERY (60 * USEC_PER_SEC)

enum {
    JOBS_MAX = 1024
};

/* Appends the job that the record's process really belongs to, if that can be told. */
static void find_job(struct customs *customs, const json_t *line, int64_t uid, struct buffer *job)
{
    const char *claim = json_text(line, "job"), *pid = json_text(line, "pid");
    char key[RECORD_NAME_MAX + 32];

    snprintf(key, sizeof(key), "%jd:%s", (intmax_t)uid, claim ? claim : "");
    if (claim && json_object_get(customs->jobs, key)) {
        buffer_add_text(job, claim);
        return;
    }
    job_of_process(customs->root, pid ? (int)strtol(pid, NULL, 10) : 0, uid, false, job);
    if (!claim || !span_is(buffer_span(job), claim))
        return;
    if (!customs->jobs || json_object_size(customs->jobs) >= JOBS_MAX) {
        json_decref(customs->jobs);
        customs->jobs = memory_require(json_object());
    }
    json_object_set_new(customs->jobs, key, json_true());
}

/* A record with a uid holds that user's words. Only root and our own user are believed. */
static void encode(struct customs *customs, const json_t *line, struct record *record,
                   struct record_scratch *scratch, struct buffer *cleared)
{
    const char *user = json_text(json_object_get(line, "fields"), "uid");
    int64_t uid = user ? strtoll(user, NULL, 10) : 0;
    bool is_trusted = uid == 0 || uid == geteuid();
    struct buffer job = { 0 };

    if (user && (!is_trusted || !record->job.len)) {
        find_job(customs, line, uid, &job);
        if (record->job.len && !span_equal(record->job, buffer_span(&job)))
            record_set_field(record, scratch, span_of("claimed_job"), record->job);
        record->job = buffer_span(&job);
    }
    record->source = SOURCE_TRACE;
    if (is_trusted)
        spool_encode(customs->spool, cleared, record);
    else
        spool_encode_for_user(customs->spool, cleared, record, uid);
    buffer_release(&job);
}

static void clear_line(struct customs *customs, struct span text, struct buffer *cleared)
{
    json_t *line = json_loadb(text.data, text.len, JSON_ALLOW_NUL, NULL);
    struct record_scratch scratch = { 0 };
    struct record record = RECORD_INIT;
    struct cms_error err = { "it is no JSON" };
    size_t before = buffer_len(cleared);

    if (line && record_from_json(&record, line, &scratch, &err) == 0)
        encode(customs, line, &record, &scratch, cleared);
    else
        report_limited("cms-trace printed a line that is no record: %s", err.text);
    customs->carried += buffer_len(cleared) > before;
    customs->spent += (int64_t)(buffer_len(cleared) - before);
    record_scratch_release(&scratch);
    json_decref(line);
}

void customs_clear(struct customs *customs, struct span lines, int64_t now, struct buffer *cleared)
{
    double earned = (double)(now - customs->drained) / USEC_PER_SEC * (double)customs->bandwidth;

    customs->spent -= (int64_t)MIN(earned, (double)customs->spent);
    customs->drained = now;
    for (struct span line; take_line(&lines, &line);) {
        if (customs->spent < customs->burst)
            clear_line(customs, line, cleared);
        else
            customs->dropped++;
    }
    if (!customs->told || now - customs->told >= TELL_EVERY)
        customs_tell_drops(customs, now, cleared);
}

void customs_tell_drops(struct customs *customs, int64_t now, struct buffer *cleared)
{
    if (!customs->dropped)
        return;
    spool_encode_loss(customs->spool, cleared, "trace", customs->dropped,
                      "trace summaries exceeded agent.tracing.bandwidth, or the spool's room");
    customs->carried += customs->dropped;
    customs->dropped = 0;
    customs->told = now;
}

void customs_release(struct customs *customs)
{
    json_decref(customs->jobs);
}
