/* import.c - sending a file's parts, each with the state that the answer to the last one gave. */
#include "common/clock.h"
#include "lib/delivery.h"
#include "lib/handle.h"
#include "lib/query.h"

#include <errno.h>

struct cms_import {
    struct delivery delivery;
    struct cms_query *options;
    bool failed;
};

struct cms_import *cms_import_open(struct cms *cms, struct cms_error *err)
{
    struct cms_import *import = calloc(1, sizeof(*import));

    if (!import) {
        cms_error_set(err, ENOMEM, "out of memory");
        return NULL;
    }
    import->options = cms_query_create(err);
    if (!import->options || delivery_init(&import->delivery, &cms->managers, NULL, err) < 0) {
        cms_import_close(import);
        return NULL;
    }
    return import;
}

void cms_import_close(struct cms_import *import)
{
    if (import) {
        delivery_release(&import->delivery);
        cms_query_destroy(import->options);
    }
    free(import);
}

int cms_import_set(struct cms_import *import, const char *key, const char *value, struct cms_error *err)
{
    return cms_query_add(import->options, key, value, err);
}

static int deliver(struct delivery *delivery, const struct exchange_request *request, struct cms_error *err)
{
    int64_t deadline = clock_steady() + delivery->service->timeout;
    enum delivery_result result;

    while ((result = delivery_try(delivery, request, deadline, err)) == DELIVERY_RETRY) {
        delivery_pause(delivery, deadline);
        if (clock_steady() >= deadline)
            return cms_error_set(err, delivery->in_doubt ? ETIMEDOUT : EAGAIN, "%s", err->text);
    }
    return result == DELIVERY_TAKEN ? 0 : -1;
}

struct cms_row *cms_import_send(struct cms_import *import, const void *lines, size_t len,
                                struct cms_error *err)
{
    struct exchange_request request = { .method = "POST",
                                        .path = "/v1/import",
                                        .body = span_make(lines, len) };
    const char *state = cms_row_text(&import->delivery.answer, "state");
    struct buffer params = { 0 };
    struct cms_error cause;

    query_encode(&params, import->options);
    if (state)
        query_encode_param(&params, "state", state);
    request.query = buffer_span(&params);
    if (import->failed)
        cms_error_set(&cause, EINVAL, "an earlier part of this import failed");
    else if (params.failed)
        cms_error_set(&cause, ENOMEM, "out of memory");
    import->failed = import->failed || params.failed || deliver(&import->delivery, &request, &cause) < 0;
    buffer_release(&params);
    if (import->failed && err)
        *err = cause;
    return import->failed ? NULL : &import->delivery.answer;
}
