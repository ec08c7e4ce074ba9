/* perf.c - the scheduler's summary on a kernel without LTTng's modules. */
#include "common/clock.h"
#include "logmgr/trace/live/live.h"
#include "logmgr/trace/live/perf_rings.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <sched.h>
#include <time.h>
#include <unistd.h>

enum {
    DRAIN_EVERY_MS = 100
};

/* By then the kernel has finished writing a record, on every CPU. */
#define SETTLING (NSEC_PER_SEC / 100)

static int64_t read_clock(clockid_t clock)
{
    struct timespec now;

    clock_gettime(clock, &now);
    return now.tv_sec * NSEC_PER_SEC + now.tv_nsec;
}

static int name_thread(struct summary *summary, int32_t tid, const char *name)
{
    struct thread *thread = threads_get(&summary->threads, tid, summary->now);

    if (thread)
        thread_rename(thread, name);
    return thread ? 0 : -1;
}

/* perf names only the threads that are renamed while it watches. */
static int name_present_threads(struct summary *summary)
{
    glob_t files = { 0 };
    int result = 0;

    glob("/proc/[0-9]*/task/[0-9]*/comm", GLOB_NOSORT, NULL, &files);
    for (size_t i = 0; result == 0 && i < files.gl_pathc; i++) {
        char name[TRACE_COMM_SIZE + 1] = "";
        int fd = open(files.gl_pathv[i], O_RDONLY | O_CLOEXEC);
        if (fd < 0)
            continue;
        ssize_t len = read(fd, name, sizeof(name) - 1);
        close(fd);
        name[len > 0 ? len - 1 : 0] = '\0';
        result = name_thread(
            summary, (int32_t)strtol(strstr(files.gl_pathv[i], "task/") + strlen("task/"), NULL, 10), name);
    }
    globfree(&files);
    return result;
}

/* A rank that has a CPU to itself may not switch for minutes, and until then nothing says that it runs. */
static void visit_every_cpu(void)
{
    cpu_set_t allowed, one;

    if (sched_getaffinity(0, sizeof(allowed), &allowed) < 0)
        return;
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
        CPU_ZERO(&one);
        CPU_SET(cpu, &one);
        if (CPU_ISSET(cpu, &allowed) && sched_setaffinity(0, sizeof(one), &one) == 0)
            usleep(1);
    }
    sched_setaffinity(0, sizeof(allowed), &allowed);
}

/* A switch has two records. The second counts only if the first is missing. */
static int add_switch(struct summary *summary, const struct perf_note *note, struct trace_event *event)
{
    const struct summary_cpu *cpu = note->cpu < summary->cpu_slots ? &summary->cpus[note->cpu] : NULL;
    bool is_out = note->kind == PERF_NOTE_OUT, is_known = cpu && cpu->switched;
    int32_t prev = is_out ? note->tid : note->other, next = is_out ? note->other : note->tid;

    if (!is_out && is_known && cpu->tid == next)
        return 0;
    event->kind = TRACE_SWITCH;
    event->name = "sched_switch";
    event->sched.prev_tid = prev < 0 && is_known ? cpu->tid : prev;
    event->sched.next_tid = next;
    event->sched.prev_comm = event->sched.next_comm = "";
    event->sched.preempted = note->preempted && prev >= 0;
    return summary_add(summary, event);
}

static int add_note(struct summary *summary, const struct perf_note *note, int64_t offset)
{
    struct trace_event event = {
        .time = note->time + offset, .cpu = note->cpu, .name = "", .context_tid = -1
    };

    switch (note->kind) {
    case PERF_NOTE_NAME:
        return name_thread(summary, note->tid, note->name);
    case PERF_NOTE_FORK:
        event.kind = TRACE_FORK;
        event.name = "sched_process_fork";
        event.fork.parent_tid = note->other;
        event.fork.child_tid = note->tid;
        event.fork.parent_comm = event.fork.child_comm = "";
        return summary_add(summary, &event);
    case PERF_NOTE_LOST:
        event.kind = TRACE_LOST;
        event.lost.events = note->lost;
        return summary_add(summary, &event);
    default:
        return add_switch(summary, note, &event);
    }
}

static int drain(struct summary *summary, struct perf_rings *rings, struct buffer *notes)
{
    int64_t steady = read_clock(CLOCK_MONOTONIC), offset = read_clock(CLOCK_REALTIME) - steady;

    if (perf_rings_take(rings, steady - SETTLING, notes) < 0)
        return -1;
    const struct perf_note *note = (const void *)buffer_data(notes);
    for (size_t i = 0; i < buffer_len(notes) / sizeof(*note); i++)
        if (add_note(summary, &note[i], offset) < 0)
            return -1;
    return summary_advance(summary, steady - SETTLING + offset);
}

int live_run_perf(struct live *live, int64_t duration, struct cms_error *err)
{
    struct perf_rings *rings = perf_rings_open(err);
    struct buffer notes = { 0 };
    int64_t deadline = duration ? clock_steady() + duration : INT64_MAX;

    if (!rings)
        return -1;
    live->records.tracer = "perf";
    visit_every_cpu();
    int result = name_present_threads(&live->summary);
    for (bool is_over = false; result == 0 && !is_over;) {
        is_over = live_is_over(DRAIN_EVERY_MS) || clock_steady() >= deadline;
        result = drain(&live->summary, rings, &notes);
    }
    if (result < 0)
        cms_error_set(err, errno, "cannot summarize: %m");
    perf_rings_close(rings);
    buffer_release(&notes);
    return result;
}
