/* queue.h - the firings whose steps have not all ended, oldest first. No I/O. Threads: one at a time. */
#ifndef TRIGGERS_DAEMON_QUEUE_H
#define TRIGGERS_DAEMON_QUEUE_H

#include "triggers/actions/action.h"
#include "triggers/daemon/nodes.h"
#include "triggers/daemon/outbox.h"

#include <uthash.h>

/* What the firings of one rule share. It lasts as long as the queue. */
struct lane {
    char *rule;
    size_t tasks, bytes;
    size_t running, running_opinions; /* tasks that are starting or running such a step */
    int64_t failed;
    UT_hash_handle hh;
};

enum task_phase {
    TASK_AWAITS_JOB, /* of its node, to end */
    TASK_READY,      /* from its due time on */
    TASK_STARTING,   /* once that is saved */
    TASK_RUNNING
};

/* Why the remaining steps are skipped. The numbers are saved. */
enum task_drop {
    DROP_NONE,
    DROP_MUTED,
    DROP_RULE_GONE,
    DROP_TOO_OLD,
    DROP_QUEUE_FULL,
    TASK_DROPS
};

/* A firing, at its present step. */
struct task {
    int64_t number;
    json_t *plan;     /* never changes, so a worker reads it without the lock */
    char *saved;      /* the plan as text */
    const char *node; /* or NULL */
    struct lane *lane;

    size_t index;
    const json_t *step;
    const struct action_type *type;
    enum task_phase phase;
    int64_t attempts, due;
    enum task_drop drop;
    uint64_t replaced;  /* a bit for each step whose opinion a later firing has overtaken */
    bool state_not_set; /* an earlier step was to set the node's state, and did not */
    bool was_asked;     /* the running question about jobs covers it */
    struct task *prev, *next;
};

struct queue {
    struct nodes *nodes;
    struct outbox *outbox;
    struct task *tasks;
    struct lane *lanes;
    int64_t last_number, saved_number; /* the plans up to the second are saved */
    size_t bytes, running;
    bool has_changed; /* since the progress was last saved */
};

struct queue *queue_create(struct nodes *nodes, struct outbox *outbox);
void queue_destroy(struct queue *queue);
struct lane *queue_lane(struct queue *queue, const char *rule);

/* Takes over the reference to the plan, which has steps. */
void queue_add(struct queue *queue, json_t *plan);

/* Takes a place under the caps, until queue_end_try(). */
void queue_begin_try(struct queue *queue, struct task *task);
/* Undoes that, for a step that has not started. */
void queue_take_back_try(struct queue *queue, struct task *task);
/* Logs the outcome, and goes on to another try or the next step. */
void queue_end_try(struct queue *queue, struct task *task, const struct outcome *outcome);
/* Ends the present step without a try. Only an outcome other than ATTEMPT_OK is logged. */
void queue_end_step(struct queue *queue, struct task *task, enum attempt_result result, const char *cause);
/* After either end, the task has no step if that was its last. */
void queue_remove(struct queue *queue, struct task *task);

/* All plans, or those added since the last call. The progress is small, and is saved whole. */
void queue_save_plans(struct queue *queue, struct buffer *out, bool is_whole);
void queue_save_progress(struct queue *queue, struct buffer *out);
/* Into a new queue. It takes all saved plans, and the last progress. Steps that were running are reported. */
void queue_load(struct queue *queue, struct checkpoint_reader *plans, struct checkpoint_reader *progress);

#endif
