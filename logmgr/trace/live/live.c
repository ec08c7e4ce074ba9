#include "logmgr/trace/live/live.h"

#include "cli/session.h"
#include "common/clock.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

void live_open(struct live *live, const char *host, uint64_t max_rate)
{
    *live = (struct live){
        .summary = { .on_second = records_add_second, .context = &live->records },
        .records = { .out = stdout,
                     .host = host ? host : live->info.host,
                     .tracer = "lttng",
                     .max_rate = max_rate },
        .holdback = { .summary = &live->summary, .overlap = NSEC_PER_SEC / 5 },
    };
    gethostname(live->info.host, sizeof(live->info.host) - 1);
}

int live_close(struct live *live, struct cms_error *err)
{
    int result = 0;

    if (holdback_finish(&live->holdback) < 0 || summary_finish(&live->summary) < 0 ||
        records_finish(&live->records) < 0)
        result = cms_error_set(err, errno, "cannot summarize: %m");
    summary_release(&live->summary);
    return result;
}

struct reading {
    struct live *live;
    struct trace_info info;
    bool has_begun, has_failed;
};

static int take_event(const struct trace_event *event, void *context, struct cms_error *err)
{
    struct reading *reading = context;

    /* LTTng counts losses from the session's start, so each later chunk opens with word of an old one. */
    if (event->kind == TRACE_LOST && !event->lost.events && !event->lost.packets &&
        reading->live->holdback.latest)
        return 0;
    if (!reading->has_begun && *reading->info.host)
        reading->live->info = reading->info;
    reading->has_begun = true;
    reading->has_failed = holdback_add(&reading->live->holdback, event) < 0;
    return reading->has_failed ? cms_error_set(err, errno, "cannot summarize: %m") : 0;
}

int live_add_chunk(struct live *live, const char *chunk, struct cms_error *err)
{
    struct reading reading = { .live = live };

    if (holdback_begin_chunk(&live->holdback) < 0)
        return cms_error_set(err, errno, "cannot summarize: %m");
    if (trace_read(chunk, &reading.info, take_event, &reading, err) == 0)
        return 0;
    return reading.has_failed ? -1 : live_skip_chunks(live, 1, "damage", err->text, err);
}

int live_skip_chunks(struct live *live, uint64_t count, const char *cause, const char *why,
                     struct cms_error *err)
{
    if (records_add_drop(&live->records, clock_now() * 1000, cause, count, "chunk", why) < 0 ||
        holdback_add(&live->holdback, &(struct trace_event){ .kind = TRACE_LOST, .name = "" }) < 0)
        return cms_error_set(err, errno, "cannot summarize: %m");
    return 0;
}

/* A pipe polls as failed once its reader has gone. */
bool live_is_over(int wait_ms)
{
    return session_is_stopped() || poll(&(struct pollfd){ .fd = STDOUT_FILENO }, 1, wait_ms) > 0 ||
           session_is_stopped();
}
