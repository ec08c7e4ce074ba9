/* tracing.h - the node's tracing: what is switched on, and the processes that reduce it. Thread-safe.
 * What is on is saved, and put right now and then, so it outlasts the agent, LTTng's daemon and a reboot. */
#ifndef AGENT_TRACING_TRACING_H
#define AGENT_TRACING_TRACING_H

#include "stated/agent/tasks.h"

/* Borrows the agent, whose folder and spool are open. */
struct tracing *tracing_start(struct agent *agent, struct cms_error *err);
/* Once no task runs. The flight recorder goes on. NULL is fine. */
void tracing_stop(struct tracing *tracing);

void tracing_add_problems(struct tracing *tracing, json_t *problems);

/* The task "trace" of doc/http-agent.md. */
task_function tracing_run_task;

#endif
