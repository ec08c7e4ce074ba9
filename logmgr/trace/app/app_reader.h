/* app_reader.h - the events of libcms-trace in LTTng's user-space traces, of which each user has one. */
#ifndef TRACE_APP_READER_H
#define TRACE_APP_READER_H

#include "logmgr/trace/app/reducer.h"

/* Feeds the reducer from all such traces under path, and adds their events of any provider to *count.
 * A damaged trace fails the call, but only after the others have been read. */
int app_read(const char *path, struct app_reducer *reducer, uint64_t *count, struct cms_error *err);

#endif
