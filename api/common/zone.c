#include "common/zone.h"

#include "common/calendar.h"
#include "common/clock.h"
#include "common/take.h"
#include "common/zone_file.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

struct zone {
    struct zone_history history;
};

bool zone_take_offset(struct span *rest, int *offset)
{
    struct span at = *rest;
    int sign = take_char(&at, '+') ? 1 : take_char(&at, '-') ? -1 : 0, hours, minutes = 0;

    if (!sign || !take_number(&at, 2, 2, &hours))
        return false;
    struct span after_hours = at;
    take_char(&at, ':');
    if (!take_number(&at, 2, 2, &minutes))
        at = after_hours;
    if (hours > 23 || minutes > 59)
        return false;
    *offset = sign * (hours * 3600 + minutes * 60);
    *rest = at;
    return true;
}

/* No dots, so that a name cannot lead out of the database's folder. */
static bool is_name_char(char c)
{
    return ascii_is_alnum(c) || c == '/' || c == '_' || c == '-' || c == '+';
}

static bool read_database(const char *name, struct zone_history *history)
{
    const char *dir = secure_getenv("TZDIR");
    struct span rest = span_of(name);
    char path[PATH_MAX];

    take_while(&rest, is_name_char);
    if (rest.len || !ascii_is_letter(name[0]))
        return false;
    int len = snprintf(path, sizeof(path), "%s/%s", dir && *dir ? dir : "/usr/share/zoneinfo", name);
    return len > 0 && (size_t)len < sizeof(path) && zone_file_read(path, history);
}

static bool read_named(const char *name, struct zone_history *history)
{
    struct span rest = span_of(name);
    struct zone_rule rule;
    int offset = 0;

    if (strcasecmp(name, "UTC") == 0 || strcasecmp(name, "GMT") == 0 || strcasecmp(name, "Z") == 0 ||
        (zone_take_offset(&rest, &offset) && !rest.len))
        rule = (struct zone_rule){ .standard = offset, .daylight = offset };
    else if (read_database(name, history))
        return true;
    else if (!zone_rule_parse(span_of(name), &rule))
        return false;
    *history = (struct zone_history){ .rule = rule };
    return true;
}

/* A name, or the path of a file. */
static const char *local_setting(void)
{
    const char *setting = secure_getenv("TZ");

    return setting ? setting + (setting[0] == ':') : "/etc/localtime";
}

static bool read_local(const char *setting, struct zone_history *history)
{
    return setting[0] == '/' ? zone_file_read(setting, history) : read_named(setting, history);
}

static bool is_clock_char(char c)
{
    return ascii_is_digit(c) || c == ':';
}

/* To people UTC+3 is east of Greenwich, and as a POSIX rule it is west. */
static bool is_ambiguous(const char *name)
{
    struct span rest = span_of(name);

    return take_while(&rest, ascii_is_letter).len >= 3 && (take_char(&rest, '+') || take_char(&rest, '-')) &&
           strcspn(rest.data, "123456789") < rest.len && span_consists_of(rest, is_clock_char);
}

struct zone *zone_open(const char *name, struct cms_error *err)
{
    struct zone *zone = calloc(1, sizeof(*zone));

    if (!zone) {
        cms_error_set(err, ENOMEM, "out of memory");
    } else if (!name) {
        read_local(local_setting(), &zone->history);
    } else if (is_ambiguous(name)) {
        free(zone);
        cms_error_set(
            err, EINVAL,
            "time zone '%.60s' may mean east or west (use a name such as Europe/Paris, or +03:00 for "
            "three hours ahead of UTC)",
            name);
        return NULL;
    } else if (!read_named(name, &zone->history)) {
        free(zone);
        cms_error_set(err, EINVAL,
                      "unknown time zone '%.60s' (use a name such as Europe/Paris, UTC or +05:45)", name);
        return NULL;
    }
    return zone;
}

void zone_close(struct zone *zone)
{
    int saved_errno = errno;

    if (zone)
        free(zone->history.transitions);
    free(zone);
    errno = saved_errno;
}

static void name_offset(const struct zone *zone, char *name, size_t size)
{
    int offset = zone_offset(zone, clock_now());

    snprintf(name, size, "%c%02d:%02d", offset < 0 ? '-' : '+', abs(offset) / 3600, abs(offset) / 60 % 60);
}

/* A copied file has lost its name; its rule is right for the present. */
static void name_file(const char *path, const struct zone *zone, char *name, size_t size)
{
    static const char folder[] = "/zoneinfo/";
    char target[PATH_MAX];
    const char *inside = realpath(path, target) ? strstr(target, folder) : NULL;

    if (inside)
        snprintf(name, size, "%s", inside + strlen(folder));
    else if (zone->history.rule_text[0])
        snprintf(name, size, "%s", zone->history.rule_text);
    else
        name_offset(zone, name, size);
}

void zone_local_name(char *name, size_t size)
{
    const char *setting = local_setting();
    struct zone zone = { 0 };

    if (!read_local(setting, &zone.history))
        snprintf(name, size, "UTC");
    else if (setting[0] == '/')
        name_file(setting, &zone, name, size);
    else
        snprintf(name, size, "%s", setting);
    if (is_ambiguous(name))
        name_offset(&zone, name, size);
    free(zone.history.transitions);
}

static int offset_at(const struct zone_history *history, int64_t seconds)
{
    size_t low = 0, high = history->count;

    if (!high || seconds >= history->transitions[high - 1].seconds)
        return zone_rule_offset(&history->rule, seconds);
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (history->transitions[middle].seconds <= seconds)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? history->transitions[low - 1].offset : history->first_offset;
}

int zone_offset(const struct zone *zone, int64_t time)
{
    return zone ? offset_at(&zone->history, calendar_floor(time, USEC_PER_SEC)) : 0;
}

static bool shows(const struct zone *zone, int64_t time, int64_t wall)
{
    return time + zone_offset(zone, time) * USEC_PER_SEC == wall;
}

int64_t zone_to_utc_near(const struct zone *zone, int64_t wall, int64_t near)
{
    /* No zone is a day off UTC, so these are the offsets on either side of any change that matters. */
    int64_t before = wall - zone_offset(zone, wall - USEC_PER_DAY) * USEC_PER_SEC;
    int64_t after = wall - zone_offset(zone, wall + USEC_PER_DAY) * USEC_PER_SEC;

    if (before == after || !shows(zone, after, wall))
        return before;
    return shows(zone, before, wall) && near <= before + (after - before) / 2 ? before : after;
}

int64_t zone_to_utc(const struct zone *zone, int64_t wall)
{
    return zone_to_utc_near(zone, wall, INT64_MIN);
}
