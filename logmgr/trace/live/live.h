/* live.h - summaries that go on, from a session's chunks or from perf, as records on standard output.
 * Errors: -1 with the reason in err. Of a damaged chunk a record tells, and it is no error. */
#ifndef TRACE_LIVE_LIVE_H
#define TRACE_LIVE_LIVE_H

#include "logmgr/trace/live/holdback.h"
#include "logmgr/trace/reader.h"
#include "logmgr/trace/summary/records.h"

struct live {
    struct summary summary;
    struct records records;
    struct holdback holdback; /* its overlap may be set after live_open() */
    struct trace_info info;
};

/* host NULL: as in the trace, or this machine's name. max_rate is bytes a second, or 0. live must not move.
 */
void live_open(struct live *live, const char *host, uint64_t max_rate);
/* Prints what is held back and the last second, and frees the memory. */
int live_close(struct live *live, struct cms_error *err);

/* Reads a session's next chunk, as if it were one trace with those before. The chunk is left as it is. */
int live_add_chunk(struct live *live, const char *chunk, struct cms_error *err);
/* Prints that chunks are missing, with a word and a phrase for the reason. */
int live_skip_chunks(struct live *live, uint64_t count, const char *cause, const char *why,
                     struct cms_error *err);

/* Summarizes the scheduler on every CPU, for this many microseconds (0: no limit) or until live_is_over(). */
int live_run_perf(struct live *live, int64_t duration, struct cms_error *err);

/* Whether a signal was caught after session_catch_stops(), or nothing reads the output. Waits that long. */
bool live_is_over(int wait_ms);

#endif
