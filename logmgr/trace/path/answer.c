/* answer.c - answers the questions of host.h from the index. */
#include "logmgr/trace/path/index_private.h"

#include <inttypes.h>
#include <stdio.h>

static const char LOST[] = "lost events";

const char *path_host_name(const struct path_host *host)
{
    return host->name;
}

size_t path_host_packet_count(const struct path_host *host)
{
    return host->packet_count;
}

struct path_packet path_host_packet(const struct path_host *host, size_t number)
{
    return host->packets[number];
}

static const char *text_of(const struct path_host *host, uint32_t number)
{
    return string_table_get(&host->texts, number).data;
}

bool path_host_find_thread(const struct path_host *host, int64_t tid, int64_t since, int64_t until,
                           struct path_thread *thread)
{
    int slot = string_table_find(&host->tids, span_make(&tid, sizeof(tid)));
    int64_t reused = host->coverage.end;
    bool found = false;
    for (uint32_t number = slot < 0 ? NO_NUMBER : host->latest_lives[slot]; number != NO_NUMBER;) {
        const struct life *life = &host->lives[number];
        const struct phase *last = timeline_last(&life->timeline);
        int64_t start = life->born == PATH_LONG_AGO ? host->coverage.start : life->born;
        int64_t end = life->exiting && last && last->kind != PATH_RUNNING ? last->time : reused;
        if (start < end && start < until && end > since) {
            *thread = (struct path_thread){ { PATH_THREAD, number }, tid, "", start, end };
            snprintf(thread->name, sizeof(thread->name), "%s", text_of(host, life->name));
            found = true;
        }
        reused = start;
        number = life->earlier;
    }
    return found;
}

