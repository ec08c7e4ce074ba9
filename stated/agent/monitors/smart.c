/* smart.c - the monitor of disks, from the JSON of smartctl 7. */
#include "stated/agent/monitors/probes.h"

#include "common/decimal.h"
#include "common/take.h"

#include <math.h>

#include <jansson.h>

#define NVME_LOG "nvme_smart_health_information_log."
#define NO_LIMIT NAN

/* Each is an ATA attribute or a path in the JSON. */
static const struct metric {
    const char *name, *unit;
    enum reading_kind kind;
    int attribute;
    const char *path;
    double tolerated;
} metrics[] = {
    { "temperature", "C", READING_LEVEL, 0, "temperature.current", NO_LIMIT },
    { "power_on_hours", "h", READING_LEVEL, 0, "power_on_time.hours", NO_LIMIT },
    { "reallocated_sectors", "c", READING_ERRORS, 5, NULL, 0 },
    { "reported_uncorrectable", "c", READING_ERRORS, 187, NULL, 0 },
    { "pending_sectors", "", READING_LEVEL, 197, NULL, 0 },
    { "offline_uncorrectable", "c", READING_ERRORS, 198, NULL, 0 },
    { "crc_errors", "c", READING_ERRORS, 199, NULL, 0 },
    { "grown_defects", "c", READING_ERRORS, 0, "scsi_grown_defect_list", 0 },
    { "read_errors", "c", READING_ERRORS, 0, "scsi_error_counter_log.read.total_uncorrected_errors", 0 },
    { "write_errors", "c", READING_ERRORS, 0, "scsi_error_counter_log.write.total_uncorrected_errors", 0 },
    { "percentage_used", "%", READING_LEVEL, 0, "scsi_percentage_used_endurance_indicator", 90 },
    { "percentage_used", "%", READING_LEVEL, 0, NVME_LOG "percentage_used", 90 },
    { "available_spare", "%", READING_LEVEL, 0, NVME_LOG "available_spare", NO_LIMIT },
    { "critical_warning", "", READING_LEVEL, 0, NVME_LOG "critical_warning", NO_LIMIT },
    { "media_errors", "c", READING_ERRORS, 0, NVME_LOG "media_errors", 0 },
};

static json_t *find(json_t *object, const char *path)
{
    for (struct span rest = span_of(path); rest.len; take_char(&rest, '.')) {
        struct span key = take_until(&rest, '.');
        object = json_object_getn(object, key.data, key.len);
    }
    return object;
}

static const char *text_at(json_t *object, const char *path)
{
    const char *text = json_string_value(find(object, path));

    return text ? text : "";
}

/* An attribute's raw value may pack several numbers, of which its string starts with the one that counts. */
static double measure(json_t *disk, const struct metric *metric)
{
    json_t *table = find(disk, "ata_smart_attributes.table");
    double value = NAN;

    if (metric->path)
        return json_is_number(find(disk, metric->path)) ? json_number_value(find(disk, metric->path)) : NAN;
    for (size_t i = 0; i < json_array_size(table); i++) {
        struct span raw = span_of(text_at(json_array_get(table, i), "raw.string"));
        if (json_number_value(find(json_array_get(table, i), "id")) == metric->attribute)
            decimal_take(&raw, &value);
    }
    return value;
}

static void add_faults(struct buffer *text, json_t *disk)
{
    json_t *table = find(disk, "ata_smart_attributes.table"), *flag;
    const char *key;

    json_object_foreach (find(disk, "smart_status.nvme"), key, flag) {
        if (json_is_true(flag))
            buffer_printf(text, ", %s", key);
    }
    for (size_t i = 0; i < json_array_size(table); i++)
        if (strcmp(text_at(json_array_get(table, i), "when_failed"), "now") == 0)
            buffer_printf(text, ", %s is failing", text_at(json_array_get(table, i), "name"));
    if (*text_at(disk, "smart_status.scsi.ie_string"))
        buffer_printf(text, ", %s", text_at(disk, "smart_status.scsi.ie_string"));
}

static void judge_health(struct sample *sample, const char *name, json_t *disk, bool has_passed)
{
    const char *model = text_at(disk, find(disk, "model_name") ? "model_name" : "scsi_model_name");
    struct buffer faults = { 0 };

    add_faults(&faults, disk);
    enum check_status status = buffer_len(&faults) ? CHECK_WARNING : CHECK_OK;
    sample_check(sample, name, has_passed ? status : CHECK_CRITICAL, "%s %s its self-assessment%s",
                 *model ? model : "it", has_passed ? "passed" : "failed", buffer_text(&faults));
    buffer_release(&faults);
}

