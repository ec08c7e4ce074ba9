/* index_cpu.c - what each CPU is in the middle of, and so who is behind a wake-up, a timer or a packet. */
#include "logmgr/trace/path/index_private.h"
#include "server/memory.h"

#include <inttypes.h>
#include <stdio.h>

/* By vector, as in the kernel's include/linux/interrupt.h. */
static const enum path_kind softirq_kinds[] = {
    PATH_INTERRUPT, PATH_TIMER,     PATH_NETWORK,   PATH_NETWORK, PATH_DISK,
    PATH_DISK,      PATH_INTERRUPT, PATH_INTERRUPT, PATH_TIMER,
};

static uint32_t find_cpu(struct path_host *host, uint32_t id, int64_t time)
{
    size_t known = host->cpu_ids.count;
    uint32_t number = memory_intern(&host->cpu_ids, span_make(&id, sizeof(id)));
    if (number == known) {
        host->cpus = memory_grow(host->cpus, known, &host->cpu_capacity, sizeof(struct cpu));
        host->cpus[number] = (struct cpu){ .id = id, .first_seen = time, .last_seen = time };
    }
    return number;
}

static struct handler make_handler(struct path_host *host, enum path_kind kind, const char *detail)
{
    return (struct handler){
        .kind = kind,
        .detail = memory_intern(&host->texts, span_of(detail)),
        .packet = -1,
        .armed = PATH_LONG_AGO,
    };
}

static struct path_subject keep_handler(struct path_host *host, struct handler handler)
{
    host->handlers =
        memory_grow(host->handlers, host->handler_count, &host->handler_capacity, sizeof(handler));
    host->handlers[host->handler_count] = handler;
    return (struct path_subject){ PATH_HANDLER, (uint32_t)host->handler_count++ };
}

static struct nested *innermost(struct path_host *host)
{
    struct cpu *cpu = &host->cpus[host->cpu];
    return cpu->depth ? &cpu->stack[cpu->depth - 1] : NULL;
}

struct path_subject index_actor(struct path_host *host)
{
    const struct cpu *cpu = &host->cpus[host->cpu];
    struct nested *nested = innermost(host);
    if (host->now <= host->blind_until)
        return NOBODY;
    if (nested) {
        if (nested->number == NO_NUMBER)
            nested->number = keep_handler(host, nested->handler).number;
        return (struct path_subject){ PATH_HANDLER, nested->number };
    }
    if (!cpu->known)
        return NOBODY;
    if (cpu->current.type == PATH_THREAD)
        return cpu->current;
    /* The idle task wakes nobody by itself. */
    return keep_handler(host, make_handler(host, PATH_INTERRUPT, "not traced"));
}

/* Notes who has the CPU from now on. An idle CPU's interrupts take time from nobody, and are left out. */
static void note_occupant(struct path_host *host)
{
    struct cpu *cpu = &host->cpus[host->cpu];
    struct phase phase = { .time = host->now };
    if (cpu->known && cpu->current.type == PATH_THREAD && cpu->depth && host->now > host->blind_until) {
        phase.kind = PATH_INTERRUPT;
        phase.subject = index_actor(host);
    } else if (cpu->known) {
        phase.kind = PATH_RUNNING;
        phase.subject = cpu->current;
    }
    const struct phase *last = timeline_last(&cpu->timeline);
    struct phase before = last ? *last : (struct phase){ .kind = PATH_UNKNOWN };
    if (phase.kind != before.kind || phase.subject.type != before.subject.type ||
        phase.subject.number != before.subject.number)
        timeline_add(&cpu->timeline, phase);
}

void index_occupy(struct path_host *host, struct path_subject thread)
{
    struct cpu *cpu = &host->cpus[host->cpu];
    cpu->current = thread;
    cpu->known = true;
    cpu->depth = 0;
    note_occupant(host);
}

void path_index_at(struct path_host *host, int64_t time, uint32_t cpu_id)
{
    if (host->coverage.end == 0)
        host->coverage.start = host->now = time;
    if (time > host->now)
        host->now = time;
    host->coverage.end = host->now;
    host->cpu = find_cpu(host, cpu_id, host->now);

    struct cpu *cpu = &host->cpus[host->cpu];
    if (cpu->last_seen <= host->blind_until && host->now > host->blind_until) {
        /* The very last of the lost events may have been a switch. */
        cpu->known = false;
        cpu->depth = 0;
        note_occupant(host);
    }
    cpu->last_seen = host->now;
}

