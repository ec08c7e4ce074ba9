/* event.h - a kernel event, the same whatever the age of the kernel and of the tracer that recorded it.
 * Ownership: an event and its strings last only for the call that they are passed to. No string is NULL. */
#ifndef TRACE_EVENT_H
#define TRACE_EVENT_H

#include <stdbool.h>
#include <stdint.h>

#define NSEC_PER_SEC INT64_C(1000000000)

enum {
    TRACE_CPUS_MAX = 8192,
    TRACE_COMM_SIZE = 16, /* of a thread's name in the kernel, with its NUL */
};

/* Each comment names the member of the union that is set. */
enum trace_kind {
    TRACE_OTHER,
    TRACE_SWITCH,         /* sched */
    TRACE_WAKING,         /* thread; in the waker's context. Linux 4.3 and later */
    TRACE_WAKEUP,         /* thread; runnable now. Maybe on the target's CPU, in an interrupt */
    TRACE_WAKEUP_NEW,     /* thread */
    TRACE_FORK,           /* fork */
    TRACE_EXEC,           /* thread, with the file's name as comm */
    TRACE_EXIT,           /* thread; it still runs, until its last switch */
    TRACE_FREE,           /* thread; its tid may now be given out again */
    TRACE_THREAD_STATE,   /* thread; it existed when tracing began */
    TRACE_SYSCALL_ENTRY,  /* syscall; of the thread that runs on this CPU */
    TRACE_SYSCALL_EXIT,   /* syscall */
    TRACE_IRQ_ENTRY,      /* irq */
    TRACE_IRQ_EXIT,       /* irq, without the name */
    TRACE_SOFTIRQ_RAISE,  /* irq; the number is the vector */
    TRACE_SOFTIRQ_ENTRY,  /* irq */
    TRACE_SOFTIRQ_EXIT,   /* irq */
    TRACE_TIMER_START,    /* timer; a timer, but no hrtimer, is set */
    TRACE_TIMER_ENTRY,    /* timer; a timer or hrtimer expires */
    TRACE_TIMER_EXIT,     /* timer */
    TRACE_BLOCK_INSERT,   /* block */
    TRACE_BLOCK_ISSUE,    /* block */
    TRACE_BLOCK_COMPLETE, /* block */
    TRACE_BLOCK_DEVICE,   /* block; only the device and its name */
    TRACE_TCP_SEND,       /* tcp */
    TRACE_TCP_RECEIVE,    /* tcp */
    TRACE_LOST,           /* lost; no event of the kernel, but the tracer's word that some are missing */
    TRACE_KINDS
};

struct trace_event {
    enum trace_kind kind;
    int64_t time;        /* nanoseconds since 1970, by the traced host's clock */
    uint32_t cpu;        /* below TRACE_CPUS_MAX */
    const char *name;    /* as recorded */
    uint32_t name_id;    /* within one trace_read(), a small number that stands for one name */
    int32_t context_tid; /* the running thread, if the session recorded that context; else -1 */
    union {
        struct {
            int32_t prev_tid, next_tid; /* 0 is idle */
            const char *prev_comm, *next_comm;
            int64_t prev_state;
            bool preempted; /* prev is still runnable */
            bool dead;      /* prev will never run again. Before Linux 4.14 only TRACE_EXIT tells */
        } sched;
        struct {
            int32_t tid, pid; /* pid: only of TRACE_THREAD_STATE */
            const char *comm;
            int32_t target_cpu; /* of wake-ups */
        } thread;
        struct {
            int32_t parent_tid, child_tid, child_pid; /* child_pid is 0 in old traces */
            const char *parent_comm, *child_comm;
        } fork;
        struct {
            const char *name; /* "read"; "" on the exits of old traces */
            int64_t result;   /* of an exit */
        } syscall;
        struct {
            uint32_t number;
            const char *name; /* the handler's, or "NET_RX" and the like */
        } irq;
        struct {
            uint64_t address;
            bool high_resolution;
        } timer;
        struct {
            uint32_t device; /* major << 20 | minor */
            uint64_t sector;
            uint32_t sectors; /* of 512 bytes */
            bool is_write, failed;
            const char *name;
        } block;
        struct {
            uint32_t seq, ack_seq;
            uint8_t flags;                   /* TCP's own: FIN 1, SYN 2, RST 4, PSH 8, ACK 16... */
            uint16_t source_port, dest_port; /* 0 in inet_sock_local_* events */
            uint64_t socket;                 /* only in those */
        } tcp;
        struct {
            uint64_t events, packets; /* both are 0 if the tracer does not know how many */
            int64_t from, to;         /* they lie somewhere in this time, of which events may follow */
        } lost;
    };
};

#endif
