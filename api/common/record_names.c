/* record_names.c - the words for a record's parts, severities, facilities and sources. */
#include "common/record.h"

#include <errno.h>

static const char *const part_names[RECORD_PARTS] = {
    "host", "program", "pid", "msgid", "type", "job", "origin", "fields", "message",
};
static const char *const severity_names[RECORD_SEVERITIES] = {
    "emerg", "alert", "crit", "err", "warning", "notice", "info", "debug",
};
static const char *const facility_names[RECORD_FACILITIES] = {
    "kern",   "user",   "mail",     "daemon", "auth",   "syslog", "lpr",    "news",
    "uucp",   "cron",   "authpriv", "ftp",    "ntp",    "audit",  "alert",  "clock",
    "local0", "local1", "local2",   "local3", "local4", "local5", "local6", "local7",
};
static const char *const source_names[RECORD_SOURCES] = {
    "syslog", "console", "scheduler", "hardware", "state", "monitor", "trace", "trigger", "app",
};

static const char *const severity_aliases[RECORD_SEVERITIES] = {
    "panic", NULL, "critical", "error", "warn",
};
static const char *const facility_aliases[RECORD_FACILITIES] = { [0] = "kernel", [4] = "security" };

const char *record_part_name(enum record_part part)
{
    return part_names[part];
}

const char *record_severity_name(unsigned severity)
{
    return severity_names[severity % RECORD_SEVERITIES];
}

const char *record_facility_name(unsigned facility)
{
    return facility_names[facility % RECORD_FACILITIES];
}

const char *record_source_name(unsigned source)
{
    return source_names[source % RECORD_SOURCES];
}

static int find_name(struct span word, const char *const *names, int count)
{
    for (int i = 0; i < count; i++)
        if (names[i] && span_equal_any_case(span_of(names[i]), word))
            return i;
    return -1;
}

static int find_value(struct span word, const char *const *names, const char *const *aliases, int count)
{
    int value = find_name(word, names, count);

    if (value < 0)
        value = find_name(word, aliases, count);
    if (value >= 0 || word.len == 0 || word.len > 2)
        return value;
    value = 0;
    for (size_t i = 0; i < word.len; i++) {
        if (word.data[i] < '0' || word.data[i] > '9')
            return -1;
        value = value * 10 + word.data[i] - '0';
    }
    return value < count ? value : -1;
}

static int refuse(struct cms_error *err, const char *what, struct span word, const char *choices)
{
    return cms_error_set(err, EINVAL, "unknown %s '%.*s' (use %s)", what, word.len < 60 ? (int)word.len : 60,
                         word.len ? word.data : "", choices);
}

int record_severity_parse(struct span word, struct cms_error *err)
{
    int value = find_value(word, severity_names, severity_aliases, RECORD_SEVERITIES);

    return value >= 0
               ? value
               : refuse(err, "severity", word, "emerg, alert, crit, err, warning, notice, info or debug");
}

int record_facility_parse(struct span word, struct cms_error *err)
{
    int value = find_value(word, facility_names, facility_aliases, RECORD_FACILITIES);

    return value >= 0
               ? value
               : refuse(err, "facility", word, "kern, user, daemon, auth, cron, local0 to local7 and so on");
}

int record_source_parse(struct span word, struct cms_error *err)
{
    int value = find_name(word, source_names, RECORD_SOURCES);

    return value >= 0 ? value
                      : refuse(err, "source", word,
                               "syslog, console, scheduler, hardware, state, monitor, trace, trigger or app");
}
