#include "server/tracepoints.h"

#include "common/clock.h"

#include <errno.h>

#define LTTNG_UST_TRACEPOINT_DEFINE
#define LTTNG_UST_TRACEPOINT_PROBE_DYNAMIC_LINKAGE
#include "server/probes/provider.h"

#define RECORD(event, ...)                                                                                   \
    do {                                                                                                     \
        int saved_errno = errno;                                                                             \
        lttng_ust_tracepoint(cms_daemon, event, __VA_ARGS__);                                                \
        errno = saved_errno;                                                                                 \
    } while (0)

void tracepoint_window(uint64_t rows, uint64_t folded, int64_t began)
{
    RECORD(window, rows, folded, clock_steady() - began);
}

void tracepoint_commit(bool ok, int64_t began)
{
    RECORD(commit, ok, clock_steady() - began);
}

void tracepoint_search(bool ok, int64_t began)
{
    RECORD(search, ok, clock_steady() - began);
}

void tracepoint_firing(const char *rule, const char *id)
{
    RECORD(firing, rule, id);
}
