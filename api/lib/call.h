/* call.h - a request to the first daemon of a list that takes it, and the JSON lines of its answer.
 * Every route is called through here. It fails over, watches for silence, and turns refusals, error lines
 * and warning lines into events. Threads: one at a time. */
#ifndef LIB_CALL_H
#define LIB_CALL_H

#include "lib/exchange.h"
#include "lib/waiter.h"

#include <cms/stream.h>

/* Daemons of one kind, any of which can answer. */
struct service {
    const char *title;  /* for messages: "the log manager" */
    const char *daemon; /* logmgrd */
    const struct endpoint *endpoints;
    size_t count;
    struct credentials *credentials; /* borrowed; may be NULL */
    _Atomic int64_t timeout;
    atomic_size_t preferred; /* the last that answered a call which had the choice */
    /* Mirrors all give the same answers, so a call leaves a silent one within a second, and comes back to it
     * if no other does better. */
    bool mirrored;
    _Atomic int64_t seen_change; /* the highest that any of them has named */
};

void service_note_change(struct service *service, int64_t change);

struct call_request {
    struct exchange_request http; /* all of it is borrowed until the call is closed */
    const struct endpoint *only;  /* if set, no other endpoint is tried */
    /* Silence fails a call after the service's timeout. A patient call instead asks on a second connection
     * whether the daemon is alive, and waits for as long as it is. */
    bool patient;
    bool repeatable;         /* though it changes something, a second daemon may be sent it */
    struct transport **kept; /* with only: a place for the connection between calls, or NULL */
};

/* How a daemon's error begins when it cannot tell whether it acted, as after losing the database in a commit.
 */
#define CALL_DOUBT "the change may or may not "

struct call;

/* Connects at the first call_next(). waiter is borrowed, and may be NULL. */
struct call *call_open(struct service *service, const struct call_request *request, struct waiter *waiter,
                       struct cms_error *err);
void call_close(struct call *call);

/* CMS_ROW with a line that lasts until the next call, CMS_WARNING, CMS_TIMEOUT at the deadline, CMS_END or
 * CMS_FAILED. After one of the last two, only the questions below may be asked. err is not NULL.
 * A request that changes something moves to the next endpoint only if the last cannot have acted on it. */
enum cms_event call_next(struct call *call, int64_t deadline, struct span *line, struct cms_error *err);

/* After CMS_TIMEOUT, for a caller who waits for several calls: what to poll, and until when at most. */
int64_t call_watch(const struct call *call, struct pollfd fds[2]);

/* After CMS_FAILED, for a caller who can drop the lines so far: whether another daemon is now being asked. */
bool call_start_over(struct call *call, struct cms_error *err);
/* Makes later calls begin with the endpoint after this one. */
void call_prefer_another(struct call *call);

/* From now on the call is not patient, and fails after this much silence. */
void call_expect_every(struct call *call, int64_t interval);

/* The endpoint that is being tried, or was last. */
const struct endpoint *call_endpoint(const struct call *call);
/* The HTTP status and Cms-Change header of that endpoint's answer; 0 without one. */
int call_status(const struct call *call);
int64_t call_change(const struct call *call);
/* Whether that endpoint may have acted on the request. */
bool call_may_have_acted(const struct call *call);
/* Whether it, or any that was tried before it, may have. */
bool call_is_in_doubt(const struct call *call);
/* Whether the call failed for a reason that trying again cannot mend, such as a bad parameter or token. */
bool call_was_refused(const struct call *call);

#endif
