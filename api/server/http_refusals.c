/* libevent 2.1 has no hook for its own error pages, so we replace them in the output buffer, before the loop
 * sends any of it. */
#include "server/http_refusals.h"

#include "server/http.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>

#include <event2/bufferevent_ssl.h>
#include <openssl/err.h>
#include <openssl/ssl.h>

#define PAGE_END "</BODY></HTML>\n"
#define ANSWER                                                                                               \
    "HTTP/1.1 %ld %s\r\nContent-Type: application/json\r\nConnection: close\r\nContent-Length: "             \
    "%zu\r\n\r\n%s"
#define STATUS_START "<TITLE>"
enum {
    MAX_PAGE_SIZE = 512
};

static const struct refusal {
    long status;
    const char *phrase, *body;
} refusals[] = {
    { 400, "Bad Request", "{\"error\":\"the request is not valid HTTP, or its headers are over 1 MiB\"}\n" },
    { 413, "Content Too Large", NULL /* it names the limit */ },
    { 417, "Expectation Failed", "{\"error\":\"only 100-continue may be expected\"}\n" },
    { 501, "Not Implemented", "{\"error\":\"unknown method\"}\n" },
};

/* No answer of ours ends as such a page does. */
static const struct refusal *find_refusal(struct evbuffer *output)
{
    char page[MAX_PAGE_SIZE + 1];
    size_t len = evbuffer_get_length(output);

    if (len > MAX_PAGE_SIZE || len < strlen(PAGE_END))
        return NULL;
    memcpy(page, evbuffer_pullup(output, -1), len);
    page[len] = '\0';
    const char *title = strstr(page, STATUS_START);
    if (!title || strcmp(page + len - strlen(PAGE_END), PAGE_END) != 0)
        return NULL;
    long status = strtol(title + strlen(STATUS_START), NULL, 10);
    for (size_t i = 0; i < ARRAY_SIZE(refusals); i++)
        if (refusals[i].status == status)
            return &refusals[i];
    return &refusals[0];
}

static void on_output(struct evbuffer *output, const struct evbuffer_cb_info *change, void *max_body_mib)
{
    const struct refusal *refusal = change->n_added ? find_refusal(output) : NULL;
    char too_large[100];

    if (!refusal)
        return;
    snprintf(too_large, sizeof(too_large),
             "{\"error\":\"the body is over %d MiB, or its chunks are malformed\"}\n", *(int *)max_body_mib);
    const char *body = refusal->body ? refusal->body : too_large;
    if (evbuffer_drain(output, evbuffer_get_length(output)) < 0) { /* without TLS its front is frozen */
        evbuffer_unfreeze(output, 1);
        evbuffer_drain(output, evbuffer_get_length(output));
        evbuffer_freeze(output, 1);
    }
    evbuffer_add_printf(output, ANSWER, refusal->status, refusal->phrase, strlen(body), body);
}

void http_refusals_rewrite(struct evbuffer *output, int *max_body_mib)
{
    evbuffer_add_cb(output, on_output, max_body_mib);
}

void http_refusals_send_busy(struct bufferevent *stream, const char *cause)
{
    SSL *ssl = bufferevent_openssl_get_ssl(stream);
    char body[MAX_PAGE_SIZE / 2], answer[MAX_PAGE_SIZE];

    if (evbuffer_get_length(bufferevent_get_output(stream)))
        return;
    snprintf(body, sizeof(body), "{\"error\":\"too busy: %s\"}\n", cause);
    int len = snprintf(answer, sizeof(answer), ANSWER, (long)HTTP_STATUS_UNAVAILABLE, "Service Unavailable",
                       strlen(body), body);
    if (!ssl)
        send(bufferevent_getfd(stream), answer, (size_t)len, MSG_DONTWAIT);
    else if (SSL_is_init_finished(ssl) && SSL_write(ssl, answer, len) <= 0)
        ERR_clear_error();
}
