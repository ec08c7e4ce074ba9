/* process.h - starting, finding and stopping the processes of the open stack.
 * A process called NAME writes to log/NAME.log, and holds a lock on run/NAME.lock for as long as it lives.
 * The kernel says who holds that lock, so a stale run/NAME.pid, a recycled pid or a zombie misleads nobody.
 * Errors: -1, with the cause in err. */
#ifndef CLI_STACK_PROCESS_H
#define CLI_STACK_PROCESS_H

#include "common/find_program.h"

#include <limits.h>
#include <stdbool.h>
#include <sys/types.h>

struct process {
    const char *name;
    pid_t pid;       /* set by process_start() */
    off_t log_start; /* where this run's messages begin */
};

/* Starts argv[0] in a session of its own, with none of our descriptors but input_fd (-1: none). */
int process_start(struct process *process, const char *const *argv, int input_fd, struct cms_error *err);

/* For a process that we started: 0 while it runs, 1 once it has succeeded, -1 once it has failed. */
int process_check(const struct process *process, bool wait, struct cms_error *err);
/* Prints the last things that it said since process_start(). */
void process_show_log(const struct process *process, const char *stack_dir);

/* The pid of the running process, or 0. */
pid_t process_find(const char *name, struct cms_error *err);
/* Whether process_start() made this very process. That one must not look for itself with process_find(),
 * which would drop its lock. */
bool process_is_us(const char *name);
/* Writes the pid file, which is for people and scripts. */
int process_publish(const char *name, pid_t pid, struct cms_error *err);

/* Returns 1 once it has ended, and 0 if it was not running. */
int process_stop(const char *name, struct cms_error *err);

/* The pause between two looks at something that we wait for. */
void process_pause(void);

#endif
