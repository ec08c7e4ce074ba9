/* ipmi.c - the monitors of a BMC's sensors and of its event log, from ipmitool. */
#include "stated/agent/monitors/probes.h"

#include "common/decimal.h"
#include "common/fields.h"
#include "common/take.h"
#include "common/text.h"
#include "server/memory.h"

#include <stdio.h>
#include <syslog.h>

#include <xxhash.h>

enum {
    SDR_CELLS = 3,     /* name | reading | status */
    ELIST_CELLS = 5,   /* name | number | status | entity | reading */
    SENSOR_CELLS = 10, /* name | value | unit | status | six thresholds */
    SEL_CELLS = 7,     /* id | date | time | sensor | event | direction | detail */
    MAX_DETAIL_LEN = 500,
    MAX_REMEMBERED = 16384,
    KEY_LEN = 16
};

/* Each phrase is blanked once found, so that a later one that is a part of it does not count. */
enum check_status ipmi_judge_words(const char *words)
{
    static const struct {
        const char *phrase;
        enum check_status status;
    } phrases[] = {
        { "failure deasserted", CHECK_OK },
        { "non-critical", CHECK_WARNING },
        { "predictive fail", CHECK_WARNING },
        { "uncorrectable", CHECK_CRITICAL },
        { "correctable", CHECK_WARNING },
        { "non-recoverable", CHECK_CRITICAL },
        { "critical", CHECK_CRITICAL },
        { "fail", CHECK_CRITICAL },
        { "drive fault", CHECK_CRITICAL },
        { "fault status", CHECK_CRITICAL },
        { "ierr", CHECK_CRITICAL },
        { "thermal trip", CHECK_CRITICAL },
        { "fatal", CHECK_CRITICAL },
        { "panic", CHECK_CRITICAL },
        { "insufficient res", CHECK_CRITICAL },
        { "pci serr", CHECK_CRITICAL },
        { "pci perr", CHECK_CRITICAL },
        { "error", CHECK_WARNING },
        { "lost", CHECK_WARNING },
        { "degraded", CHECK_WARNING },
        { "non-redundant", CHECK_WARNING },
        { "intrusion", CHECK_WARNING },
        { "throttled", CHECK_WARNING },
        { "limit exceeded", CHECK_WARNING },
        { "out-of-range", CHECK_WARNING },
        { "log full", CHECK_WARNING },
    };
    char *copy = memory_copy_text(words);
    enum check_status worst = CHECK_OK;

    for (size_t i = 0; i < ARRAY_SIZE(phrases); i++) {
        for (char *found; (found = strcasestr(copy, phrases[i].phrase));) {
            memset(found, ' ', strlen(phrases[i].phrase));
            worst = phrases[i].status > worst ? phrases[i].status : worst;
        }
    }
    free(copy);
    return worst;
}

/* "sdr elist" puts l or u, for lower or upper, before a threshold's name. -1 if it is no status. */
static int judge_status(const char *status)
{
    if (strlen(status) == 3 && ascii_is_one_of(*status, "lu"))
        status++;
    if (strcmp(status, "ok") == 0 || span_starts_with(span_of(status), "0x"))
        return CHECK_OK;
    if (strcmp(status, "ns") == 0 || strcmp(status, "na") == 0)
        return CHECK_ABSENT;
    if (strcmp(status, "nc") == 0)
        return CHECK_WARNING;
    return strcmp(status, "cr") == 0 || strcmp(status, "nr") == 0 ? CHECK_CRITICAL : -1;
}

static const char *shorten_unit(const char *unit)
{
    static const char *const units[][2] = { { "degrees C", "C" }, { "degrees F", "F" }, { "Volts", "V" },
                                            { "Amps", "A" },      { "Watts", "W" },     { "percent", "%" },
                                            { "unspecified", "" } };

    for (size_t i = 0; i < ARRAY_SIZE(units); i++)
        if (strcmp(unit, units[i][0]) == 0)
            return units[i][1];
    return unit;
}

