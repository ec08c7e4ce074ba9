/* switchboard_report.h - reading the request of POST /v1/agents. */
#ifndef SERVER_SWITCHBOARD_REPORT_H
#define SERVER_SWITCHBOARD_REPORT_H

#include "server/access.h"
#include "server/json_member.h"

enum {
    AGENT_ID_MAX = 64,
    AGENT_BEAT_MAX = 16 << 10, /* its whole line */
    AGENT_LINE_MAX = 256 << 10
};

struct agents_report {
    char caller[256]; /* tells it from every other process */
    int64_t wait, after;
    json_t *lines; /* an array, which the caller frees */
};

/* Returns -1 once it has refused the request. */
int agents_report_read(struct agents_report *report, const struct inventory *inventory,
                       struct http_request *request);

/* Fails unless an agent may go by this name. */
int agent_check_name(const char *name, struct cms_error *err);

#endif
