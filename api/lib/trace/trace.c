/* trace.c - libcms-trace. */
#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#define LTTNG_UST_TRACEPOINT_DEFINE
#include "lib/trace/provider.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include <cms/trace.h>

static char own_job[33];
static atomic_int own_rank = -1;

/* The tracer may make system calls, and a program marks a region's end before it looks at errno. */
#define RECORD(event, ...)                                                                                   \
    do {                                                                                                     \
        if (lttng_ust_tracepoint_enabled(cms_app, event)) {                                                  \
            int saved_errno = errno;                                                                         \
            lttng_ust_do_tracepoint(cms_app, event, own_job, own_rank, __VA_ARGS__);                         \
            errno = saved_errno;                                                                             \
        }                                                                                                    \
    } while (0)

static const char *first_set(const char *const *variables)
{
    for (; *variables; variables++) {
        const char *value = getenv(*variables);
        if (value && *value)
            return value;
    }
    return NULL;
}

/* An MPI launcher's rank comes first: under mpirun, Slurm's is that of the launcher's daemon. */
__attribute__((constructor)) static void read_environment(void)
{
    const char *job = first_set((const char *[]){ "SLURM_JOB_ID", "PBS_JOBID", NULL });
    const char *rank = first_set((const char *[]){ "OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK",
                                                   "ALPS_APP_PE", "SLURM_PROCID", NULL });

    if (job) /* PBS adds its server's name */
        snprintf(own_job, sizeof(own_job), "%.*s", (int)strcspn(job, "."), job);
    if (rank)
        own_rank = (int)strtol(rank, NULL, 10);
}

void cms_trace_begin(const char *region)
{
    RECORD(begin, region);
}

void cms_trace_end(const char *region)
{
    RECORD(end, region);
}

void cms_trace_counter(const char *name, double value)
{
    RECORD(counter, name, value);
}

void cms_trace_send(int peer, int tag, uint64_t bytes)
{
    RECORD(send, peer, tag, bytes);
}

void cms_trace_receive(int peer, int tag, uint64_t bytes)
{
    RECORD(receive, peer, tag, bytes);
}

void cms_trace_set_rank(int rank)
{
    own_rank = rank;
}

int cms_trace_enabled(void)
{
    return lttng_ust_tracepoint_enabled(cms_app, begin) || lttng_ust_tracepoint_enabled(cms_app, counter) ||
           lttng_ust_tracepoint_enabled(cms_app, send);
}
