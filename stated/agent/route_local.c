/* route_local.c - POST /v1/log on the node's socket: records into the spool, marked with who sent them. */
#include "common/record_json.h"
#include "common/text.h"
#include "server/log_upload.h"
#include "server/memory.h"
#include "stated/agent/agent.h"
#include "stated/agent/process_job.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

struct visit {
    struct agent *agent;
    const struct caller *caller;
    bool is_trusted;
    char uid[24];
    struct buffer job, lines;
    struct record_scratch scratch;
};

/* What a record said of itself and cannot be vouched for is kept in a field. */
static void overrule(struct visit *visit, struct record *record, struct span *part, const char *truth,
                     const char *field)
{
    if (part->len && (!*truth || !span_is(*part, truth)))
        record_set_field(record, &visit->scratch, span_of(field), *part);
    *part = span_of(truth);
}

static int take_record(void *context, const json_t *object, struct cms_error *err)
{
    struct visit *visit = context;
    struct record record = RECORD_INIT;

    record.source = SOURCE_APP;
    if (record_from_json(&record, object, &visit->scratch, err) < 0)
        return -1;
    record.received = 0; /* whatever it said */
    if (!span_is(record.host, visit->caller->host))
        overrule(visit, &record, &record.host, visit->agent->settings->name, "claimed_host");
    if (!visit->is_trusted || !record.job.len)
        overrule(visit, &record, &record.job, buffer_text(&visit->job), "claimed_job");
    record_set_field(&record, &visit->scratch, span_of("uid"), span_of(visit->uid));
    if (buffer_len(&visit->lines) > SPOOL_ADDITION_MAX) /* the spool will refuse it all */
        return 0;
    if (visit->is_trusted) {
        spool_encode(visit->agent->spool, &visit->lines, &record);
    } else {
        record.source = SOURCE_APP;
        spool_encode_for_user(visit->agent->spool, &visit->lines, &record, visit->caller->uid);
    }
    return 0;
}

static void spool_and_answer(struct visit *visit, struct log_upload *upload,
                             const struct batch_number *number)
{
    struct buffer key = { 0 };
    struct cms_error err;

    /* With the uid in the key, nobody can make another's batches look like repeats. */
    buffer_printf(&key, "%s:", visit->uid);
    text_add_base64(&key, span_of(number->client));
    memory_require_buffer(&visit->lines);
    const struct spool_addition addition = { .lines = buffer_span(&visit->lines),
                                             .key = number->client ? buffer_text(&key) : NULL,
                                             .number = number->batch,
                                             .is_users = true };
    if (addition.lines.len && spool_add(visit->agent->spool, &addition, &err) < 0)
        http_fail(upload->request, errno == EFBIG ? HTTP_STATUS_TOO_LARGE : HTTP_STATUS_UNAVAILABLE, "%s",
                  err.text);
    else
        log_upload_answer(upload);
    buffer_release(&key);
}

void route_local_log(struct http_request *request, void *context)
{
    static const char *const no_params[] = { NULL };
    struct visit visit = { .agent = context, .caller = http_caller(request) };
    struct log_upload upload = { .request = request };
    struct batch_number number;

    if (batch_number_read(&number, request, no_params) < 0)
        return;
    visit.is_trusted = visit.caller->role >= ROLE_WRITER;
    snprintf(visit.uid, sizeof(visit.uid), "%" PRId64, visit.caller->uid);
    job_of_process(visit.agent->root, http_peer_pid(request), visit.caller->uid, visit.is_trusted,
                   &visit.job);
    log_upload_read(&upload, take_record, &visit);
    spool_and_answer(&visit, &upload, &number);
    log_upload_release(&upload);
    record_scratch_release(&visit.scratch);
    buffer_release(&visit.job);
    buffer_release(&visit.lines);
}
