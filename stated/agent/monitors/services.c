/* services.c - the monitor of services: systemd's units, and processes by name. */
#include "stated/agent/monitors/probes.h"

#include "common/take.h"
#include "server/memory.h"

enum {
    KERNEL_NAME_LEN = 15
};

struct census {
    const struct config_texts *names;
    bool *found;
    size_t missing;
};

static enum check_status judge_unit(struct span state)
{
    if (span_is(state, "active") || span_is(state, "reloading") || span_is(state, "refreshing"))
        return CHECK_OK;
    return span_is(state, "activating") || span_is(state, "deactivating") ? CHECK_WARNING : CHECK_CRITICAL;
}

static void read_units(struct probe *probe, struct subprocess_result *result)
{
    const struct config_texts *units = &probe->settings->units;
    struct span rest = buffer_span(&result->output), state;
    size_t count = 0;

    for (; count < units->count && take_line(&rest, &state); count++)
        sample_check(probe->sample, units->items[count], judge_unit(state), "%.*s", (int)state.len,
                     state.data);
    if (strstr(buffer_text(&result->errors), "not been booted with systemd"))
        sample_check(probe->sample, NULL, CHECK_ABSENT, "systemd is not running");
    else if (count < units->count)
        probe_fail_with(probe, result);
}

static void check_units(struct probe *probe)
{
    const struct config_texts *units = &probe->settings->units;
    const char **arguments = memory_alloc(units->count + 3, sizeof(*arguments));
    struct subprocess_result result = { 0 };

    arguments[0] = "is-active";
    arguments[1] = "--";
    memcpy(arguments + 2, units->items, units->count * sizeof(*arguments));
    if (probe_run(probe, arguments, &result))
        read_units(probe, &result);
    subprocess_result_release(&result);
    free(arguments);
}

/* Its stat starts "812 (slurmd) S", and the name may hold any bytes. */
static void visit_process(void *context, const char *path, const char *pid)
{
    struct census *census = context;
    struct buffer stat = { 0 };

    if (census->missing && ascii_is_digit(*pid))
        probe_read(&stat, path, "stat");
    const char *text = buffer_text(&stat), *open = strchr(text, '('), *close = strrchr(text, ')');
    bool is_alive = open && close > open && close[1] && !ascii_is_one_of(close[2], "ZX");
    for (size_t i = 0; is_alive && i < census->names->count; i++) {
        const char *name = census->names->items[i];
        if (!census->found[i] && span_equal(span_make(open + 1, (size_t)(close - open - 1)),
                                            span_make(name, strnlen(name, KERNEL_NAME_LEN)))) {
            census->found[i] = true;
            census->missing--;
        }
    }
    buffer_release(&stat);
}

static void check_processes(struct probe *probe)
{
    const struct config_texts *names = &probe->settings->processes;
    struct census census = { names, memory_alloc(names->count, sizeof(bool)), names->count };

    probe_each(probe->settings->proc, "", "", visit_process, &census);
    for (size_t i = 0; i < names->count; i++)
        sample_check(probe->sample, names->items[i], census.found[i] ? CHECK_OK : CHECK_CRITICAL,
                     census.found[i] ? "running" : "not running");
    free(census.found);
}

void probe_services(struct probe *probe)
{
    if (probe->settings->units.count)
        check_units(probe);
    if (probe->settings->processes.count)
        check_processes(probe);
    sample_absent_if_empty(probe->sample, "no units or processes are named");
}
