/* log_upload.h - the request and answer of POST /v1/log, which a manager and an agent both serve. */
#ifndef SERVER_LOG_UPLOAD_H
#define SERVER_LOG_UPLOAD_H

#include "server/http.h"

struct batch_number {
    const char *client; /* NULL if the batch has no number */
    int64_t batch;
};

/* Reads client and batch, and refuses any other parameter that is not in known, a list that ends in NULL.
 * Returns -1 once it has answered the request. */
int batch_number_read(struct batch_number *number, struct http_request *request, const char *const *known);

/* The rest starts zeroed. */
struct log_upload {
    struct http_request *request;
    size_t accepted, rejected;
    bool is_forbidden; /* a line failed with EACCES */
    json_t *errors;
};

/* Gives take the JSON of each line, loaded with JSON_ALLOW_NUL. A failure costs only that line. */
void log_upload_read(struct log_upload *upload,
                     int (*take)(void *context, const json_t *line, struct cms_error *err), void *context);
void log_upload_answer(const struct log_upload *upload);
void log_upload_release(struct log_upload *upload);

#endif
