/* provider.h - the events of our daemons. lttng-ust includes this many times. */
#undef LTTNG_UST_TRACEPOINT_PROVIDER
#define LTTNG_UST_TRACEPOINT_PROVIDER cms_daemon
#undef LTTNG_UST_TRACEPOINT_INCLUDE
#define LTTNG_UST_TRACEPOINT_INCLUDE "server/probes/provider.h"

#if !defined(SERVER_PROBES_PROVIDER_H) || defined(LTTNG_UST_TRACEPOINT_HEADER_MULTI_READ)
#define SERVER_PROBES_PROVIDER_H

#include <lttng/tracepoint.h>

/* clang-format off */
#define CMS_DAEMON_STEP LTTNG_UST_TP_ARGS(int, ok, int64_t, duration_us)

LTTNG_UST_TRACEPOINT_EVENT(cms_daemon, window,
    LTTNG_UST_TP_ARGS(uint64_t, rows, uint64_t, folded, int64_t, encode_us),
    LTTNG_UST_TP_FIELDS(
        lttng_ust_field_integer(uint64_t, rows, rows)
        lttng_ust_field_integer(uint64_t, folded, folded)
        lttng_ust_field_integer(int64_t, encode_us, encode_us)))

LTTNG_UST_TRACEPOINT_EVENT_CLASS(cms_daemon, step, CMS_DAEMON_STEP,
    LTTNG_UST_TP_FIELDS(
        lttng_ust_field_integer(uint8_t, ok, ok)
        lttng_ust_field_integer(int64_t, duration_us, duration_us)))
LTTNG_UST_TRACEPOINT_EVENT_INSTANCE(cms_daemon, step, cms_daemon, commit, CMS_DAEMON_STEP)
LTTNG_UST_TRACEPOINT_EVENT_INSTANCE(cms_daemon, step, cms_daemon, search, CMS_DAEMON_STEP)

LTTNG_UST_TRACEPOINT_EVENT(cms_daemon, firing,
    LTTNG_UST_TP_ARGS(const char *, rule, const char *, id),
    LTTNG_UST_TP_FIELDS(
        lttng_ust_field_string(rule, rule)
        lttng_ust_field_string(id, id)))
/* clang-format on */

#endif

#include <lttng/tracepoint-event.h>
