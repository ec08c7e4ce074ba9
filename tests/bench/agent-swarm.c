/* agent-swarm - many simulated agents in one process, until it is killed.
 * Usage: agent-swarm CONFIG COUNT SUMMARY
 * Nodes nid00000 and up each keep a connection for heartbeats and answer tasks. Every five minutes each also
 * posts the file SUMMARY, with its own name for nid99999, on a new connection, as a real agent does with its
 * readings. */
#include "common/clock.h"
#include "lib/handle.h"

#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/resource.h>

#include <jansson.h>

#define RAMP_TIME (10 * USEC_PER_SEC)
#define SUMMARY_TIME (300 * USEC_PER_SEC)
#define TEMPLATE_NODE "nid99999"

enum {
    TICK_MS = 10,
    EVENTS_MAX = 256,
    SUMMARY_MAX = 1 << 20
};

struct talk {
    char node[16];
    bool is_summary;
    struct exchange *exchange;
    struct transport *connection;
    struct buffer body, results;
    int64_t cursor, wait_ms;
};

static struct cms *cms;
static int poller;

static void send_request(struct talk *talk, const char *path, const char *query)
{
    const struct exchange_request request = { "POST", path, span_of(query), buffer_span(&talk->body) };
    struct cms_error error;

    talk->exchange = exchange_open_kept(cms->managers.endpoints, cms->credentials, &request,
                                        talk->is_summary ? NULL : &talk->connection, &error);
    if (!talk->exchange)
        errx(1, "%s: %s", talk->node, error.text);
}

static void send_beat(struct talk *talk)
{
    char query[128];

    snprintf(query, sizeof(query), "from=%s&wait=%" PRId64 "&after=%" PRId64, talk->node,
             buffer_len(&talk->results) ? 0 : talk->wait_ms, talk->cursor);
    buffer_clear(&talk->body);
    buffer_printf(
        &talk->body,
        "{\"node\":\"%s\",\"age_ms\":0,\"beat\":{\"agent\":\"0123456789abcdef01234567%s\",\"state\":\"up\","
        "\"reason\":\"\",\"inventory\":{\"cpu_type\":\"AMD EPYC 7763 64-Core Processor\",\"cpus\":\"256\","
        "\"sockets\":\"2\",\"cpu_mhz\":\"2450\",\"memory_mb\":\"515712\",\"gpus\":\"4\",\"gpu_type\":"
        "\"NVIDIA A100-SXM4-80GB\",\"kernel\":\"6.1.0-40-amd64\",\"boot_id\":"
        "\"00000000-0000-4000-8000-0000%s\",\"clock_offset_ms\":\"0\"}}}\n",
        talk->node, talk->node, talk->node);
    buffer_add_span(&talk->body, buffer_span(&talk->results));
    buffer_clear(&talk->results);
    send_request(talk, "/v1/agents", query);
}

static void take_line(struct talk *talk, struct span text)
{
    if (exchange_status(talk->exchange) != 200)
        errx(1, "%s: %.*s", talk->node, (int)text.len, text.data);
    json_t *line = json_loadb(text.data, text.len, 0, NULL);
    const char *task = json_string_value(json_object_get(line, "task"));
    if (task)
        buffer_printf(&talk->results, "{\"node\":\"%s\",\"task\":\"%s\",\"result\":{}}\n", talk->node, task);
    talk->cursor = json_integer_value(json_object_get(line, "cursor"));
    talk->wait_ms = json_integer_value(json_object_get(line, "interval_ms"));
    json_decref(line);
}

static void await(struct talk *talk)
{
    struct pollfd wanted = exchange_poll(talk->exchange);
    struct epoll_event event = { (wanted.events & POLLOUT ? EPOLLOUT : EPOLLIN) | EPOLLONESHOT,
                                 { .ptr = talk } };

    if (epoll_ctl(poller, EPOLL_CTL_MOD, wanted.fd, &event) < 0 &&
        epoll_ctl(poller, EPOLL_CTL_ADD, wanted.fd, &event) < 0)
        err(1, "epoll_ctl");
}

static void advance(struct talk *talk)
{
    enum response_step step;
    struct cms_error error;
    struct span line;

    while ((step = exchange_next(talk->exchange, &line, &error)) != RESPONSE_AGAIN) {
        if (step == RESPONSE_FAILED)
            errx(1, "%s: %s", talk->node, error.text);
        if (step == RESPONSE_LINE) {
            take_line(talk, line);
            continue;
        }
        exchange_close(talk->exchange);
        if (talk->is_summary) {
            buffer_release(&talk->body);
            return;
        }
        send_beat(talk);
    }
    await(talk);
}

static void begin(struct talk *talk, int64_t number, const char *summary)
{
    snprintf(talk->node, sizeof(talk->node), "nid%05d", (int)number);
    talk->is_summary = summary;
    if (summary) {
        buffer_add_text(&talk->body, summary);
        buffer_text(&talk->body);
        for (char *at = buffer_data(&talk->body); at && (at = strstr(at, TEMPLATE_NODE)); at++)
            memcpy(at, talk->node, strlen(TEMPLATE_NODE));
        send_request(talk, "/v1/log", "");
    } else {
        send_beat(talk);
    }
    advance(talk);
}

static void run(int64_t count, const char *summary)
{
    struct talk *talks = calloc(2 * (size_t)count, sizeof(*talks));
    int64_t began = clock_steady(), started = 0, summaries = 0;
    struct epoll_event events[EVENTS_MAX];

    if (!talks || (poller = epoll_create1(0)) < 0)
        err(1, "cannot start");
    for (;;) {
        int64_t elapsed = clock_steady() - began;
        for (int i = 0; i < EVENTS_MAX / 8 && started < count && started < count * elapsed / RAMP_TIME;
             i++, started++)
            begin(&talks[started], started, NULL);
        for (; summaries < count * elapsed / SUMMARY_TIME; summaries++)
            begin(&talks[count + summaries % count], summaries % count, summary);
        for (int i = 0, ready = epoll_wait(poller, events, EVENTS_MAX, TICK_MS); i < ready; i++)
            advance(events[i].data.ptr);
    }
}

int main(int argc, char **argv)
{
    static char summary[SUMMARY_MAX];
    long count = argc == 4 ? strtol(argv[2], NULL, 10) : 0;
    struct cms_error error;
    struct rlimit files;

    if (count < 1 || count > 99999)
        errx(2, "usage: agent-swarm CONFIG COUNT SUMMARY");
    FILE *file = fopen(argv[3], "re");
    if (!file || !fread(summary, 1, sizeof(summary) - 1, file))
        errx(1, "cannot read %s", argv[3]);
    fclose(file);
    if (!(cms = cms_open(argv[1], &error)))
        errx(1, "%s", error.text);
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
    run(count, summary);
}
