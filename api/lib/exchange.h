/* exchange.h - one HTTP request to one daemon, and the lines of its answer. Nothing here waits. */
#ifndef LIB_EXCHANGE_H
#define LIB_EXCHANGE_H

#include "lib/response.h"
#include "lib/transport.h"

struct exchange_request {
    const char *method, *path;
    struct span query; /* encoded, without the question mark */
    struct span body;  /* borrowed until the exchange is closed */
};

struct exchange;

/* credentials may be NULL. */
struct exchange *exchange_open(const struct endpoint *endpoint, struct credentials *credentials,
                               const struct exchange_request *request, struct cms_error *err);
/* The same, on the connection in *kept if there is one. After a whole answer its connection is left there. */
struct exchange *exchange_open_kept(const struct endpoint *endpoint, struct credentials *credentials,
                                    const struct exchange_request *request, struct transport **kept,
                                    struct cms_error *err);
void exchange_close(struct exchange *exchange);

/* After RESPONSE_AGAIN, wait for exchange_poll(). */
enum response_step exchange_next(struct exchange *exchange, struct span *line, struct cms_error *err);
struct pollfd exchange_poll(const struct exchange *exchange);

/* 0 until the answer begins. */
int exchange_status(const struct exchange *exchange);
/* The answer's Cms-Change header, or 0. */
int64_t exchange_change(const struct exchange *exchange);
/* Whether the connection, with its handshake, is made, and a byte of the request went out. */
bool exchange_has_begun(const struct exchange *exchange);
/* Whether the whole request went out, so that the daemon may have acted on it. */
bool exchange_was_sent(const struct exchange *exchange);
/* The clock_steady() at which a byte last moved. */
int64_t exchange_active_at(const struct exchange *exchange);

#endif
