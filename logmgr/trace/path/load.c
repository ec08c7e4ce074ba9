#include "logmgr/trace/path/load.h"

#include <errno.h>

static void take_thread_event(struct path_host *host, const struct trace_event *event)
{
    struct path_task task = { event->thread.tid, event->thread.comm };
    if (task.tid == 0)
        return;
    if (event->kind == TRACE_WAKING)
        path_index_waking(host, task);
    else if (event->kind == TRACE_EXIT)
        path_index_exit(host, task);
    else
        path_index_wakeup(host, task);
}

static void take_switch(struct path_host *host, const struct trace_event *event)
{
    struct path_task prev = { event->sched.prev_tid, event->sched.prev_comm };
    path_index_switch(host, prev, event->sched.preempted,
                      (struct path_task){ event->sched.next_tid, event->sched.next_comm });
    if (event->sched.dead)
        path_index_exit(host, prev);
}

static enum path_handler_type timer_type(const struct trace_event *event)
{
    return event->timer.high_resolution ? PATH_HRTIMER : PATH_WHEEL_TIMER;
}

static int take_event(const struct trace_event *event, void *host, struct cms_error *err)
{
    (void)err;
    if (event->kind == TRACE_LOST) {
        path_index_loss(host, event->lost.from, event->lost.to);
        return 0;
    }
    path_index_at(host, event->time, event->cpu);
    switch (event->kind) {
    case TRACE_SWITCH:
        take_switch(host, event);
        break;
    case TRACE_WAKING:
    case TRACE_WAKEUP:
    case TRACE_WAKEUP_NEW:
    case TRACE_EXIT:
        take_thread_event(host, event);
        break;
    case TRACE_FORK:
        path_index_fork(host, (struct path_task){ event->fork.parent_tid, event->fork.parent_comm },
                        (struct path_task){ event->fork.child_tid, event->fork.child_comm });
        break;
    case TRACE_IRQ_ENTRY:
    case TRACE_SOFTIRQ_ENTRY:
        path_index_enter(host, event->kind == TRACE_IRQ_ENTRY ? PATH_IRQ : PATH_SOFTIRQ, event->irq.number,
                         event->irq.name);
        break;
    case TRACE_IRQ_EXIT:
    case TRACE_SOFTIRQ_EXIT:
        path_index_leave(host, event->kind == TRACE_IRQ_EXIT ? PATH_IRQ : PATH_SOFTIRQ);
        break;
    case TRACE_TIMER_START:
        path_index_arm_timer(host, event->timer.address);
        break;
    case TRACE_TIMER_ENTRY:
        path_index_enter(host, timer_type(event), event->timer.address, "");
        break;
    case TRACE_TIMER_EXIT:
        path_index_leave(host, timer_type(event));
        break;
    case TRACE_BLOCK_COMPLETE:
        path_index_disk_done(host, event->block.device);
        break;
    case TRACE_TCP_SEND:
    case TRACE_TCP_RECEIVE:
        path_index_packet(host, event->kind == TRACE_TCP_SEND, event->tcp.seq, event->tcp.ack_seq,
                          event->tcp.flags);
        break;
    default:
        break;
    }
    return 0;
}

struct path_host *path_load(const char *trace, struct trace_info *info, struct cms_error *err)
{
    struct path_host *host = path_index_create();
    if (trace_read(trace, info, take_event, host, err) == 0) {
        path_index_complete_since(host, info->complete_since);
        return host;
    }
    int errnum = errno;
    path_index_destroy(host);
    errno = errnum;
    return NULL;
}
