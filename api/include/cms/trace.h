/* trace.h - marking what a program does, for cms trace start and cms tail --source trace.
 * It is a library of its own: pkg-config cms-trace.
 * No call fails, blocks or changes errno, and none records anything unless the node is being traced.
 * Names are copied; NULL counts as "(null)". Threads: every call is safe in any thread. */
#ifndef CMS_TRACE_H
#define CMS_TRACE_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Regions nest, in each thread by itself. An end also ends the regions that are still open inside it. */
void cms_trace_begin(const char *region);
void cms_trace_end(const char *region);

/* The present value of something, such as a residual or the length of a queue. */
void cms_trace_counter(const char *name, double value);

/* A message to or from the rank peer. */
void cms_trace_send(int peer, int tag, uint64_t bytes);
void cms_trace_receive(int peer, int tag, uint64_t bytes);

/* This process's rank. By default it is what Slurm or the MPI launcher put in the environment. */
void cms_trace_set_rank(int rank);

/* Nonzero while the node is being traced: worth asking before a costly value is worked out. */
int cms_trace_enabled(void);

#ifdef __cplusplus
}
#endif
#endif
