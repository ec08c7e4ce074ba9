/* edac.c - the monitor of memory errors, from /sys/devices/system/edac. */
#include "stated/agent/monitors/probes.h"

#include <math.h>

struct culprits {
    const char *counter;
    struct buffer labels;
};

static void name_module(void *context, const char *path, const char *name)
{
    struct culprits *culprits = context;
    struct buffer label = { 0 };
    double count = probe_number(path, culprits->counter);

    if (count > 0) {
        probe_read(&label, path, "dimm_label");
        buffer_printf(&culprits->labels, ", %.0f on %s", count,
                      buffer_len(&label) ? buffer_text(&label) : name);
    }
    buffer_release(&label);
}

/* The counters start at boot, and an uncorrected error is no less grave for having come before the agent. */
static void visit_controller(void *context, const char *path, const char *name)
{
    struct sample *sample = context;
    double corrected = probe_number(path, "ce_count"), uncorrected = probe_number(path, "ue_count");
    bool is_bad = uncorrected > 0;
    struct culprits culprits = { .counter = is_bad ? "dimm_ue_count" : "dimm_ce_count" };

    if (isnan(corrected) && isnan(uncorrected))
        return;
    if (is_bad || corrected > 0) {
        probe_each(path, "", "dimm", name_module, &culprits);
        probe_each(path, "", "rank", name_module, &culprits);
    }
    sample_check(sample, name, is_bad ? CHECK_CRITICAL : CHECK_OK, "%s errors since boot: %.0f%s",
                 is_bad ? "uncorrected" : "corrected", is_bad ? uncorrected : corrected,
                 buffer_text(&culprits.labels));
    sample_counter(sample, name, "corrected", corrected, READING_ERRORS)->limit.warning = limit_above(10);
    sample_counter(sample, name, "uncorrected", uncorrected, READING_ERRORS);
    buffer_release(&culprits.labels);
}

void probe_edac(struct probe *probe)
{
    probe_each(probe->settings->sys, "devices/system/edac/mc", "mc", visit_controller, probe->sample);
    sample_absent_if_empty(probe->sample, "no memory controller reports errors");
}
