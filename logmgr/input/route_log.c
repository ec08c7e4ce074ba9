/* route_log.c - POST /v1/log: a JSON record a line, from programs and scripts. */
#include "common/clock.h"
#include "common/record_json.h"
#include "common/take.h"
#include "common/text.h"
#include "logmgr/input/http_batch.h"
#include "logmgr/input/routes.h"
#include "server/access.h"
#include "server/memory.h"

#include <errno.h>
#include <stdio.h>

enum {
    ERRORS_LISTED = 10
};

struct upload {
    struct http_batch batch;
    const struct caller *caller;
    struct roster *roster; /* for an agent only */
    int64_t now;
    size_t accepted, rejected, forbidden;
    json_t *errors;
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
    upload->forbidden++;
    cms_error_set(err, EACCES, "permission denied: the agent of %s may not speak for '%.*s'", caller->node,
                  (int)text_cut(host, 64).len, host.data);
    http_note_refusal(upload->batch.request, err->text);
    return -1;
}

static int add_line(struct upload *upload, struct span line, struct cms_error *err)
{
    struct record record = RECORD_INIT;
    json_error_t problem;
    json_t *object = json_loadb(line.data, line.len, JSON_ALLOW_NUL | JSON_DECODE_ANY, &problem);

    if (!object && !text_is_utf8(line))
        return cms_error_set(err, EINVAL, "not UTF-8 (send other bytes in \"message_base64\")");
    if (!object)
        return cms_error_set(err, EINVAL, "not JSON: %s", problem.text);
    record.source = SOURCE_APP;
    record.host = span_of(upload->caller->host);
    int result = record_from_json(&record, object, &upload->batch.intake.scratch, err);
    if (result == 0)
        result = check_host(upload, record.host, err);
    if (result == 0)
        result = stamp_with_caller(upload, &record, json_object_get(object, "for_uid"), err);
    if (result == 0)
        http_batch_add(&upload->batch, &record);
    json_decref(object);
    return result;
}

static void reject(struct upload *upload, size_t number, const char *cause)
{
    struct buffer clean = { 0 };

    if (upload->rejected++ >= ERRORS_LISTED)
        return;
    text_add_clean(&clean, span_of(cause)); /* it quotes the line, perhaps up to half a character */
    json_array_append_new(upload->errors,
                          json_pack("{sIss}", "line", (json_int_t)number, "error", buffer_text(&clean)));
    buffer_release(&clean);
}

static void add_lines(struct upload *upload, struct span body)
{
    struct cms_error err;
    struct span line;

    for (size_t number = 1; take_line(&body, &line); number++) {
        take_bom(&line);
        take_spaces(&line);
        if (!line.len)
            continue;
        if (add_line(upload, line, &err) == 0)
            upload->accepted++;
        else
            reject(upload, number, err.text);
    }
}

static void answer(const struct upload *upload)
{
    const json_t *first = json_array_get(upload->errors, 0);
    json_t *error = upload->accepted ? NULL : json_object_get(first, "error");

    http_reply(
        upload->batch.request,
        !error              ? 200
        : upload->forbidden ? 403
                            : 400,
        memory_require(json_pack("{sO*sIsIsO}", "error", error, "accepted", (json_int_t)upload->accepted,
                                 "rejected", (json_int_t)upload->rejected, "errors", upload->errors)));
}

void route_log(struct journal *journal, struct roster_keeper *rosters, struct http_request *request)
{
    static const char *const no_params[] = { NULL };
    struct upload upload = { .caller = http_caller(request), .now = clock_now() };

    if (http_batch_begin(&upload.batch, request, no_params) < 0)
        return;
    upload.errors = memory_require(json_array());
    upload.batch.intake.speaks_for_host_only = upload.caller->node != NULL;
    upload.roster = upload.caller->node && rosters ? roster_acquire(rosters, false) : NULL;
    add_lines(&upload, http_body(request));
    roster_release(upload.roster);
    if (http_batch_commit(&upload.batch, journal) == 0) {
        if (!upload.batch.repeat)
            intake_count(INTAKE_REJECTED, upload.rejected);
        answer(&upload);
    }
    json_decref(upload.errors);
    http_batch_release(&upload.batch);
}
