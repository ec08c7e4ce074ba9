/* tracepoints.h - the daemons' own LTTng events. They do nothing, and need no library of LTTng, unless
 * libcms-probes.so is preloaded. began is a clock_steady(). Thread-safe; errno is kept. */
#ifndef SERVER_TRACEPOINTS_H
#define SERVER_TRACEPOINTS_H

#include <stdbool.h>
#include <stdint.h>

/* A window has been encoded as a block. */
void tracepoint_window(uint64_t rows, uint64_t folded, int64_t began);
void tracepoint_commit(bool ok, int64_t began);
void tracepoint_search(bool ok, int64_t began);
void tracepoint_firing(const char *rule, const char *id);

#endif
