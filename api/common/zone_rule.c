#include "common/zone_rule.h"

#include "common/calendar.h"
#include "common/take.h"

enum {
    HOUR = 3600,
    OFFSET_HOURS_MAX = 24,
    CHANGE_HOURS_MAX = 167
};

static bool is_quoted_name_char(char c)
{
    return ascii_is_alnum(c) || c == '+' || c == '-';
}

static bool take_name(struct span *rest)
{
    if (take_char(rest, '<'))
        return take_while(rest, is_quoted_name_char).len >= 3 && take_char(rest, '>');
    return take_while(rest, ascii_is_letter).len >= 3;
}

/* [+-]h[:mm[:ss]] */
static bool take_duration(struct span *rest, int max_hours, int *total)
{
    int sign = take_char(rest, '-') ? -1 : 1, hours, minutes = 0, seconds = 0;

    if (sign > 0)
        take_char(rest, '+');
    if (!take_number(rest, 1, 3, &hours) || (take_char(rest, ':') && !take_number(rest, 1, 2, &minutes)) ||
        (take_char(rest, ':') && !take_number(rest, 1, 2, &seconds)))
        return false;
    *total = sign * (hours * HOUR + minutes * 60 + seconds);
    return hours <= max_hours && minutes < 60 && seconds < 60;
}

/* POSIX counts westwards. */
static bool take_offset(struct span *rest, int *east)
{
    int west = 0;
    bool valid = take_duration(rest, OFFSET_HOURS_MAX, &west);

    *east = -west;
    return valid;
}

static bool take_in_range(struct span *rest, int min, int max, int *number)
{
    return take_number(rest, 1, 3, number) && *number >= min && *number <= max;
}

static bool take_change_day(struct span *rest, struct zone_change *change)
{
    if (take_char(rest, 'M')) {
        change->kind = CHANGE_WEEKDAY;
        return take_in_range(rest, 1, 12, &change->month) && take_char(rest, '.') &&
               take_in_range(rest, 1, 5, &change->week) && take_char(rest, '.') &&
               take_in_range(rest, 0, 6, &change->day);
    }
    change->kind = take_char(rest, 'J') ? CHANGE_FIXED_DATE : CHANGE_YEAR_DAY;
    return take_in_range(rest, change->kind == CHANGE_FIXED_DATE, 365, &change->day);
}

static bool take_change(struct span *rest, struct zone_change *change)
{
    change->seconds = 2 * HOUR;
    return take_char(rest, ',') && take_change_day(rest, change) &&
           (!take_char(rest, '/') || take_duration(rest, CHANGE_HOURS_MAX, &change->seconds));
}

bool zone_rule_parse(struct span text, struct zone_rule *rule)
{
    *rule = (struct zone_rule){ 0 };
    if (!take_name(&text) || !take_offset(&text, &rule->standard))
        return false;
    rule->daylight = rule->standard;
    if (!text.len)
        return true;
    rule->daylight += HOUR;
    if (!take_name(&text) || (text.len && take_peek(text) != ',' && !take_offset(&text, &rule->daylight)))
        return false;
    if (!text.len) /* POSIX leaves the dates open; C libraries use those of the United States */
        text = span_of(",M3.2.0,M11.1.0");
    return take_change(&text, &rule->start) && take_change(&text, &rule->end) && !text.len;
}

static int64_t change_day(const struct zone_change *change, int year)
{
    if (change->kind != CHANGE_WEEKDAY) {
        int64_t day = calendar_to_days((struct calendar_date){ year, 1, 1 }) + change->day;
        bool after_leap_day = change->day >= 60 && calendar_month_days(year, 2) == 29;
        return day - (change->kind == CHANGE_FIXED_DATE && !after_leap_day);
    }
    int64_t first = calendar_to_days((struct calendar_date){ year, change->month, 1 });
    int later = (change->day - calendar_weekday(first) + 7) % 7 + 7 * (change->week - 1);
    return first + (later < calendar_month_days(year, change->month) ? later : later - 7);
}

static int64_t change_time(const struct zone_change *change, int year, int offset_before)
{
    return change_day(change, year) * CALENDAR_DAY_SECONDS + change->seconds - offset_before;
}

int zone_rule_offset(const struct zone_rule *rule, int64_t seconds)
{
    if (rule->daylight == rule->standard)
        return rule->standard;

    int year = calendar_from_days(calendar_floor(seconds + rule->standard, CALENDAR_DAY_SECONDS)).year;
    int64_t start = change_time(&rule->start, year, rule->standard);
    int64_t end = change_time(&rule->end, year, rule->daylight);
    bool daylight = start <= end ? seconds >= start && seconds < end : seconds >= start || seconds < end;
    return daylight ? rule->daylight : rule->standard;
}
