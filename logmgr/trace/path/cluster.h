/* cluster.h - what joins the hosts: which sent packet each received one is, and a common clock. */
#ifndef TRACE_PATH_CLUSTER_H
#define TRACE_PATH_CLUSTER_H

#include "logmgr/trace/path/clocks.h"
#include "logmgr/trace/path/host.h"

struct path_origin {
    bool known;
    uint32_t host;
    int64_t time; /* on that host's clock */
    struct path_subject sender;
};

struct path_cluster {
    struct path_host *const *hosts; /* borrowed */
    size_t host_count, reference;
    struct path_clock *clocks;
    struct path_origin **origins; /* by host and packet number */
    size_t *matched_by_host;
    size_t matched;    /* segments that went from one host to another, and arrive after they were sent */
    size_t misordered; /* those that no steady clocks put in order; they are not followed */
};

void path_cluster_join(struct path_cluster *cluster, struct path_host *const *hosts, size_t host_count,
                       size_t reference);
void path_cluster_release(struct path_cluster *cluster);

#endif
