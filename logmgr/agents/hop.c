#include "logmgr/agents/hop.h"

#include "common/clock.h"
#include "server/memory.h"
#include "server/report.h"
#include "server/switchboard.h"
#include "server/switchboard_report.h"
#include "server/uplink.h"

#define QUIET_WAIT USEC_PER_SEC
/* While results are to be expected. */
#define BUSY_WAIT (100 * USEC_PER_MSEC)
#define BUSY_TIME (3 * USEC_PER_SEC)

struct hop {
    const struct service *above;
    struct switchboard *board;
    struct uplink_queue *queue;
    _Atomic int64_t busy_until;
    struct uplink **uplinks;
    size_t uplink_count;
};

static void on_beat(void *context, const char *node, json_t *beat, int64_t heard)
{
    uplink_queue_add_beat(((struct hop *)context)->queue, node, beat, heard);
}

static void on_result(void *context, json_t *line)
{
    struct hop *hop = context;

    hop->busy_until = clock_steady() + BUSY_TIME;
    uplink_queue_add_result(hop->queue, json_text(line, "node"), json_text(line, "task"),
                            json_incref(json_object_get(line, "result")), json_text(line, "error"));
}

static int64_t prepare(void *context, const struct uplink_news *news)
{
    struct hop *hop = context;

    if (!news->interval)
        return 0;
    /* The head's clock is the manager's: its mirrors may not agree on one. */
    switchboard_announce(hop->board, news->interval, hop->above->mirrored ? 0 : news->clock_offset);
    return clock_steady() < hop->busy_until ? BUSY_WAIT : QUIET_WAIT;
}

static void on_task(void *context, json_t *task)
{
    struct hop *hop = context;

    hop->busy_until = clock_steady() + BUSY_TIME;
    if (!switchboard_post(hop->board, task))
        uplink_queue_add_result(hop->queue, json_text(task, "node"), json_text(task, "task"), NULL,
                                "its agent is not connected");
}

struct hop *hop_start(const struct service *above, struct cms_error *err)
{
    struct hop *hop = memory_alloc(1, sizeof(*hop));

    hop->above = above;
    hop->queue = uplink_queue_create();
    hop->board = switchboard_start(&(struct switchboard_hooks){ on_beat, on_result, NULL, hop });
    hop->uplink_count = above->mirrored ? above->count : 1;
    hop->uplinks = memory_alloc(hop->uplink_count, sizeof(struct uplink *));
    for (size_t i = 0; i < hop->uplink_count; i++) {
        const struct endpoint *only = above->mirrored ? &above->endpoints[i] : NULL;
        hop->uplinks[i] =
            uplink_start(&(struct uplink_plan){ above, only, hop->queue, prepare, on_task, hop }, err);
        if (!hop->uplinks[i]) {
            hop_stop(hop);
            return NULL;
        }
    }
    return hop;
}

void hop_close(struct hop *hop)
{
    switchboard_close(hop->board);
}

void hop_stop(struct hop *hop)
{
    if (!hop)
        return;
    for (size_t i = 0; i < hop->uplink_count; i++)
        uplink_stop(hop->uplinks[i]);
    switchboard_stop(hop->board);
    uplink_queue_destroy(hop->queue);
    free(hop->uplinks);
    free(hop);
}

void hop_serve(struct hop *hop, const struct inventory *inventory, struct http_request *request)
{
    switchboard_serve(hop->board, inventory, request);
}

void hop_add_status(struct hop *hop, json_t *status, json_t *problems)
{
    struct cms_error cause;

    json_object_set_new(status, "agents", json_integer((json_int_t)switchboard_count_nodes(hop->board)));
    for (size_t i = 0; i < hop->uplink_count; i++)
        if (uplink_is_failing(hop->uplinks[i], &cause))
            report_add_problem(problems, "heartbeats are not passed on", cause.text);
}