/* How many items begin before time. Each starts with its time, and they are in order. */
static size_t count_before(const void *items, size_t count, size_t size, int64_t time)
{
    size_t low = 0;
    while (low < count) {
        size_t middle = low + (count - low) / 2;
        if (*(const int64_t *)((const char *)items + middle * size) < time)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

static const struct phase *phase_before(const struct timeline *timeline, int64_t time)
{
    size_t count = count_before(timeline->phases, timeline->count, sizeof(struct phase), time);
    return count ? &timeline->phases[count - 1] : NULL;
}

static const struct loss *loss_before(const struct path_host *host, int64_t time)
{
    size_t count = count_before(host->losses, host->loss_count, sizeof(struct loss), time);
    return count ? &host->losses[count - 1] : NULL;
}

static void say(struct path_answer *answer, enum path_kind kind, const char *detail)
{
    answer->kind = kind;
    snprintf(answer->detail, sizeof(answer->detail), "%s", detail);
}

/* Narrows the answer to the time for which the CPU had one occupant, and names that. */
static void look_at_cpu(const struct path_host *host, const struct cpu *cpu, int64_t time,
                        struct path_answer *answer)
{
    const struct phase *phase = phase_before(&cpu->timeline, time);
    answer->cpu = (int)cpu->id;
    if (!phase)
        return;
    if (phase->time > answer->start)
        answer->start = phase->time;
    if (phase->kind == PATH_INTERRUPT) {
        say(answer, PATH_INTERRUPT, text_of(host, host->handlers[phase->subject.number].detail));
    } else if (answer->kind == PATH_RUNNABLE && phase->subject.type == PATH_THREAD) {
        const struct life *other = &host->lives[phase->subject.number];
        if (other->tid != answer->tid)
            snprintf(answer->detail, sizeof(answer->detail), "behind %.*s (%" PRId64 ")", PATH_NAME_SIZE - 1,
                     text_of(host, other->name), other->tid);
    } else if (answer->kind == PATH_RUNNABLE && phase->kind == PATH_RUNNING) {
        say(answer, PATH_RUNNABLE, "on an idle CPU");
    }
}

static void look_at_wait(const struct path_host *host, const struct life *life, const struct phase *phase,
                         int64_t time, struct path_answer *answer)
{
    bool ends = phase != timeline_last(&life->timeline);
    int64_t end = ends ? phase[1].time : host->coverage.end;
    const struct loss *loss = loss_before(host, end);
    if (loss && loss->to >= time) {
        say(answer, PATH_UNKNOWN, LOST); /* the wake-up that ended this part may be among them */
    } else if (!ends) {
        say(answer, PATH_UNKNOWN, "asleep when the trace ends");
    } else if (phase->subject.type == PATH_NOBODY) {
        say(answer, PATH_UNKNOWN, "waker not traced");
    } else {
        answer->kind = PATH_WAITING;
        answer->end = end;
        answer->next = phase->subject;
    }
}

static void ask_thread(const struct path_host *host, const struct life *life, int64_t time,
                       struct path_answer *answer)
{
    const struct phase *phase = phase_before(&life->timeline, time);
    const struct loss *loss = loss_before(host, time);
    answer->tid = life->tid;
    snprintf(answer->name, sizeof(answer->name), "%s", text_of(host, life->name));
    if (time <= life->born) {
        answer->kind = PATH_WAITING;
        answer->end = life->born;
        answer->next = life->parent;
    } else if (!phase) {
        say(answer, PATH_UNKNOWN, "before its first event");
    } else if (phase == timeline_last(&life->timeline) && loss && loss->to > phase->time) {
        answer->start = phase->time;
        say(answer, PATH_UNKNOWN, LOST); /* no later event tells what became of it */
    } else if (phase->kind != PATH_RUNNING && time <= host->complete_since) {
        answer->start = phase->time;
        say(answer, PATH_UNKNOWN, "before all CPUs were traced"); /* it may have run on one of those */
    } else {
        bool doubtful = phase->kind != PATH_RUNNING && phase->time < host->complete_since;
        answer->start = doubtful ? host->complete_since : phase->time;
        say(answer, phase->kind, phase->kind == PATH_UNKNOWN ? "missing events" : "");
        if (phase->kind == PATH_WAITING)
            look_at_wait(host, life, phase, time, answer);
        else if (phase->kind != PATH_UNKNOWN && phase->cpu != NO_NUMBER)
            look_at_cpu(host, &host->cpus[phase->cpu], time, answer);
    }
}

static void ask_handler(const struct path_host *host, const struct handler *handler,
                        struct path_answer *answer)
{
    say(answer, handler->kind, text_of(host, handler->detail));
    answer->packet = handler->packet;
    answer->start = handler->armed;
    answer->next = handler->armed_by;
}

/* What one CPU lost may have concerned any thread, so nothing on the host is known for that time. */
static void heed_losses(const struct path_host *host, struct path_subject subject, int64_t time,
                        struct path_answer *answer)
{
    const struct loss *loss = loss_before(host, time);
    if (!loss || (loss->to < time && loss->to <= answer->start))
        return;
    if (time <= loss->to) {
        say(answer, PATH_UNKNOWN, LOST);
        answer->start = loss->from;
        answer->cpu = -1;
        answer->packet = -1;
        answer->next = subject.type == PATH_THREAD ? subject : NOBODY;
    } else {
        answer->start = loss->to;
        if (answer->kind != PATH_WAITING)
            answer->next = subject;
    }
}

struct path_answer path_host_ask(const struct path_host *host, struct path_subject subject, int64_t time)
{
    struct path_answer answer = { .start = PATH_LONG_AGO, .next = subject, .cpu = -1, .packet = -1 };
    if (subject.type == PATH_NOBODY || time <= host->coverage.start) {
        say(&answer, PATH_UNKNOWN, subject.type == PATH_NOBODY ? "cause not traced" : "before the trace");
        return answer;
    }
    if (subject.type == PATH_THREAD)
        ask_thread(host, &host->lives[subject.number], time, &answer);
    else
        ask_handler(host, &host->handlers[subject.number], &answer);
    heed_losses(host, subject, time, &answer);
    if (answer.start < host->coverage.start) {
        answer.start = host->coverage.start;
        if (answer.kind != PATH_WAITING)
            answer.next = subject;
    }
    return answer;
}
