/* load.h - indexes one host's kernel trace. */
#ifndef TRACE_PATH_LOAD_H
#define TRACE_PATH_LOAD_H

#include "logmgr/trace/path/index.h"
#include "logmgr/trace/reader.h"

/* The index is not yet finished; the caller destroys it. NULL with the reason in err. */
struct path_host *path_load(const char *trace, struct trace_info *info, struct cms_error *err);

#endif
