#include "logmgr/input/http_batch.h"

#include "server/log_upload.h"
#include "server/memory.h"

enum {
    BATCH_BYTES_MAX = 60 << 20, /* millions of tiny lines are far larger as records than as a body */
};

int http_batch_begin(struct http_batch *batch, struct http_request *request, const char *const *known)
{
    const struct caller *caller = http_caller(request);
    struct batch_number number;

    *batch = (struct http_batch){ .request = request };
    if (batch_number_read(&number, request, known) < 0)
        return -1;
    batch->number = (uint64_t)number.batch;
    /* With the caller in the key, nobody can make another's batches look like repeats. */
    if (number.client)
        buffer_printf(&batch->key, "client:%lld:%.255s:%s", (long long)caller->uid, caller->name,
                      number.client);
    memory_require_buffer(&batch->key);
    return 0;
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
    http_fail(batch->request, result < 0 ? HTTP_STATUS_UNAVAILABLE : HTTP_STATUS_IN_DOUBT, "%s", err.text);
    return -1;
}

void http_batch_release(struct http_batch *batch)
{
    intake_release(&batch->intake);
    buffer_release(&batch->key);
}
