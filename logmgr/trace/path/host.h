/* host.h - all that a critical path asks of one host.
 * Questions and answers are small values without pointers, on the host's own clock, in nanoseconds. So a node
 * could answer over the network, and its trace need never leave it. */
#ifndef TRACE_PATH_HOST_H
#define TRACE_PATH_HOST_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define PATH_LONG_AGO INT64_MIN

enum {
    PATH_NAME_SIZE = 32,
    PATH_DETAIL_SIZE = 80
};

enum path_kind {
    PATH_UNKNOWN,
    PATH_RUNNING,
    PATH_RUNNABLE, /* waits for a CPU */
    PATH_INTERRUPT,
    PATH_TIMER,
    PATH_DISK,
    PATH_NETWORK,
    PATH_WAITING, /* for another subject; in answers only, as the walk puts that subject's time in its place
                   */
};

/* Something that wakes threads and sends packets. Only its host knows what the number means. */
struct path_subject {
    enum {
        PATH_NOBODY,
        PATH_THREAD,
        PATH_HANDLER, /* one run of an interrupt's or a timer's handler */
    } type;
    uint32_t number;
};

/* One life of a thread id. */
struct path_thread {
    struct path_subject subject;
    int64_t tid;
    char name[PATH_NAME_SIZE];
    int64_t start, end; /* its birth and death, or else the edges of the trace */
};

struct path_answer {
    enum path_kind kind;
    int64_t start; /* before the time asked about; PATH_LONG_AGO if nothing bounds it */
    int64_t end;   /* of a wait: when next ended it */
    /* Of a wait, who ended it. Otherwise whom to ask about the time before start. */
    struct path_subject next;
    int64_t tid; /* of the thread asked about; else 0 */
    char name[PATH_NAME_SIZE];
    int cpu;        /* or -1 */
    int64_t packet; /* the number of the received packet that the handler worked on, or -1 */
    char detail[PATH_DETAIL_SIZE];
};

/* A TCP segment. */
struct path_packet {
    int64_t time;
    uint32_t seq, ack_seq, flags;
    bool sent;
    struct path_subject sender;
};

struct path_host;

const char *path_host_name(const struct path_host *host);
/* Finds the first life of tid that overlaps since..until. */
bool path_host_find_thread(const struct path_host *host, int64_t tid, int64_t since, int64_t until,
                           struct path_thread *thread);
/* What was the subject doing, or waiting for, just before time? */
struct path_answer path_host_ask(const struct path_host *host, struct path_subject subject, int64_t time);
/* Packets are numbered from 0, in order of time. */
size_t path_host_packet_count(const struct path_host *host);
struct path_packet path_host_packet(const struct path_host *host, size_t number);

#endif
