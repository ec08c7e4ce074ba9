/* stream.h - the inside of struct cms_stream. Each kind of stream is a struct that starts with one. */
#ifndef LIB_STREAM_H
#define LIB_STREAM_H

#include "lib/call.h"
#include "lib/row.h"

struct stream_kind {
    size_t size; /* of the whole struct */
    /* Sets stream->row before it returns CMS_ROW. err is not NULL. */
    enum cms_event (*next)(struct cms_stream *stream, int64_t deadline, struct cms_error *err);
    void (*release)(struct cms_stream *stream); /* may be NULL */
};

struct cms_stream {
    const struct stream_kind *kind;
    struct waiter waiter;
    struct call *call;    /* the current one, if any; closed with the stream */
    struct buffer query;  /* for the call to borrow */
    struct buffer cursor; /* with a NUL after it */
    struct cms_row row;
    bool over;
    int errnum; /* once over: 0, or why it failed */
    struct cms_error failure;
};

/* A zeroed struct of the kind's size, or NULL. */
void *stream_create(const struct stream_kind *kind, struct cms_error *err);

/* The stream of one call's answer. The request's query and body are copied. */
struct cms_stream *stream_of_call(struct service *service, const struct call_request *request,
                                  struct cms_error *err);
/* The same, for a kind that has more to do before it passes on to stream_next_of_call(). */
struct cms_stream *stream_of_call_as(const struct stream_kind *kind, struct service *service,
                                     const struct call_request *request, struct cms_error *err);
enum cms_event stream_next_of_call(struct cms_stream *stream, int64_t deadline, struct cms_error *err);

/* For streams that outlast their connections. Not an event: the next step is wanted. */
enum {
    STREAM_GO_ON = -2
};

/* Zeroed at first. Its stream zeroes pause once a daemon answers. */
struct stream_retry {
    int64_t at, pause;
};

/* Closes the lost call, and puts the next off a little longer each time. */
void stream_hang_up(struct cms_stream *stream, struct stream_retry *retry);
/* Waits for that, or calls open_call once it is due. Returns STREAM_GO_ON, CMS_TIMEOUT or CMS_FAILED. */
int stream_reconnect(struct cms_stream *stream, const struct stream_retry *retry,
                     int (*open_call)(struct cms_stream *stream, struct cms_error *err), int64_t deadline,
                     struct cms_error *err);

#endif