/* text is "5040 RPM", "110 Watts, Presence detected", "0x00", a state or nothing. */
static void add_sensor(struct sample *sample, const char *name, const char *status, char *text)
{
    enum check_status by_status = (enum check_status)judge_status(status), by_words = ipmi_judge_words(text);
    bool is_beyond = by_status > CHECK_OK;
    struct span rest = span_of(text);
    double value;

    sample_check(sample, name, by_status == CHECK_ABSENT || by_status > by_words ? by_status : by_words,
                 "%s%s%s", text, is_beyond ? ", status " : "", is_beyond ? status : "");
    if (by_status == CHECK_ABSENT || !decimal_take(&rest, &value) || (rest.len && !take_spaces(&rest)))
        return;
    char *unit = text + (rest.data - text);
    unit[strcspn(unit, ",")] = '\0';
    if (strcmp(unit, "discrete") != 0)
        sample_reading(sample, name, NULL, value, shorten_unit(unit));
}

/* Some boards give one name to many sensors: the second "Temp" becomes "Temp #2". */
static void make_unique(struct string_table *names, const char *name, struct buffer *unique)
{
    buffer_add_text(unique, name);
    for (int i = 2; string_table_find(names, buffer_span(unique)) >= 0; i++) {
        buffer_truncate(unique, strlen(name));
        buffer_printf(unique, " #%d", i);
    }
    memory_intern(names, buffer_span(unique));
}

static void read_sensor(struct sample *sample, struct string_table *names, char *line)
{
    char *cells[SENSOR_CELLS];
    size_t count = probe_split(line, cells, SENSOR_CELLS);
    struct buffer name = { 0 }, text = { 0 };
    double value;

    if (count != SDR_CELLS && count != ELIST_CELLS && count != SENSOR_CELLS)
        return;
    const char *status = cells[count == SENSOR_CELLS ? 3 : 2];
    if (judge_status(status) < 0 || !*cells[0] || names->count >= SAMPLE_ITEMS_MAX)
        return;
    if (count == SENSOR_CELLS && decimal_parse(span_of(cells[1]), &value)) {
        decimal_add(&text, value);
        buffer_printf(&text, " %s", cells[2]);
    } else if (count == SENSOR_CELLS) {
        buffer_add_text(&text, *status == '0' ? status : "no reading");
    } else {
        buffer_add_text(&text, cells[count == ELIST_CELLS ? 4 : 1]);
    }
    make_unique(names, cells[0], &name);
    add_sensor(sample, buffer_text(&name), status, probe_text(&text));
    buffer_release(&name);
    buffer_release(&text);
}

static bool ask_bmc(struct probe *probe, const char *command, struct subprocess_result *result)
{
    if (!probe_run(probe, (const char *[]){ command, "elist", NULL }, result))
        return false;
    if (!strstr(buffer_text(&result->errors), "Could not open device"))
        return true;
    sample_check(probe->sample, NULL, CHECK_ABSENT, "no IPMI device can be opened");
    return false;
}

void probe_ipmi(struct probe *probe)
{
    struct subprocess_result result = { 0 };
    struct string_table names = { 0 };

    if (ask_bmc(probe, "sdr", &result)) {
        for (char *rest = probe_text(&result.output), *line; (line = strsep(&rest, "\n"));)
            read_sensor(probe->sample, &names, line);
        /* ipmitool also fails when only one sensor does not answer. */
        probe->sample->is_partial = result.exit_code != 0;
        if (!names.count && (result.exit_code || buffer_len(&result.output)))
            probe_fail_with(probe, &result);
        sample_absent_if_empty(probe->sample, "the BMC has no sensors");
    }
    string_table_release(&names);
    subprocess_result_release(&result);
}

static void add_field(struct sample_event *event, const char *key, const char *value, const char *separator)
{
    struct buffer clean = { 0 };

    text_add_clean(&clean, text_cut(span_of(value), MAX_DETAIL_LEN));
    if (*value)
        fields_add(&event->fields, span_of(key), buffer_span(&clean));
    if (*value && separator)
        buffer_printf(&event->message, "%s%s", buffer_len(&event->message) ? separator : "",
                      buffer_text(&clean));
    buffer_release(&clean);
}

