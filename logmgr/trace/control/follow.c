#include "logmgr/trace/control/follow.h"

#include "common/clock.h"
#include "common/record_json.h"
#include "logmgr/trace/control/tracer.h"
#include "logmgr/trace/control/tree.h"
#include "logmgr/trace/live/live.h"

#include <errno.h>
#include <stdio.h>
#include <sys/param.h>
#include <syslog.h>

/* Between looks at whether the session has been stopped. */
#define LOOK USEC_PER_SEC

void follow_print(const struct record *record, void *context)
{
    struct buffer line = { 0 };

    (void)context;
    record_add_json_line(&line, record);
    fputs(buffer_text(&line), stdout);
    buffer_release(&line);
}

void follow_print_notice(int severity, const char *type, const char *message)
{
    struct record record = RECORD_INIT;

    record.time = record.received = clock_now();
    record.source = SOURCE_TRACE;
    record.priority = (uint8_t)(LOG_DAEMON | severity);
    record.program = span_of("cms-trace");
    record.type = span_of(type);
    record.message = span_of(message);
    follow_print(&record, NULL);
    fflush(stdout);
}

void follow_print_loss(const char *cause)
{
    struct buffer message = { 0 };

    buffer_printf(&message, "some of a chunk's events may be missing: %s", cause);
    follow_print_notice(LOG_WARNING, "trace.lost", buffer_text(&message));
    buffer_release(&message);
}

/* Returns the session's state. */
static int await_turn(const char *session, int64_t deadline, struct cms_error *err)
{
    int state;

    do {
        int64_t wait = MIN(MAX(deadline - clock_steady(), 0), LOOK);
        if (live_is_over((int)howmany(wait, USEC_PER_MSEC)))
            return cms_error_set(err, EPIPE, "nothing reads the summaries");
        state = tracer_state(session, err);
    } while (state == TRACER_RUNNING && clock_steady() < deadline);
    return state == TRACER_ABSENT ? cms_error_set(err, ESRCH, "LTTng's session %s is gone", session) : state;
}

int follow_session(const struct order_place *place, int64_t interval, chunk_handler *handler, void *context,
                   struct cms_error *err)
{
    char chunk[PATH_MAX], archives[PATH_MAX + 16];
    int64_t deadline = clock_steady() + interval;

    snprintf(archives, sizeof(archives), "%s/archives", place->folder);
    for (int state = TRACER_RUNNING; state == TRACER_RUNNING;) {
        if ((state = await_turn(place->session, deadline, err)) < 0)
            return -1;
        int64_t ended = clock_now();
        deadline = clock_steady() + interval;
        if (tracer_rotate(place->session, chunk, err) < 0)
            return -1;
        if (tracer_chunk_is_full(chunk))
            follow_print_loss("a CPU has used up its share of agent.tracing.disk_size");
        handler(chunk, ended, state != TRACER_RUNNING, context);
        fflush(stdout);
        /* With it go any that a killed process left, which may have been told already. */
        if (tree_remove(archives, err) < 0)
            return -1;
    }
    return tracer_destroy(place->session, err) < 0 ? -1 : tree_remove(place->folder, err);
}
