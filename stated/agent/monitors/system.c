/* system.c - the monitors of load, memory, pressure and uptime. A busy node is healthy, so none is critical
 * unless the settings give a limit. */
#include "stated/agent/monitors/probes.h"

#include "common/decimal.h"
#include "common/take.h"

#include <math.h>
#include <unistd.h>

/* The number after a key that starts a line; NAN if there is none. */
static double find_number(struct span text, const char *key)
{
    double number = NAN;

    for (struct span line; take_line(&text, &line);)
        if (take_text(&line, key) && decimal_parse(probe_take_word(&line), &number))
            break;
    return number;
}

static double hundredths(double number)
{
    return round(number * 100) / 100;
}

/* From a list such as "0-3,8-11". */
static double count_processors(const struct probe *probe)
{
    struct buffer text = { 0 };
    double count = 0;

    probe_read(&text, probe->settings->sys, "devices/system/cpu/online");
    struct span rest = buffer_span(&text);
    for (int first, last; take_number(&rest, 1, 9, &first); take_char(&rest, ','))
        count += take_char(&rest, '-') && take_number(&rest, 1, 9, &last) ? last - first + 1 : 1;
    buffer_release(&text);
    return count > 0 ? count : (double)sysconf(_SC_NPROCESSORS_ONLN);
}

static void read_load(struct probe *probe, struct span rest)
{
    static const char *const spans[] = { "1m", "5m", "15m" };
    double loads[ARRAY_SIZE(spans)];

    for (size_t i = 0; i < ARRAY_SIZE(spans); i++) {
        if (!decimal_parse(probe_take_word(&rest), &loads[i])) {
            sample_fail(probe->sample, "%s/loadavg does not start with three numbers", probe->settings->proc);
            return;
        }
        sample_reading(probe->sample, NULL, spans[i], loads[i], "");
    }
    sample_reading(probe->sample, NULL, "per_cpu", hundredths(loads[1] / count_processors(probe)), "")
        ->limit.warning = limit_above(2);
}

void probe_load(struct probe *probe)
{
    struct buffer text = { 0 };

    if (probe_read_proc(probe, &text, "loadavg"))
        read_load(probe, buffer_span(&text));
    buffer_release(&text);
}

static void read_memory(struct probe *probe, struct span text)
{
    struct sample *sample = probe->sample;
    double total = find_number(text, "MemTotal:"), available = find_number(text, "MemAvailable:");

    if (isnan(available)) /* before Linux 3.14 */
        available =
            find_number(text, "MemFree:") + find_number(text, "Buffers:") + find_number(text, "Cached:");
    if (isnan(total))
        sample_fail(sample, "%s/meminfo has no MemTotal", probe->settings->proc);
    sample_reading(sample, NULL, "total", total * 1024, "B");
    sample_reading(sample, NULL, "available", available * 1024, "B");
    sample_reading(sample, NULL, "used", hundredths(100 - 100 * available / total), "%")->limit.warning =
        limit_above(98);
    sample_reading(sample, NULL, "swap_used",
                   hundredths(100 - 100 * find_number(text, "SwapFree:") / find_number(text, "SwapTotal:")),
                   "%");
    sample_reading(sample, NULL, "corrupted", find_number(text, "HardwareCorrupted:") * 1024, "B")
        ->limit.warning = limit_above(0);
}

void probe_memory(struct probe *probe)
{
    struct buffer text = { 0 };

    if (probe_read_proc(probe, &text, "meminfo")) {
        read_memory(probe, buffer_span(&text));
        probe_read(&text, probe->settings->proc, "vmstat");
        sample_counter(probe->sample, NULL, "oom_kills", find_number(buffer_span(&text), "oom_kill "),
                       READING_ERRORS);
    }
    buffer_release(&text);
}

/* Lines such as "some avg10=0.00 avg60=1.25 avg300=0.40 total=1234". */
static void read_pressure(void *context, const char *path, const char *resource)
{
    struct sample *sample = context;
    struct buffer folder = { 0 }, text = { 0 };

    buffer_add(&folder, path, strlen(path) - strlen(resource));
    probe_read(&text, buffer_text(&folder), resource);
    for (char *rest = probe_text(&text), *line; (line = strsep(&rest, "\n"));) {
        const char *kind = strsep(&line, " ");
        struct span average = span_of(line ? strstr(line, "avg60=") : NULL);
        double share;
        if (!take_text(&average, "avg60=") || !decimal_take(&average, &share))
            continue;
        struct sample_reading *reading = sample_reading(sample, resource, kind, share, "%");
        if (strcmp(resource, "memory") == 0 && strcmp(kind, "full") == 0)
            reading->limit.warning = limit_above(20);
    }
    buffer_release(&folder);
    buffer_release(&text);
}

void probe_pressure(struct probe *probe)
{
    probe_each(probe->settings->proc, "pressure", "", read_pressure, probe->sample);
    sample_absent_if_empty(probe->sample, "the kernel does not measure pressure");
}

void probe_uptime(struct probe *probe)
{
    sample_reading(probe->sample, NULL, "seconds", floor(probe_number(probe->settings->proc, "uptime")), "s");
    sample_absent_if_empty(probe->sample, "the kernel gives no uptime");
}