static bool report_entry(struct sample *sample, const char *const cells[SEL_CELLS], bool is_backlog)
{
    enum check_status status =
        strcasecmp(cells[5], "Deasserted") == 0 ? CHECK_OK : ipmi_judge_words(cells[4]);
    int severity = status == CHECK_CRITICAL ? LOG_CRIT : status == CHECK_WARNING ? LOG_WARNING : LOG_INFO;
    struct sample_event *event = sample_event(sample, "monitor.sel", severity);
    char stamp[80];

    if (!event)
        return false;
    snprintf(stamp, sizeof(stamp), "%s%s%s", cells[1], *cells[1] ? " " : "", cells[2]);
    add_field(event, "id", cells[0], NULL);
    add_field(event, "sensor", cells[3], "");
    add_field(event, "event", cells[4], ": ");
    add_field(event, "direction", cells[5], ", ");
    add_field(event, "detail", cells[6], ", ");
    add_field(event, "stamp", stamp, ", logged ");
    add_field(event, "backlog", is_backlog ? "true" : "", NULL);
    return true;
}

static bool is_hex_digit(char c)
{
    return ascii_is_digit(c) || ascii_is_one_of(ascii_lower(c), "abcdef");
}

/* A kernel's panic and some makers' records have no stamp, and only say what happened. */
static bool split_entry(char *line, const char *cells[SEL_CELLS])
{
    char *found[SEL_CELLS];
    size_t count = probe_split(line, found, SEL_CELLS);

    for (size_t i = 0; i < SEL_CELLS; i++)
        cells[i] = "";
    for (size_t i = 0; i < count; i++)
        cells[i && count < 4 ? i + 3 : i] = found[i];
    return count >= 2 && span_consists_of(span_of(cells[0]), is_hex_digit);
}

/* Ids start anew when the log is cleared. A sensor's name is left out, as its look-up may fail. */
static struct span make_key(const char *const cells[SEL_CELLS], char key[KEY_LEN + 1])
{
    static const int parts[] = { 0, 1, 2, 4, 5 };
    uint64_t hash = 0;

    for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
        hash = XXH64(cells[parts[i]], strlen(cells[parts[i]]), hash);
    snprintf(key, KEY_LEN + 1, "%016llx", (unsigned long long)hash);
    return span_make(key, KEY_LEN);
}

/* Entries that have left the log are remembered too, since a BMC that restarts may list none for a while. */
static void save_keys(struct sample *sample, const struct string_table *keys)
{
    buffer_add_text(&sample->saved, "reported:\n");
    for (size_t i = keys->count > MAX_REMEMBERED ? keys->count - MAX_REMEMBERED : 0; i < keys->count; i++)
        buffer_printf(&sample->saved, "%s\n", string_table_get(keys, i).data);
}

/* Returns how many entries the log has. Those for which the sample has no room wait for the next run. */
static size_t read_log(struct probe *probe, char *rest)
{
    struct span saved = buffer_span(&probe->saved);
    bool is_first = !saved.len;
    struct string_table keys = { 0 };
    size_t count = 0;

    for (struct span key; take_line(&saved, &key);)
        if (key.len == KEY_LEN)
            memory_intern(&keys, key);
    for (char *line; (line = strsep(&rest, "\n"));) {
        const char *cells[SEL_CELLS];
        char text[KEY_LEN + 1];
        if (!split_entry(line, cells))
            continue;
        struct span key = make_key(cells, text);
        if (string_table_find(&keys, key) < 0 && report_entry(probe->sample, cells, is_first))
            memory_intern(&keys, key);
        count++;
    }
    if (is_first || probe->sample->event_count)
        save_keys(probe->sample, &keys);
    string_table_release(&keys);
    return count;
}

void probe_sel(struct probe *probe)
{
    struct subprocess_result result = { 0 };

    if (ask_bmc(probe, "sel", &result)) {
        size_t count = read_log(probe, probe_text(&result.output));
        if (!count && result.exit_code && !strstr(buffer_text(&result.errors), "no entries")) {
            probe_fail_with(probe, &result);
            buffer_clear(&probe->sample->saved);
        } else {
            sample_reading(probe->sample, NULL, "entries", (double)count, "");
        }
        if (result.is_cut)
            sample_check(probe->sample, NULL, CHECK_WARNING, "the log is too long to read to its end");
    }
    subprocess_result_release(&result);
}
