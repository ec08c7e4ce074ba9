#include "stated/agent/kmsg.h"

#include "common/clock.h"
#include "server/memory.h"
#include "server/report.h"
#include "server/thread.h"
#include "stated/agent/kmsg_entry.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

/* Between reads, so that a burst shares one sync; and between looks at the end of a file. */
#define LINGER (100 * USEC_PER_MSEC)
#define SPOOL_PAUSE (500 * USEC_PER_MSEC)
#define OPEN_PAUSE (10 * USEC_PER_SEC)

enum {
    READ_SIZE = 8192, /* the device refuses a read that its entry does not fit in */
    GATHER_BYTES = 16 << 10
};

struct kmsg {
    const char *path;
    struct spool *spool;
    char key[80];
    struct waiter waiter;
    pthread_t thread;
    struct outage outage;

    int64_t next; /* the sequence number that is due */
    bool has_caught_up;
    struct buffer input, lines;
    struct record_scratch scratch;
};

/* While the spool is full the messages wait in the kernel, and a gap in their numbers shows if that ran over.
 */
static void spool_lines(struct kmsg *kmsg)
{
    const struct spool_addition addition = { buffer_span(&kmsg->lines), kmsg->key, kmsg->next,
                                             .is_pinned = true };

    while (addition.lines.len && spool_add(kmsg->spool, &addition, NULL) < 0) {
        if (errno == EFBIG) { /* no kernel writes such a line */
            report_limited("%s has a line that is too long for the spool", kmsg->path);
            break;
        }
        if (waiter_wait(&kmsg->waiter, NULL, clock_steady() + SPOOL_PAUSE, NULL) < 0)
            break;
    }
    buffer_clear(&kmsg->lines);
}

static void take_entry(struct kmsg *kmsg, struct span entry)
{
    struct record record;
    int64_t number = kmsg_parse_entry(entry, clock_now() - clock_steady(), &record, &kmsg->scratch);

    if (number < 0)
        report_limited("%s has a line that is not in the kernel's format", kmsg->path);
    if (number < kmsg->next)
        return;
    if (number > kmsg->next)
        spool_encode_loss(kmsg->spool, &kmsg->lines, "kmsg", number - kmsg->next,
                          "the kernel's buffer ran over before the agent had read it");
    /* What waited in the kernel is no news. Later stamps are not believed, since their clock drifts. */
    record.received = kmsg->has_caught_up ? 0 : record.time;
    spool_encode(kmsg->spool, &kmsg->lines, &record);
    kmsg->next = number + 1;
    if (buffer_len(&kmsg->lines) >= GATHER_BYTES)
        spool_lines(kmsg);
}

/* Returns the cause for which there is no more, as an errno, or 0 at the end of a file. */
static int read_all(struct kmsg *kmsg, int fd)
{
    while (!kmsg->waiter.cancelled) {
        ssize_t len = read(fd, memory_require(buffer_reserve(&kmsg->input, READ_SIZE)), READ_SIZE);
        if (len < 0 && errno == EPIPE) /* ran over; the next read gives the oldest that is left */
            continue;
        if (len <= 0)
            return len < 0 ? errno : 0;
        buffer_commit(&kmsg->input, (size_t)len);
        struct span rest = buffer_span(&kmsg->input);
        /* After a cancelled wait for room, a later entry must not move the mark past those that found none.
         */
        for (struct span entry; !kmsg->waiter.cancelled && kmsg_take_entry(&rest, &entry);)
            take_entry(kmsg, entry);
        buffer_consume(&kmsg->input,
                       buffer_len(&kmsg->input) - (rest.len > RECORD_MESSAGE_MAX ? 0 : rest.len));
    }
    return ECANCELED;
}

/* Returns why it ended. */
static int follow(struct kmsg *kmsg, int fd)
{
    const struct pollfd fds[2] = { { .fd = fd, .events = POLLIN }, { .fd = -1 } };

    for (;;) {
        int cause = read_all(kmsg, fd);
        spool_lines(kmsg);
        if (cause && cause != EAGAIN && cause != EINTR)
            return cause;
        kmsg->has_caught_up = true;
        outage_end(&kmsg->outage);
        waiter_wait(&kmsg->waiter, NULL, clock_steady() + LINGER, NULL);
        if (cause)
            waiter_wait(&kmsg->waiter, fds, NO_DEADLINE, NULL);
    }
}

static void *run(void *context)
{
    struct kmsg *kmsg = context;
    struct cms_error err;

    do {
        int fd = open(kmsg->path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
        int cause = fd < 0 ? errno : follow(kmsg, fd);
        if (fd >= 0)
            close(fd);
        buffer_clear(&kmsg->input);
        cms_error_set(&err, cause, "cannot read %s: %s", kmsg->path, strerror(cause));
        if (cause != ECANCELED)
            outage_begin(&kmsg->outage, err.text);
    } while (waiter_wait(&kmsg->waiter, NULL, clock_steady() + OPEN_PAUSE, NULL) == 0);
    return NULL;
}

struct kmsg *kmsg_start(const char *path, const char *boot_id, struct spool *spool, struct cms_error *err)
{
    struct kmsg *kmsg = memory_alloc(1, sizeof(*kmsg));

    if (waiter_open(&kmsg->waiter, err) < 0) {
        free(kmsg);
        return NULL;
    }
    kmsg->path = path;
    kmsg->spool = spool;
    snprintf(kmsg->key, sizeof(kmsg->key), "kmsg:%s", boot_id);
    kmsg->next = spool_pinned_mark(spool, kmsg->key);
    kmsg->outage.subject = "the kernel's messages";
    kmsg->thread = thread_start("kmsg", run, kmsg);
    return kmsg;
}

void kmsg_stop(struct kmsg *kmsg)
{
    if (!kmsg)
        return;
    waiter_cancel(&kmsg->waiter);
    pthread_join(kmsg->thread, NULL);
    waiter_close(&kmsg->waiter);
    buffer_release(&kmsg->input);
    buffer_release(&kmsg->lines);
    record_scratch_release(&kmsg->scratch);
    free(kmsg);
}

void kmsg_add_problems(struct kmsg *kmsg, json_t *problems)
{
    struct cms_error cause;

    if (kmsg && outage_get(&kmsg->outage, &cause))
        report_add_problem(problems, "the kernel's messages are not sent", cause.text);
}
