/* probes.c - libcms-probes.so, which a daemon must have preloaded for its tracepoints to record. */
#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#include "server/probes/provider.h"
