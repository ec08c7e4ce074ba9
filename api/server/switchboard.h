/* switchboard.h - the upper end of a hop of doc/http-agent.md: POST /v1/agents. It takes the reports of
 * agents and relays, and hands each task to the caller through which its node last spoke. Thread-safe. */
#ifndef SERVER_SWITCHBOARD_H
#define SERVER_SWITCHBOARD_H

#include "common/inventory.h"
#include "server/http.h"

#define AGENTS_PATH "/v1/agents"

/* Called on the threads of requests, with no lock held. What they are given is checked, and borrowed. */
struct switchboard_hooks {
    /* heard is on clock_steady(). */
    void (*on_beat)(void *context, const char *node, json_t *beat, int64_t heard);
    /* line has "node", "task", and "result" or "error". */
    void (*on_result)(void *context, json_t *line);
    /* After the lines of each report. May be NULL. */
    void (*on_report)(void *context, bool is_first);
    void *context;
};

struct switchboard;

struct switchboard *switchboard_start(const struct switchboard_hooks *hooks);
/* Lets go of the requests that it holds, and holds no more. For a daemon's stop_intake. */
void switchboard_close(struct switchboard *board);
void switchboard_stop(struct switchboard *board);

/* inventory is for access_speaks_for(), and may be NULL. */
void switchboard_serve(struct switchboard *board, const struct inventory *inventory,
                       struct http_request *request);

/* What answers tell: the heartbeat interval, and by how much our clock is ahead of the head's. */
void switchboard_announce(struct switchboard *board, int64_t interval, int64_t clock_offset);
/* task is a line of an answer, and is copied. Returns false if no caller has spoken for its node. */
bool switchboard_post(struct switchboard *board, const json_t *task);
/* How many nodes have been heard from within three intervals. */
size_t switchboard_count_nodes(struct switchboard *board);

#endif
