#include "server/log_upload.h"

#include "common/take.h"
#include "common/text.h"
#include "common/units.h"
#include "server/memory.h"

#include <errno.h>

enum {
    CLIENT_ID_MAX = 64,
    ERRORS_LISTED = 10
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

static int read_number(struct batch_number *number, const struct http_request *request, struct cms_error *err)
{
    const char *client = http_param(request, "client"), *text = http_param(request, "batch");

    *number = (struct batch_number){ .client = client };
    if (!client && !text)
        return 0;
    if (!client || !text)
        return cms_error_set(err, EINVAL, "parameters 'client' and 'batch' go together");
    if (!*client || strlen(client) > CLIENT_ID_MAX)
        return cms_error_set(err, EINVAL, "parameter 'client' must have 1 to %d characters", CLIENT_ID_MAX);
    if (units_parse_number(text, 1, INT64_MAX, &number->batch, err) < 0)
        return cms_error_set(err, EINVAL, "parameter 'batch': %s", err->text);
    return 0;
}

int batch_number_read(struct batch_number *number, struct http_request *request, const char *const *known)
{
    struct cms_error err;

    if (check_params(request, known, &err) == 0 && read_number(number, request, &err) == 0)
        return 0;
    http_fail(request, HTTP_STATUS_BAD_REQUEST, "%s", err.text);
    return -1;
}

static json_t *load_line(struct span line, struct cms_error *err)
{
    json_error_t problem;
    json_t *object = json_loadb(line.data, line.len, JSON_ALLOW_NUL | JSON_DECODE_ANY, &problem);

    if (!object && !text_is_utf8(line))
        cms_error_set(err, EINVAL, "not UTF-8 (send other bytes in \"message_base64\")");
    else if (!object)
        cms_error_set(err, EINVAL, "not JSON: %s", problem.text);
    return object;
}

static void reject(struct log_upload *upload, size_t number, const char *cause)
{
    struct buffer clean = { 0 };

    upload->is_forbidden |= errno == EACCES;
    if (upload->rejected++ >= ERRORS_LISTED)
        return;
    text_add_clean(&clean, span_of(cause)); /* it quotes the line, perhaps up to half a character */
    json_array_append_new(upload->errors,
                          json_pack("{sIss}", "line", (json_int_t)number, "error", buffer_text(&clean)));
    buffer_release(&clean);
}

void log_upload_read(struct log_upload *upload,
                     int (*take)(void *context, const json_t *line, struct cms_error *err), void *context)
{
    struct span body = http_body(upload->request), line;
    struct cms_error err;

    upload->errors = memory_require(json_array());
    for (size_t number = 1; take_line(&body, &line); number++) {
        take_bom(&line);
        take_spaces(&line);
        if (!line.len)
            continue;
        json_t *object = load_line(line, &err);
        if (object && take(context, object, &err) == 0)
            upload->accepted++;
        else
            reject(upload, number, err.text);
        json_decref(object);
    }
}

void log_upload_answer(const struct log_upload *upload)
{
    const json_t *first = json_array_get(upload->errors, 0);
    json_t *error = upload->accepted ? NULL : json_object_get(first, "error");

    http_reply(
        upload->request,
        !error                 ? 200
        : upload->is_forbidden ? 403
                               : 400,
        memory_require(json_pack("{sO*sIsIsO}", "error", error, "accepted", (json_int_t)upload->accepted,
                                 "rejected", (json_int_t)upload->rejected, "errors", upload->errors)));
}

void log_upload_release(struct log_upload *upload)
{
    json_decref(upload->errors);
}
