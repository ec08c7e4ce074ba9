/* http_request.h - the inside of a request, where a handler's thread and the event loop meet.
 * Only the loop calls libevent's HTTP functions; the handler leaves its answer here and wakes the loop. */
#ifndef SERVER_HTTP_REQUEST_H
#define SERVER_HTTP_REQUEST_H

#include "server/access.h"

#include <limits.h>
#include <netinet/in.h>
#include <pthread.h>
#include <stdatomic.h>

#include <event2/buffer.h>
#include <event2/event.h>
#include <event2/keyvalq_struct.h>

struct http_request {
    /* Set by the loop before the handler starts. The texts are borrowed from libevent's request. */
    const char *method, *path, *query;                                 /* query may be NULL */
    const char *authority, *authorization, *page_origin, *cached_tags; /* headers, or NULL */
    struct evbuffer *body;
    int64_t peer_uid;                         /* -1 on TCP */
    char peer_address[INET6_ADDRSTRLEN + 32]; /* with room for an interface's name */
    X509 *certificate;                        /* verified, or NULL; the request holds a reference */
    int peer_pid;
    struct event *wake;

    /* The handler's thread alone, until it sets finished. */
    struct identity identity;
    struct caller caller;
    char origin[256], host[HOST_NAME_MAX + 1];
    char spokesman[ACCESS_NAME_SIZE]; /* who spoke for the caller; else empty */
    struct token_keeper *tokens;      /* may be NULL */
    struct cms_error refusal;         /* empty unless there was one */
    bool is_unaudited, is_in_doubt;
    bool changes_storage; /* an import or a compaction, for the audit */
    bool audits_storage;  /* as access was when it came */
    struct http_param *params;
    size_t param_count;
    char allowed_methods[64]; /* for the Allow header */
    int status;               /* of the whole answer or last line, once that is given */
    struct evkeyvalq headers; /* of the answer; the loop reads them once it has begun */
    bool lost_lines;          /* a write failed */

    /* While the handler runs, the router checks that the sender keeps the role. */
    enum role sender_role;
    int64_t sender_uid;
    char sender_digest[ACCESS_DIGEST_SIZE]; /* of its token; else empty */
    struct http_request *prev, *next;

    pthread_mutex_t lock; /* for the rest */
    pthread_cond_t has_room;
    struct evbuffer *pending; /* what the loop has not yet taken */
    bool streaming, finished;
    unsigned holds; /* calls of http_request_finish() before the one that counts */
    atomic_bool gone;
};

/* The request is zeroed at first. */
void http_request_init(struct http_request *request);
void http_request_release(struct http_request *request);

/* Decodes the query. Returns false if a key holds a NUL. */
bool http_request_read_params(struct http_request *request);
/* Removes a parameter, and returns its last value, which the caller frees; or NULL. */
char *http_request_take_param(struct http_request *request, const char *key);
/* Makes http_is_gone() true, and ends a blocked write. */
void http_request_abandon(struct http_request *request);
/* The last call of the handler's thread: the loop may free the request at once. */
void http_request_finish(struct http_request *request);

#endif
