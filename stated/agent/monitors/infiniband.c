/* infiniband.c - the monitors of InfiniBand and Omni-Path ports: the node's own from /sys/class/infiniband,
 * and any other's from perfquery. */
#include "stated/agent/monitors/probes.h"

#include "common/decimal.h"
#include "common/take.h"

#include <limits.h>
#include <stdio.h>

enum {
    DATA_UNIT_BYTES = 4,
    NO_LIMIT = -1
};

static const struct counter {
    const char *name, *in_perfquery;
    enum reading_kind kind;
    int tolerated_rise;
} counters[] = {
    { "port_rcv_data", "PortRcvData", READING_TRAFFIC, NO_LIMIT },
    { "port_xmit_data", "PortXmitData", READING_TRAFFIC, NO_LIMIT },
    { "symbol_error", "SymbolErrorCounter", READING_ERRORS, 120 },
    { "link_downed", "LinkDownedCounter", READING_ERRORS, 0 },
    { "link_error_recovery", "LinkErrorRecoveryCounter", READING_ERRORS, 0 },
    { "port_rcv_errors", "PortRcvErrors", READING_ERRORS, 10 },
    { "local_link_integrity_errors", "LocalLinkIntegrityErrors", READING_ERRORS, 0 },
    { "excessive_buffer_overrun_errors", "ExcessiveBufferOverrunErrors", READING_ERRORS, 0 },
    /* These tell of trouble elsewhere in the fabric. */
    { "port_rcv_remote_physical_errors", "PortRcvRemotePhysicalErrors", READING_ERRORS, NO_LIMIT },
    { "port_xmit_discards", "PortXmitDiscards", READING_ERRORS, NO_LIMIT },
};

struct walk {
    struct probe *probe;
    const char *device;
    size_t active, down;
};

static void add_counter(struct sample *sample, const char *port, const struct counter *counter, double total)
{
    struct sample_reading *reading = sample_counter(sample, port, counter->name, total, counter->kind);

    reading->bytes_each = DATA_UNIT_BYTES;
    if (counter->tolerated_rise != NO_LIMIT)
        reading->limit.warning = limit_above(counter->tolerated_rise);
}

/* The word of "4: ACTIVE". */
static const char *read_word(struct buffer *text, const char *path, const char *name)
{
    probe_read(text, path, name);
    const char *colon = strstr(buffer_text(text), ": ");
    return colon ? colon + 2 : buffer_text(text);
}

/* A second port without a cable is common, so a port that has always been down only warns. */
static void judge_port(struct walk *walk, const char *path, const char *port)
{
    struct sample *sample = walk->probe->sample;
    struct buffer texts[3] = { 0 };
    const char *state = read_word(&texts[0], path, "state"),
               *physical = read_word(&texts[1], path, "phys_state");
    bool is_active = span_starts_with(span_of(state), "ACTIVE");
    bool is_needed = probe_was_healthy(walk->probe, port, is_active) || sample_requires(sample, port);

    if (is_active) {
        walk->active++;
        sample_check(sample, port, CHECK_OK, "%s, %s", state, read_word(&texts[2], path, "rate"));
        sample_reading(sample, port, "speed", probe_number(path, "rate"), "Gb/s");
    } else if (!*state) {
        sample_check(sample, port, CHECK_UNKNOWN, "its state cannot be read");
    } else if (!is_needed && (strcmp(physical, "Disabled") == 0 ||
                              strcmp(read_word(&texts[2], path, "link_layer"), "Ethernet") == 0)) {
        sample_check(sample, port, CHECK_ABSENT, "not in use (%s, %s)", state, physical);
    } else {
        walk->down++;
        sample_check(sample, port, is_needed ? CHECK_CRITICAL : CHECK_WARNING, "%s (%s)", state, physical);
    }
    for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
        buffer_release(&texts[i]);
}

static void visit_port(void *context, const char *path, const char *number)
{
    struct walk *walk = context;
    char port[2 * NAME_MAX + 2], file[NAME_MAX];

    snprintf(port, sizeof(port), "%s/%s", walk->device, number);
    if (sample_ignores(walk->probe->sample, port, NULL))
        return;
    judge_port(walk, path, port);
    for (size_t i = 0; i < ARRAY_SIZE(counters); i++) {
        snprintf(file, sizeof(file), "counters/%s", counters[i].name);
        add_counter(walk->probe->sample, port, &counters[i], probe_number(path, file));
    }
}

static void visit_device(void *context, const char *path, const char *name)
{
    ((struct walk *)context)->device = name;
    probe_each(path, "ports", "", visit_port, context);
}

void probe_infiniband(struct probe *probe)
{
    struct walk walk = { .probe = probe };

    probe_each(probe->settings->sys, "class/infiniband", "", visit_device, &walk);
    if (walk.down && !walk.active)
        sample_check(probe->sample, NULL, CHECK_CRITICAL, "no port is active");
    sample_check_required(probe->sample, "there is no such port");
    sample_absent_if_empty(probe->sample, "no adapters");
}

static bool is_dot(char c)
{
    return c == '.';
}

/* "# Port counters: Lid 17 port 1 (CapMask: 0x5300)", then lines such as "PortRcvErrors:.......0". */
static void read_perfquery(struct sample *sample, char *rest)
{
    char port[32] = "";

    for (char *line; (line = strsep(&rest, "\n"));) {
        struct span place = span_of(*line == '#' ? strstr(line, "Lid ") : NULL), value = span_of(line);
        int lid, number;
        double total;
        if (take_text(&place, "Lid ") && take_number(&place, 1, 9, &lid) && take_text(&place, " port ") &&
            take_number(&place, 1, 9, &number))
            snprintf(port, sizeof(port), "lid%d/%d", lid, number);
        struct span key = take_until(&value, ':');
        take_char(&value, ':');
        take_while(&value, is_dot);
        for (size_t i = 0; *port && i < ARRAY_SIZE(counters); i++)
            if (span_is(key, counters[i].in_perfquery) && decimal_parse(value, &total))
                add_counter(sample, port, &counters[i], total);
    }
}

void probe_perfquery(struct probe *probe)
{
    struct subprocess_result result = { 0 };

    if (probe_run(probe, (const char *[]){ "-x", NULL }, &result)) {
        read_perfquery(probe->sample, probe_text(&result.output));
        if (strcasestr(buffer_text(&result.errors), "can't open UMAD port"))
            sample_absent_if_empty(probe->sample, "no adapter can be opened");
        else if (!probe->sample->reading_names.count)
            probe_fail_with(probe, &result);
    }
    subprocess_result_release(&result);
}
