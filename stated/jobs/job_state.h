/* job_state.h - Slurm's words for the states of jobs, which we use for every scheduler. */
#ifndef STATED_JOBS_JOB_STATE_H
#define STATED_JOBS_JOB_STATE_H

#include "common/span.h"

/* The state that a word or one of squeue's short codes stands for, in any letter case; or NULL. */
const char *job_state_find(struct span word);

#endif
