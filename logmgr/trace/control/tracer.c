#include "logmgr/trace/control/tracer.h"

#include "common/clock.h"

#include <errno.h>
#include <glob.h>
#include <stdio.h>
#include <sys/param.h>
#include <unistd.h>

#include <lttng/lttng.h>

#define CHANNEL "cms"
#define ROTATION_PATIENCE (60 * USEC_PER_SEC)
#define ROTATION_LOOK (100 * USEC_PER_MSEC)

enum {
    SUBBUFFERS = 4,
    FILES = 4 /* of each CPU's stream in a chunk */
};

static int check(int code, const char *what, struct cms_error *err)
{
    if (code == -LTTNG_ERR_NO_SESSIOND)
        return cms_error_set(err, ENOTCONN,
                             "no LTTng daemon answers: install lttng-tools, and start lttng-sessiond");
    return code >= 0 ? 0 : cms_error_set(err, EIO, "LTTng cannot %s: %s", what, lttng_strerror(code));
}

static struct lttng_handle handle_of(const char *session, enum lttng_domain_type type)
{
    struct lttng_handle handle = { .domain = { .type = type,
                                               .buf_type = type == LTTNG_DOMAIN_UST ? LTTNG_BUFFER_PER_UID
                                                                                    : LTTNG_BUFFER_GLOBAL } };

    snprintf(handle.session_name, sizeof(handle.session_name), "%s", session);
    return handle;
}

int tracer_state(const char *session, struct cms_error *err)
{
    struct lttng_session *all = NULL;
    int count = lttng_list_sessions(&all), state = TRACER_ABSENT;

    for (int i = 0; i < count; i++)
        if (strcmp(all[i].name, session) == 0)
            state = all[i].enabled ? TRACER_RUNNING : TRACER_STOPPED;
    free(all);
    return check(count, "list its sessions", err) < 0 ? -1 : state;
}

static bool has_domain(const char *session, enum lttng_domain_type type)
{
    struct lttng_domain *all = NULL;
    bool found = false;

    for (int i = lttng_list_domains(session, &all); i-- > 0;)
        found |= all[i].type == type;
    free(all);
    return found;
}

bool tracer_has_kernel(const char *session)
{
    return has_domain(session, LTTNG_DOMAIN_KERNEL);
}

/* Returns LTTng's code. */
static int add_channel(struct lttng_handle handle, const struct tracer_plan *plan)
{
    static const enum lttng_event_context_type contexts[] = { LTTNG_EVENT_CONTEXT_VPID,
                                                              LTTNG_EVENT_CONTEXT_VTID,
                                                              LTTNG_EVENT_CONTEXT_PROCNAME };
    struct lttng_channel *channel = lttng_channel_create(&handle.domain);
    uint64_t cpus = (uint64_t)MAX(sysconf(_SC_NPROCESSORS_CONF), 1);

    if (!channel)
        return -LTTNG_ERR_NOMEM;
    snprintf(channel->name, sizeof(channel->name), CHANNEL);
    channel->attr.num_subbuf = SUBBUFFERS;
    channel->attr.subbuf_size = (uint64_t)getpagesize();
    while (2 * channel->attr.subbuf_size * SUBBUFFERS <= plan->buffer_size)
        channel->attr.subbuf_size *= 2;
    channel->attr.overwrite = !plan->folder;
    if (plan->folder) {
        channel->attr.tracefile_count = FILES;
        channel->attr.tracefile_size = MAX(plan->disk_size / cpus / FILES, channel->attr.subbuf_size);
    } else {
        channel->attr.output = LTTNG_EVENT_MMAP;
    }
    int code = lttng_enable_channel(&handle, channel);
    lttng_channel_destroy(channel);
    for (size_t i = 0; code >= 0 && handle.domain.type == LTTNG_DOMAIN_UST && i < ARRAY_SIZE(contexts); i++)
        code = lttng_add_context(&handle, &(struct lttng_event_context){ .ctx = contexts[i] }, NULL, CHANNEL);
    return code;
}

