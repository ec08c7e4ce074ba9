/* network.c - the monitor of network interfaces, from /sys/class/net. */
#include "stated/agent/monitors/probes.h"

#include <errno.h>
#include <net/if.h>

/* Those of containers and virtual machines come and go. */
static const char *const skipped[] = { "lo",   "veth*", "docker*", "br-*", "virbr*",  "vnet*",
                                       "tap*", "cali*", "cni*",    "lxc*", "podman*", NULL };

static void add_readings(struct sample *sample, const char *path, const char *name)
{
    static const char *const errors[] = { "statistics/rx_errors", "statistics/tx_errors",
                                          "statistics/rx_crc_errors" };
    static const char *const traffic[] = { "statistics/rx_bytes", "statistics/tx_bytes" };
    double speed = probe_number(path, "speed");

    if (speed > 0)
        sample_reading(sample, name, "speed", speed, "Mb/s");
    for (size_t i = 0; i < ARRAY_SIZE(traffic); i++)
        sample_counter(sample, name, basename(traffic[i]), probe_number(path, traffic[i]), READING_TRAFFIC)
            ->bytes_each = 1;
    for (size_t i = 0; i < ARRAY_SIZE(errors); i++)
        sample_counter(sample, name, basename(errors[i]), probe_number(path, errors[i]), READING_ERRORS)
            ->limit.warning = limit_above(100);
    sample_counter(sample, name, "carrier_changes", probe_number(path, "carrier_changes"), READING_ERRORS)
        ->limit.warning = limit_above(4);
}

/* A bond outlives one of its members, and a bridge has no link while it has no guests. */
static bool is_dispensable(const char *path)
{
    static const char *const signs[] = { "bonding_slave", "wireless", "tun_flags", "bridge" };
    struct buffer sign = { 0 };
    bool is_found = false;

    for (size_t i = 0; i < ARRAY_SIZE(signs) && !is_found; i++)
        is_found = probe_read(&sign, path, signs[i]) || errno == EISDIR;
    buffer_release(&sign);
    return is_found;
}

/* A spare port without a cable is common, so only a link that is required, or was up, is critical. */
static void judge_link(struct probe *probe, const char *path, const char *name, const char *state)
{
    struct buffer flags = { 0 };
    bool is_enabled = !probe_read(&flags, path, "flags") || strtol(buffer_text(&flags), NULL, 16) & IFF_UP;
    /* Some drivers never say more than "unknown". */
    bool is_up = is_enabled && (strcmp(state, "up") == 0 || strcmp(state, "unknown") == 0);
    bool was_up = probe_was_healthy(probe, name, is_up), is_required = sample_requires(probe->sample, name);

    if (is_up)
        sample_check(probe->sample, name, CHECK_OK, "up");
    else if (is_enabled)
        sample_check(probe->sample, name,
                     is_required || (was_up && !is_dispensable(path)) ? CHECK_CRITICAL : CHECK_WARNING,
                     "no link (%s)", state);
    else if (was_up || is_required)
        sample_check(probe->sample, name, is_required ? CHECK_CRITICAL : CHECK_WARNING, "switched off");
    if (is_enabled)
        add_readings(probe->sample, path, name);
    buffer_release(&flags);
}

static void visit_interface(void *context, const char *path, const char *name)
{
    struct probe *probe = context;
    struct buffer state = { 0 };

    if (!sample_ignores(probe->sample, name, skipped) && probe_read(&state, path, "operstate"))
        judge_link(probe, path, name, buffer_text(&state));
    buffer_release(&state);
}

void probe_network(struct probe *probe)
{
    probe_each(probe->settings->sys, "class/net", "", visit_interface, probe);
    sample_check_required(probe->sample, "there is no such interface");
    sample_absent_if_empty(probe->sample, "no interfaces");
}