/* Why a disk gave no verdict. One that sleeps is not woken, and keeps what was known of it. */
static void judge_silence(struct sample *sample, const char *name, json_t *disk)
{
    json_t *messages = find(disk, "smartctl.messages");
    const char *message = text_at(json_array_get(messages, json_array_size(messages) - 1), "string");

    if (span_starts_with(span_of(message), "Device is in "))
        sample->is_partial = true;
    else if (!*message || json_is_false(find(disk, "smart_support.available")) ||
             strstr(message, "No such") || strstr(message, "Unable to detect") ||
             strstr(message, "Unknown USB bridge") || strstr(message, "please"))
        sample_check(sample, name, CHECK_ABSENT, "%s", *message ? message : "it has no SMART");
    else
        sample_check(sample, name, CHECK_UNKNOWN, "%s", message);
}

static void read_disk(struct sample *sample, const char *name, json_t *disk)
{
    json_t *passed = find(disk, "smart_status.passed");

    if (!json_is_boolean(passed)) {
        judge_silence(sample, name, disk);
        return;
    }
    judge_health(sample, name, disk, json_is_true(passed));
    for (const struct metric *metric = metrics; metric < metrics + ARRAY_SIZE(metrics); metric++) {
        struct sample_reading *reading =
            sample_reading(sample, name, metric->name, measure(disk, metric), metric->unit);
        reading->kind = metric->kind;
        if (!isnan(metric->tolerated))
            reading->limit.warning = limit_above(metric->tolerated);
    }
}

/* Its exit code is a set of findings, which the JSON has too. Its counters may not fit in 63 bits. */
static json_t *ask(struct probe *probe, const char *const *arguments)
{
    struct subprocess_result result = { 0 };
    json_t *answer = NULL;

    if (probe_run(probe, arguments, &result) &&
        !(answer = json_loads(probe_text(&result.output), JSON_DECODE_INT_AS_REAL, NULL))) {
        if (strstr(buffer_text(&result.output), "UNRECOGNIZED OPTION"))
            sample_check(probe->sample, NULL, CHECK_ABSENT, "smartctl is older than version 7");
        else
            probe_fail_with(probe, &result);
    }
    subprocess_result_release(&result);
    return answer;
}

/* Disks behind one RAID controller share a path, and differ in a type such as "megaraid,3". */
static void check_disk(struct probe *probe, const char *path, const char *type)
{
    const char *arguments[] = { "--json",      "--info",
                                "--health",    "--attributes",
                                "--log=error", "--nocheck=standby",
                                "--device",    *type ? type : "auto",
                                path,          NULL };
    struct span short_path = span_of(path);
    struct buffer name = { 0 };

    take_text(&short_path, "/dev/");
    buffer_add_span(&name, short_path);
    if (strchr(type, ','))
        buffer_printf(&name, " %s", type);
    json_t *disk = sample_ignores(probe->sample, buffer_text(&name), NULL) ? NULL : ask(probe, arguments);
    if (disk)
        read_disk(probe->sample, buffer_text(&name), disk);
    json_decref(disk);
    buffer_release(&name);
}

static void check_named_disk(struct probe *probe, const char *setting)
{
    struct buffer copy = { 0 };

    buffer_add_text(&copy, setting);
    char *type = probe_text(&copy), *path = strsep(&type, " ");
    check_disk(probe, path, type ? type : "");
    buffer_release(&copy);
}

void probe_smart(struct probe *probe)
{
    const struct config_texts *named = &probe->settings->devices;
    json_t *scan = named->count ? NULL : ask(probe, (const char *[]){ "--json", "--scan-open", NULL });
    json_t *found = find(scan, "devices");

    for (size_t i = 0; i < named->count; i++)
        check_named_disk(probe, named->items[i]);
    for (size_t i = 0; i < json_array_size(found); i++)
        check_disk(probe, text_at(json_array_get(found, i), "name"),
                   text_at(json_array_get(found, i), "type"));
    json_decref(scan);
    sample_absent_if_empty(probe->sample, "no disks with SMART");
}
