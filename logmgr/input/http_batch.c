#include "logmgr/input/http_batch.h"

#include "common/units.h"
#include "server/memory.h"

#include <errno.h>

enum {
    CLIENT_ID_MAX = 64,
    BATCH_BYTES_MAX = 60 << 20, /* millions of tiny lines are far larger as records than as a body */
};

static bool is_known(const char *key, const char *const *known)
{
    while (*known && strcmp(*known, key) != 0)
        known++;
    return *known || strcmp(key, "client") == 0 || strcmp(key, "batch") == 0;
}

static int check_params(const struct http_request *request, const char *const *known, struct cms_error *err)
{
    const struct http_param *params;
    size_t count = http_params(request, &params);

    for (size_t i = 0; i < count; i++) {
        if (!is_known(params[i].key, known))
            return cms_error_set(err, EINVAL, "unknown parameter '%.60s'", params[i].key);
        if (strlen(params[i].value.data) != params[i].value.len)
            return cms_error_set(err, EINVAL, "parameter '%s' holds a NUL", params[i].key);
    }
    return 0;
}

static int read_number(struct http_batch *batch, struct cms_error *err)
{
    const char *client = http_param(batch->request, "client"), *text = http_param(batch->request, "batch");
    const struct caller *caller = http_caller(batch->request);
    int64_t number;

    if (!client && !text)
        return 0;
    if (!client || !text)
        return cms_error_set(err, EINVAL, "parameters 'client' and 'batch' go together");
    if (!*client || strlen(client) > CLIENT_ID_MAX)
        return cms_error_set(err, EINVAL, "parameter 'client' must have 1 to %d characters", CLIENT_ID_MAX);
    if (units_parse_number(text, 1, INT64_MAX, &number, err) < 0)
        return cms_error_set(err, EINVAL, "parameter 'batch': %s", err->text);
    batch->number = (uint64_t)number;
    /* With the caller in the key, nobody can make another's batches look like repeats. */
    buffer_printf(&batch->key, "client:%lld:%.255s:%s", (long long)caller->uid, caller->name, client);
    memory_require_buffer(&batch->key);
    return 0;
}

int http_batch_begin(struct http_batch *batch, struct http_request *request, const char *const *known)
{
    struct cms_error err;

    *batch = (struct http_batch){ .request = request };
    if (check_params(request, known, &err) == 0 && read_number(batch, &err) == 0)
        return 0;
    http_fail(request, 400, "%s", err.text);
    return -1;
}

static bool is_too_large(const struct http_batch *batch)
{
    return buffer_len(&batch->intake.batch.bytes) > BATCH_BYTES_MAX;
}

void http_batch_add(struct http_batch *batch, struct record *record)
{
    if (!is_too_large(batch))
        intake_add(&batch->intake, record);
}

int http_batch_commit(struct http_batch *batch, struct journal *journal)
{
    struct journal_mark mark = { JOURNAL_MARK_COUNTER, buffer_span(&batch->key), batch->number, { 0 } };
    struct cms_error err;

    if (is_too_large(batch)) {
        http_fail(batch->request, 413, "too many records for one request: send fewer lines at a time");
        return -1;
    }
    int result = intake_commit(&batch->intake, journal, mark.key.len ? &mark : NULL, &batch->end, &err);
    batch->repeat = result == 1;
    if (batch->repeat)
        batch->end = journal_end(journal);
    if (result >= 0 && journal_sync(journal, batch->end, &err) == 0)
        return 0;
    http_fail(batch->request, 503, "%s", err.text);
    return -1;
}

void http_batch_release(struct http_batch *batch)
{
    intake_release(&batch->intake);
    buffer_release(&batch->key);
}
