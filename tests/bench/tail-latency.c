/* tail-latency - sends syslog at a steady rate, and times each message until it comes out of a tail.
 *   tail-latency PORT RATE SECONDS own|all FD...
 * Each FD is the output of one "cms tail --raw". The hosts n0, n1... take turns; with "own", tail N follows
 * only nN. A message's delay counts from when it was due, so a stall of the sender is not hidden. */
#include "common/buffer.h"
#include "common/clock.h"
#include "common/units.h"

#include <errno.h>
#include <inttypes.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdio.h>
#include <unistd.h>

enum {
    FIXED_ARGUMENTS = 5,
    TAILS_MAX = 1000,
    READ_BYTES = 1 << 16,
    BUCKET_USEC = 100,
    BUCKETS = 600000, /* a minute */
    PATIENCE_SECONDS = 30,
    GREETING = -1, /* the number of the messages that show a tail to be following */
};

struct tail {
    struct buffer unread;
    int64_t next; /* the number that it should print next */
    bool following;
};

struct run {
    int connection;
    int64_t rate, total, step; /* a tail gets every step-th message */
    int64_t start, sent, seen;
    int count, following;
    struct tail tails[TAILS_MAX];
    struct pollfd outputs[TAILS_MAX];
    uint32_t delays[BUCKETS];
};

static _Noreturn void fail(const char *cause)
{
    fprintf(stderr, "tail-latency: %s\n", cause);
    exit(2);
}

static int64_t number(const char *text)
{
    struct cms_error err;
    int64_t value;

    if (units_parse_number(text, 1, INT32_MAX, &value, &err) < 0)
        fail(err.text);
    return value;
}

static int connect_to(int port)
{
    struct sockaddr_in address = { .sin_family = AF_INET,
                                   .sin_port = htons(port),
                                   .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
    int fd = socket(AF_INET, SOCK_STREAM, 0), on = 1;

    if (fd < 0 || connect(fd, (struct sockaddr *)&address, sizeof(address)) < 0)
        fail(strerror(errno));
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on));
    return fd;
}

static void add_message(struct buffer *out, int64_t host, int64_t sequence)
{
    buffer_printf(out, "<30>1 - n%" PRId64 " bench 812 - - %" PRId64 " %s\n", host, sequence,
                  "is the number of a message that is about as long as the workload's");
}

static void send_all(const struct run *run, struct buffer *messages)
{
    ssize_t len = (ssize_t)buffer_len(messages);

    if (len > 0 && send(run->connection, buffer_data(messages), len, MSG_NOSIGNAL) != len)
        fail("the manager closed the connection");
    buffer_release(messages);
}

static int64_t due_time(const struct run *run, int64_t sequence)
{
    return run->start + sequence * USEC_PER_SEC / run->rate;
}

static void take_line(struct run *run, struct tail *tail, int64_t sequence, int64_t now)
{
    if (sequence == GREETING) {
        run->following += !tail->following;
        tail->following = true;
        return;
    }
    if (sequence < tail->next || sequence >= run->sent || (sequence - tail->next) % run->step)
        fail("a tail printed a message twice, out of order, or from another node");
    int64_t bucket = (now - due_time(run, sequence)) / BUCKET_USEC;
    run->delays[bucket < BUCKETS ? bucket : BUCKETS - 1]++;
    run->seen++;
    tail->next = sequence + run->step;
}

static void read_tail(struct run *run, struct tail *tail, int fd)
{
    char *room = buffer_reserve(&tail->unread, READ_BYTES);
    ssize_t len = room ? read(fd, room, READ_BYTES) : -1;
    int64_t now = clock_steady();

    if (len <= 0)
        fail("a tail has ended");
    buffer_commit(&tail->unread, len);
    const char *first = buffer_text(&tail->unread), *line = first;
    for (const char *end; (end = strchr(line, '\n')); line = end + 1)
        take_line(run, tail, strtoll(line, NULL, 10), now);
    buffer_consume(&tail->unread, line - first);
}

static void read_tails(struct run *run, int wait_msec)
{
    if (poll(run->outputs, run->count, wait_msec) <= 0)
        return;
    for (int i = 0; i < run->count; i++)
        if (run->outputs[i].revents)
            read_tail(run, &run->tails[i], run->outputs[i].fd);
}

static void await_tails(struct run *run)
{
    int64_t deadline = clock_steady() + PATIENCE_SECONDS * USEC_PER_SEC;

    while (run->following < run->count) {
        struct buffer messages = { 0 };
        if (clock_steady() > deadline)
            fail("not every tail has started to follow");
        for (int i = 0; i < run->count; i++)
            if (!run->tails[i].following)
                add_message(&messages, i, GREETING);
        send_all(run, &messages);
        usleep(50 * USEC_PER_MSEC);
        read_tails(run, 0);
    }
}

static int64_t expected_lines(const struct run *run)
{
    return run->total * run->count / run->step;
}

static void measure(struct run *run)
{
    run->start = clock_steady();
    int64_t deadline = due_time(run, run->total) + PATIENCE_SECONDS * USEC_PER_SEC;

    for (int64_t now; run->seen < expected_lines(run) && (now = clock_steady()) < deadline;) {
        struct buffer messages = { 0 };
        for (; run->sent < run->total && due_time(run, run->sent) <= now; run->sent++)
            add_message(&messages, run->sent % run->count, run->sent);
        send_all(run, &messages);
        read_tails(run, 1);
    }
}

/* A line that never came is later than any that did. */
static double percentile_msec(const struct run *run, int percent)
{
    int64_t below = 0, bucket = 0;

    while (bucket < BUCKETS && below * 100 < expected_lines(run) * percent)
        below += run->delays[bucket++];
    return (double)bucket * BUCKET_USEC / USEC_PER_MSEC;
}

int main(int argc, char **argv)
{
    static struct run run;

    run.count = argc - FIXED_ARGUMENTS;
    if (run.count < 1 || run.count > TAILS_MAX)
        fail("usage: tail-latency PORT RATE SECONDS own|all FD...");
    run.connection = connect_to((int)number(argv[1]));
    run.rate = number(argv[2]);
    run.total = run.rate * number(argv[3]);
    run.step = strcmp(argv[4], "own") == 0 ? run.count : 1;
    for (int i = 0; i < run.count; i++) {
        run.outputs[i] = (struct pollfd){ .fd = (int)number(argv[FIXED_ARGUMENTS + i]), .events = POLLIN };
        run.tails[i].next = i % run.step;
    }
    await_tails(&run);
    measure(&run);
    printf("{\"p50_ms\":%.1f,\"p99_ms\":%.1f,\"lost\":%" PRId64 "}\n", percentile_msec(&run, 50),
           percentile_msec(&run, 99), expected_lines(&run) - run.seen);
    return 0;
}
