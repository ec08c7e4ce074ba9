/* tasks.h - what an agent does when it is asked, or when a check fails, each on a thread of its own.
 * A new kind of task is a function and a row of the table in tasks.c. Thread-safe. */
#ifndef AGENT_TASKS_H
#define AGENT_TASKS_H

#include "stated/agent/agent.h"

struct task {
    struct agent *agent;
    json_t *args;                 /* an object; borrowed */
    const char *by;               /* who asked */
    const atomic_bool *cancelled; /* the agent is stopping */
};

/* May block. May set *result, of at most 250 KiB as JSON, even if it fails. */
typedef int task_function(const struct task *task, json_t **result, struct cms_error *err);

struct tasks *tasks_create(struct agent *agent);
/* Starts no more, cancels those that do not end within a moment, and waits for them. */
void tasks_finish(struct tasks *tasks);
void tasks_destroy(struct tasks *tasks);

/* A line of doc/http-agent.md, which is borrowed. Its result goes into the agent's queue. */
void tasks_take(struct tasks *tasks, const json_t *line);
void tasks_start_reflexes(struct tasks *tasks, const struct check_change *change);

#endif
