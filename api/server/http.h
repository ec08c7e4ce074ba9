/* http.h - the HTTP API of a daemon, on Unix sockets and TCP.
 * Threads: the server has an event loop of its own. A handler runs on a worker thread and may block; the
 * request is valid until it returns, and is used by one thread at a time (http_is_gone() by any). */
#ifndef SERVER_HTTP_H
#define SERVER_HTTP_H

#include "common/error.h"
#include "common/span.h"

#include <stdint.h>

#include <jansson.h>

/* From ROLE_READER on, each may do what ROLE_USER and those between may. access_permits() has the rules. */
enum role {
    ROLE_USER, /* a user who was given no role. Its routes must show such a caller only what is their own. */
    ROLE_ANYONE, /* nobody has it: a route that is open to every known caller */
    ROLE_AGENT,  /* speaks for one node. Its routes also admit relays and writers: see access_speaks_for(). */
    ROLE_RELAY,  /* passes on others' records, with their origin and trust. Its routes also admit admins. */
    ROLE_READER,
    ROLE_WRITER,
    ROLE_OPERATOR,
    ROLE_ADMIN
};

struct caller {
    enum role role;
    const char *name;   /* a user's, a token's or a certificate's */
    int64_t uid;        /* -1 unless it is a user */
    const char *origin; /* unix:USER, munge:USER@ADDRESS, agent:NODE or http:ADDRESS */
    const char *host;   /* an agent's node, this machine on a Unix socket, else the peer's address */
    const char *node;   /* an agent's, as its token or certificate spells it; else NULL */
    bool is_spoken_for; /* an admin or relay gave the role, name and uid */
};

enum http_status {
    HTTP_STATUS_OK = 200,
    HTTP_STATUS_NOT_MODIFIED = 304,
    HTTP_STATUS_BAD_REQUEST = 400,
    HTTP_STATUS_UNAUTHORIZED = 401,
    HTTP_STATUS_FORBIDDEN = 403,
    HTTP_STATUS_NOT_FOUND = 404,
    HTTP_STATUS_BAD_METHOD = 405,
    HTTP_STATUS_MISDIRECTED = 421,
    HTTP_STATUS_TOO_LARGE = 413,
    HTTP_STATUS_BAD_GATEWAY = 502,
    HTTP_STATUS_UNAVAILABLE = 503
};

struct http_request;

struct http_route {
    const char *method, *path;
    enum role role; /* the least that may call it */
    void (*handle)(struct http_request *request, void *context);
};

/* Gets the requests outside /v1/ that fit no route, from anyone: no caller is known.
 * If the path is one of its files, it answers with http_reply_file() and returns true. */
typedef bool http_file_server(struct http_request *request);

struct http_param {
    const char *key;
    struct span value; /* decoded, and followed by a NUL */
};

const struct caller *http_caller(const struct http_request *request);
const char *http_method(const struct http_request *request);
const char *http_path(const struct http_request *request);
/* The query's parameters in order, repeats included. Returns how many. */
size_t http_params(const struct http_request *request, const struct http_param **params);
/* The last value of a parameter, or NULL. */
const char *http_param(const struct http_request *request, const char *key);
/* For a route that takes no parameters: if there is one, answers 400 and returns true. */
bool http_refuse_params(struct http_request *request);
struct span http_body(const struct http_request *request);

/* The log gets a record of each answer 401 or 403, and of each change: a request other than GET that needs an
 * operator or an admin. This tells of a refusal of only a part. */
void http_note_refusal(struct http_request *request, const char *cause);
/* For a request that is routine, or that is passed on to a daemon that records it. */
void http_skip_audit(struct http_request *request);
/* For an import or a compaction: a change too, which goes where access.audit_storage says. */
void http_note_storage_change(struct http_request *request);
/* After a change of the tokens: makes this daemon follow it before it answers. */
void http_refresh_tokens(struct http_request *request);

/* Gives the answer a header, or a new value for it, unless the answer has begun. */
void http_set_header(struct http_request *request, const char *name, const char *value);

/* Answers with one JSON line, and takes over the reference to body. */
void http_reply(struct http_request *request, int status, json_t *body);
/* Answers 200 with JSON lines, the last of them without its newline. */
void http_reply_lines(struct http_request *request, struct span lines);
/* Answers a GET or HEAD with the bytes, or with 304 if the client has the version of this entity tag. */
void http_reply_file(struct http_request *request, const char *type, const char *tag, struct span bytes);
/* Answers {"error":TEXT}. After http_write() the status is already sent, and this is the last line. */
void http_fail(struct http_request *request, int status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Sends whole JSON lines at once, as part of a 200 answer that ends when the handler returns. Blocks while
 * the client is far behind, for at most timeout (microseconds; 0 is no limit).
 * Returns -1 if the client is gone, the time ran out or the daemon is stopping. Unless the handler then calls
 * http_fail(), the connection is cut, so that the client cannot take the answer for a whole one. */
int http_write(struct http_request *request, struct span lines, int64_t timeout);
/* Whether the client hung up or the daemon is stopping: the handler should then return soon. Cheap. */
bool http_is_gone(const struct http_request *request);

/* Keeps the request open after its handler has returned, which costs no thread. Any thread may then answer
 * it and let it go, and must have done so when the daemon's stop_intake returns. */
void http_hold(struct http_request *request);
void http_let_go(struct http_request *request);
/* The process that connected to a Unix socket, or 0. */
int http_peer_pid(const struct http_request *request);

#endif
