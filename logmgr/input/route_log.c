/* route_log.c - POST /v1/log: a JSON record a line, from programs and scripts. */
#include "common/clock.h"
#include "common/record_json.h"
#include "common/text.h"
#include "logmgr/input/http_batch.h"
#include "logmgr/input/routes.h"
#include "server/access.h"
#include "server/log_upload.h"

#include <errno.h>
#include <stdio.h>

struct upload {
    struct http_batch batch;
    const struct caller *caller;
    struct roster *roster; /* for an agent only */
    int64_t now;
};

/* Whatever the line said of these. for_uid may be NULL. */
static int stamp_with_caller(struct upload *upload, struct record *record, const json_t *for_uid,
                             struct cms_error *err)
{
    const struct caller *caller = upload->caller;
    bool may_vouch = access_permits(caller->role, ROLE_AGENT);
    json_int_t number = for_uid && may_vouch ? json_integer_value(for_uid) : caller->uid;
    char uid[24];

    if (for_uid && may_vouch && (!json_is_integer(for_uid) || number < 0 || number > UINT32_MAX))
        return cms_error_set(err, EINVAL, "\"for_uid\" must be a user id");
    record->received = upload->now;
    record->origin = span_of(caller->origin);
    record->trusted = may_vouch && !for_uid;
    record->imported = false;
    if (record->trusted)
        return 0;
    record->source = SOURCE_APP;
    snprintf(uid, sizeof(uid), "%" JSON_INTEGER_FORMAT, number);
    record_set_field(record, &upload->batch.intake.scratch, span_of("uid"), span_of(uid));
    return 0;
}

static int check_host(struct upload *upload, struct span host, struct cms_error *err)
{
    const struct caller *caller = upload->caller;

    if (!caller->node || access_speaks_for(caller, upload->roster ? upload->roster->inventory : NULL, host))
        return 0;
    cms_error_set(err, EACCES, "permission denied: the agent of %s may not speak for '%.*s'", caller->node,
                  (int)text_cut(host, 64).len, host.data);
    http_note_refusal(upload->batch.request, err->text);
    errno = EACCES;
    return -1;
}

static int add_record(void *context, const json_t *object, struct cms_error *err)
{
    struct upload *upload = context;
    struct record record = RECORD_INIT;

    record.source = SOURCE_APP;
    record.host = span_of(upload->caller->host);
    int result = record_from_json(&record, object, &upload->batch.intake.scratch, err);
    if (result == 0)
        result = check_host(upload, record.host, err);
    if (result == 0)
        result = stamp_with_caller(upload, &record, json_object_get(object, "for_uid"), err);
    if (result == 0)
        http_batch_add(&upload->batch, &record);
    return result;
}

void route_log(struct journal *journal, struct roster_keeper *rosters, struct http_request *request)
{
    static const char *const no_params[] = { NULL };
    struct upload upload = { .caller = http_caller(request), .now = clock_now() };
    struct log_upload lines = { .request = request };

    if (http_batch_begin(&upload.batch, request, no_params) < 0)
        return;
    upload.batch.intake.speaks_for_host_only = upload.caller->node != NULL;
    upload.roster = upload.caller->node && rosters ? roster_acquire(rosters, false) : NULL;
    log_upload_read(&lines, add_record, &upload);
    roster_release(upload.roster);
    if (http_batch_commit(&upload.batch, journal) == 0) {
        if (!upload.batch.repeat)
            intake_count(INTAKE_REJECTED, lines.rejected);
        log_upload_answer(&lines);
    }
    log_upload_release(&lines);
    http_batch_release(&upload.batch);
}