void path_index_loss(struct path_host *host, int64_t from, int64_t to)
{
    if (to > host->blind_until)
        host->blind_until = to;
    host->losses = memory_grow(host->losses, host->loss_count, &host->loss_capacity, sizeof(struct loss));
    host->losses[host->loss_count++] = (struct loss){ from < to ? from : to - 1, to };
}

static struct handler describe(struct path_host *host, enum path_handler_type type, uint64_t id,
                               const char *name)
{
    char detail[PATH_DETAIL_SIZE];
    if (type == PATH_IRQ) {
        snprintf(detail, sizeof(detail), "irq %" PRIu64 " %s", id, name);
        return make_handler(host, PATH_INTERRUPT, detail);
    }
    if (type == PATH_SOFTIRQ) {
        snprintf(detail, sizeof(detail), "softirq %s", name);
        return make_handler(host, id < ARRAY_SIZE(softirq_kinds) ? softirq_kinds[id] : PATH_INTERRUPT,
                            detail);
    }
    /* An hrtimer is not followed to who set it: the tick sets itself again in an interrupt that is rarely
     * traced, and would seem to be the work of whichever thread that interrupted. */
    if (type == PATH_HRTIMER)
        return make_handler(host, PATH_TIMER, "hrtimer");

    struct handler handler = make_handler(host, PATH_TIMER, "kernel timer");
    int timer = string_table_find(&host->timer_ids, span_make(&id, sizeof(id)));
    if (timer >= 0 && host->timers[timer].armed_by.type != PATH_NOBODY) {
        handler.armed = host->timers[timer].armed;
        handler.armed_by = host->timers[timer].armed_by;
    }
    return handler;
}

/* Drops the handler of this type and those inside it. */
static void unwind(struct cpu *cpu, enum path_handler_type type)
{
    for (size_t depth = 0; depth < cpu->depth; depth++)
        if (cpu->stack[depth].type == type)
            cpu->depth = depth;
}

void path_index_enter(struct path_host *host, enum path_handler_type type, uint64_t id, const char *name)
{
    struct cpu *cpu = &host->cpus[host->cpu];
    host->coverage.interrupts |= type == PATH_IRQ || type == PATH_SOFTIRQ;
    host->coverage.timers |= type == PATH_HRTIMER;
    /* No type nests in itself, so one that is still open missed its exit. This also bounds the stack. */
    unwind(cpu, type);
    cpu->stack[cpu->depth++] = (struct nested){ type, describe(host, type, id, name), NO_NUMBER };
    note_occupant(host);
}

void path_index_leave(struct path_host *host, enum path_handler_type type)
{
    unwind(&host->cpus[host->cpu], type);
    note_occupant(host);
}

void path_index_arm_timer(struct path_host *host, uint64_t timer)
{
    uint32_t number = memory_intern(&host->timer_ids, span_make(&timer, sizeof(timer)));
    host->timers = memory_grow(host->timers, number, &host->timer_capacity, sizeof(struct timer));
    host->timers[number] = (struct timer){ host->now, index_actor(host) };
}

/* What the innermost handler does from here on, it does for this reason. */
static void explain(struct path_host *host, struct handler handler)
{
    struct nested *nested = innermost(host);
    if (nested) {
        nested->handler = handler;
        nested->number = NO_NUMBER;
    }
}

void path_index_disk_done(struct path_host *host, uint64_t device)
{
    enum {
        MINOR_BITS = 20
    };
    char detail[PATH_DETAIL_SIZE];
    snprintf(detail, sizeof(detail), "device %" PRIu64 ":%" PRIu64, device >> MINOR_BITS,
             device & ((1 << MINOR_BITS) - 1));
    explain(host, make_handler(host, PATH_DISK, detail));
}

void path_index_packet(struct path_host *host, bool sent, uint32_t seq, uint32_t ack_seq, uint32_t flags)
{
    struct path_packet packet = { host->now, seq, ack_seq, flags, sent, sent ? index_actor(host) : NOBODY };
    if (!sent) {
        struct handler handler = make_handler(host, PATH_NETWORK, "sender not found");
        handler.packet = (int64_t)host->packet_count;
        explain(host, handler);
    }
    host->packets = memory_grow(host->packets, host->packet_count, &host->packet_capacity, sizeof(packet));
    host->packets[host->packet_count++] = packet;
}