static int create_session(const char *session, const char *folder)
{
    struct lttng_session_descriptor *descriptor = folder
                                                      ? lttng_session_descriptor_local_create(session, folder)
                                                      : lttng_session_descriptor_snapshot_create(session);
    enum lttng_error_code code = descriptor ? lttng_create_session_ext(descriptor) : LTTNG_ERR_INVALID;

    lttng_session_descriptor_destroy(descriptor);
    return code == LTTNG_OK ? 0 : -(int)code;
}

/* Not by trying to add a channel: the daemon hangs up on that before it has read it, and the cause is lost.
 */
static bool can_trace_kernel(const char *session)
{
    struct lttng_handle handle = handle_of(session, LTTNG_DOMAIN_KERNEL);
    struct lttng_channel *channels = NULL;
    int code = lttng_list_channels(&handle, &channels);

    free(channels);
    return code >= 0 || code == -LTTNG_ERR_KERN_CHAN_NOT_FOUND;
}

/* A session takes no channel once it has run, so it gets all that it may come to need. */
int tracer_create(const char *session, const struct tracer_plan *plan, struct cms_error *err)
{
    int code = create_session(session, plan->folder);

    if (code < 0)
        return code == -LTTNG_ERR_EXIST_SESS ? 0 : check(code, "create a session", err);
    if (plan->kernel && can_trace_kernel(session))
        code = add_channel(handle_of(session, LTTNG_DOMAIN_KERNEL), plan);
    if (code >= 0 && plan->user)
        code = add_channel(handle_of(session, LTTNG_DOMAIN_UST), plan);
    if (code < 0)
        lttng_destroy_session(session);
    return check(code, "make its buffers", err);
}

/* Returns LTTng's code. */
static int switch_rule(struct lttng_handle *handle, const char *rule, bool on)
{
    bool is_syscalls = strcmp(rule, EVENTS_SYSCALLS) == 0;
    struct lttng_event *event = lttng_event_create();

    if (!event)
        return -LTTNG_ERR_NOMEM;
    event->type = is_syscalls ? LTTNG_EVENT_SYSCALL : on ? LTTNG_EVENT_TRACEPOINT : LTTNG_EVENT_ALL;
    event->loglevel = -1;
    snprintf(event->name, sizeof(event->name), "%s", !is_syscalls ? rule : on ? "*" : "");
    int code = on ? lttng_enable_event(handle, event, CHANNEL)
                  : lttng_disable_event_ext(handle, event, CHANNEL, NULL);
    lttng_event_destroy(event);
    return code;
}

static int set_rules(struct lttng_handle handle, const struct string_table *wanted, struct cms_error *err)
{
    struct string_table on = { 0 };
    struct lttng_event *events = NULL;

    if (!has_domain(handle.session_name, handle.domain.type))
        return 0;
    int count = lttng_list_events(&handle, CHANNEL, &events), code = count;
    for (int i = 0; code >= 0 && i < count; i++) {
        const char *rule = events[i].type == LTTNG_EVENT_SYSCALL ? EVENTS_SYSCALLS : events[i].name;
        if (!events[i].enabled || string_table_find(&on, span_of(rule)) >= 0)
            continue;
        if (string_table_add(&on, span_of(rule)) < 0)
            code = -LTTNG_ERR_NOMEM;
        else if (string_table_find(wanted, span_of(rule)) < 0)
            code = switch_rule(&handle, rule, false);
    }
    for (size_t i = 0; code >= 0 && i < wanted->count; i++)
        if (string_table_find(&on, string_table_get(wanted, i)) < 0)
            code = switch_rule(&handle, string_table_get(wanted, i).data, true);
    free(events);
    string_table_release(&on);
    return check(code, "switch an event", err);
}

int tracer_set_rules(const char *session, const struct event_rules *rules, struct cms_error *err)
{
    if (set_rules(handle_of(session, LTTNG_DOMAIN_KERNEL), &rules->kernel, err) < 0)
        return -1;
    return set_rules(handle_of(session, LTTNG_DOMAIN_UST), &rules->user, err);
}

