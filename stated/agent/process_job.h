/* process_job.h - the job that a process belongs to. Thread-safe. */
#ifndef AGENT_PROCESS_JOB_H
#define AGENT_PROCESS_JOB_H

#include "common/buffer.h"

/* The id in the text of /proc/PID/cgroup, or an empty span. Only the scheduler's own place in the tree
 * counts, since users may make any names in theirs. */
struct span job_of_cgroups(struct span cgroups);

/* Appends the job's id, if any. root is a descriptor of the folder that holds proc. The environment is
 * believed only if the process is_trusted, or descends from a scheduler's daemon that was started for that
 * job. */
void job_of_process(int root, int pid, int64_t uid, bool is_trusted, struct buffer *job);

#endif
