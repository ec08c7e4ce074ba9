/* provider.h - the events of libcms-trace, which logmgr/trace/app reads. lttng-ust includes this many times.
 * Each event has the job and the rank, since tracing may begin at any moment of a program's life. */
#undef LTTNG_UST_TRACEPOINT_PROVIDER
#define LTTNG_UST_TRACEPOINT_PROVIDER cms_app
#undef LTTNG_UST_TRACEPOINT_INCLUDE
#define LTTNG_UST_TRACEPOINT_INCLUDE "lib/trace/provider.h"

#if !defined(LIB_TRACE_PROVIDER_H) || defined(LTTNG_UST_TRACEPOINT_HEADER_MULTI_READ)
#define LIB_TRACE_PROVIDER_H

#include <lttng/tracepoint.h>

/* clang-format off */
#define CMS_APP_REGION LTTNG_UST_TP_ARGS(const char *, job, int, rank, const char *, name)
#define CMS_APP_MESSAGE LTTNG_UST_TP_ARGS(const char *, job, int, rank, int, peer, int, tag, uint64_t, bytes)

LTTNG_UST_TRACEPOINT_EVENT_CLASS(cms_app, region, CMS_APP_REGION,
    LTTNG_UST_TP_FIELDS(
        lttng_ust_field_string(job, job)
        lttng_ust_field_integer(int32_t, rank, rank)
        lttng_ust_field_string(name, name)))
LTTNG_UST_TRACEPOINT_EVENT_INSTANCE(cms_app, region, cms_app, begin, CMS_APP_REGION)
LTTNG_UST_TRACEPOINT_EVENT_INSTANCE(cms_app, region, cms_app, end, CMS_APP_REGION)

LTTNG_UST_TRACEPOINT_EVENT(cms_app, counter,
    LTTNG_UST_TP_ARGS(const char *, job, int, rank, const char *, name, double, value),
    LTTNG_UST_TP_FIELDS(
        lttng_ust_field_string(job, job)
        lttng_ust_field_integer(int32_t, rank, rank)
        lttng_ust_field_string(name, name)
        lttng_ust_field_float(double, value, value)))

LTTNG_UST_TRACEPOINT_EVENT_CLASS(cms_app, message, CMS_APP_MESSAGE,
    LTTNG_UST_TP_FIELDS(
        lttng_ust_field_string(job, job)
        lttng_ust_field_integer(int32_t, rank, rank)
        lttng_ust_field_integer(int32_t, peer, peer)
        lttng_ust_field_integer(int32_t, tag, tag)
        lttng_ust_field_integer(uint64_t, bytes, bytes)))
LTTNG_UST_TRACEPOINT_EVENT_INSTANCE(cms_app, message, cms_app, send, CMS_APP_MESSAGE)
LTTNG_UST_TRACEPOINT_EVENT_INSTANCE(cms_app, message, cms_app, receive, CMS_APP_MESSAGE)
/* clang-format on */

#endif

#include <lttng/tracepoint-event.h>