int tracer_start(const char *session, struct cms_error *err)
{
    int code = lttng_start_tracing(session);

    return code == -LTTNG_ERR_TRACE_ALREADY_STARTED ? 0 : check(code, "start", err);
}

int tracer_stop(const char *session, struct cms_error *err)
{
    int code = lttng_stop_tracing_no_wait(session);

    if (code == -LTTNG_ERR_TRACE_ALREADY_STOPPED || code == -LTTNG_ERR_SESS_NOT_FOUND)
        return 0;
    return check(code, "stop", err);
}

int tracer_destroy(const char *session, struct cms_error *err)
{
    int code = lttng_destroy_session(session);

    return code == -LTTNG_ERR_SESS_NOT_FOUND ? 0 : check(code, "end a session", err);
}

static const char *await_chunk(struct lttng_rotation_handle *rotation)
{
    enum lttng_rotation_state state = LTTNG_ROTATION_STATE_ERROR;
    const struct lttng_trace_archive_location *location;
    int64_t deadline = clock_steady() + ROTATION_PATIENCE;
    const char *path = NULL;

    while (lttng_rotation_handle_get_state(rotation, &state) == LTTNG_ROTATION_STATUS_OK &&
           state == LTTNG_ROTATION_STATE_ONGOING && clock_steady() < deadline)
        usleep(ROTATION_LOOK);
    if (state == LTTNG_ROTATION_STATE_COMPLETED &&
        lttng_rotation_handle_get_archive_location(rotation, &location) == LTTNG_ROTATION_STATUS_OK)
        lttng_trace_archive_location_local_get_absolute_path(location, &path);
    return path;
}

int tracer_rotate(const char *session, char chunk[PATH_MAX], struct cms_error *err)
{
    struct lttng_rotation_handle *rotation = NULL;
    int64_t deadline = clock_steady() + ROTATION_PATIENCE;
    int code;

    /* A process before us may have left one under way. */
    while ((code = lttng_rotate_session(session, NULL, &rotation)) == -LTTNG_ERR_ROTATION_PENDING &&
           clock_steady() < deadline)
        usleep(ROTATION_LOOK);
    if (check(code, "rotate its trace", err) < 0)
        return -1;
    const char *path = await_chunk(rotation);
    int result = path ? 0 : cms_error_set(err, EIO, "LTTng did not finish a chunk of its trace");
    snprintf(chunk, PATH_MAX, "%s", path ? path : "");
    lttng_rotation_handle_destroy(rotation);
    return result;
}

bool tracer_chunk_is_full(const char *chunk)
{
    char pattern[PATH_MAX + 64];
    glob_t found = { 0 };

    snprintf(pattern, sizeof(pattern), "%s/{kernel,ust/uid/*/*}/" CHANNEL "_*_%d", chunk, FILES - 1);
    bool is_full = glob(pattern, GLOB_BRACE | GLOB_NOSORT, NULL, &found) == 0;
    globfree(&found);
    return is_full;
}

int tracer_snapshot(const char *session, const char *folder, uint64_t max_bytes, struct cms_error *err)
{
    struct lttng_snapshot_output *output = lttng_snapshot_output_create();
    int code = output ? lttng_snapshot_output_set_local_path(folder, output) : -LTTNG_ERR_NOMEM;

    if (code >= 0 && (code = lttng_snapshot_output_set_size(max_bytes, output)) >= 0)
        code = lttng_snapshot_record(session, output, 0);
    lttng_snapshot_output_destroy(output);
    if (code == -LTTNG_ERR_MAX_SIZE_INVALID)
        return cms_error_set(err, ENOSPC, "agent.tracing.snapshot_size is too small for one snapshot");
    return code == -LTTNG_ERR_SNAPSHOT_NODATA ? 0 : check(code, "take a snapshot", err);
}
