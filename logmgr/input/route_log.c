/* route_log.c - POST /v1/log: a JSON record a line, from programs and scripts. */
#include "common/clock.h"
#include "common/delay.h"
#include "common/record_json.h"
#include "common/text.h"
#include "common/units.h"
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
    int64_t now, sent;     /* on our clock and on the caller's; sent is 0 if it did not say */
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
    record->imported = false;
    delay_add_hop(record, &upload->batch.intake.scratch, upload->sent);
    record->received = upload->now;
    record->origin = span_of(caller->origin);
    record->trusted = may_vouch && !for_uid;
    if (record->trusted)
        return 0;
    /* An agent's summary of a user's program stays one. */
    if (!may_vouch || record->source != SOURCE_TRACE)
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
    static const char *const params[] = { DELAY_SENT_PARAM, NULL };
    const char *sent = http_param(request, DELAY_SENT_PARAM);
    struct upload upload = { .caller = http_caller(request), .now = clock_now() };
    struct log_upload lines = { .request = request };
    struct cms_error err;

    if (sent && units_parse_number(sent, 0, INT64_MAX, &upload.sent, &err) < 0) {
        http_fail(request, HTTP_STATUS_BAD_REQUEST, "parameter '" DELAY_SENT_PARAM "': %s", err.text);
        return;
    }
    if (http_batch_begin(&upload.batch, request, params) < 0)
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
