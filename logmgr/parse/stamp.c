#include "logmgr/parse/stamp.h"

#include "common/take.h"
#include "logmgr/parse/years.h"

#include <strings.h>

enum {
    AMBIGUOUS = INT16_MAX,
    EPOCH_YEAR = 1970,
    LAST_LIKELY_YEAR = 2106,
    WEEKDAY_MAX = 12, /* bytes, in any language */
};

static const char *const months[] = { "january", "february", "march",     "april",   "may",      "june",
                                      "july",    "august",   "september", "october", "november", "december" };
static const char *const weekdays[] = { "sunday",   "monday", "tuesday", "wednesday",
                                        "thursday", "friday", "saturday" };

/* An ambiguous name is still no host; its stamp is read in the input's zone. */
static const struct {
    char name[5];
    int16_t minutes;
} zone_names[] = {
    { "UTC", 0 },    { "GMT", 0 },         { "WET", 0 },         { "WEST", 60 },       { "BST", 60 },
    { "CET", 60 },   { "CEST", 120 },      { "MET", 60 },        { "MEST", 120 },      { "EET", 120 },
    { "EEST", 180 }, { "SAST", 120 },      { "MSK", 180 },       { "HKT", 480 },       { "SGT", 480 },
    { "AWST", 480 }, { "JST", 540 },       { "KST", 540 },       { "ACST", 570 },      { "ACDT", 630 },
    { "AEST", 600 }, { "AEDT", 660 },      { "NZST", 720 },      { "NZDT", 780 },      { "BRT", -180 },
    { "ADT", -180 }, { "EST", -300 },      { "EDT", -240 },      { "CDT", -300 },      { "MST", -420 },
    { "MDT", -360 }, { "PST", -480 },      { "PDT", -420 },      { "AKST", -540 },     { "AKDT", -480 },
    { "HST", -600 }, { "AST", AMBIGUOUS }, { "CST", AMBIGUOUS }, { "IST", AMBIGUOUS },
};

static bool at_end_of_word(struct span rest)
{
    return !rest.len || rest.data[0] == ' ' || rest.data[0] == ':' || rest.data[0] == ']';
}

/* Three or more letters of a name, in any case. Returns its number from 1, or 0. */
static int take_name(struct span *rest, const char *const *names, int count)
{
    struct span at = *rest, word = take_while(&at, ascii_is_letter);

    for (int i = 0; word.len >= 3 && i < count; i++) {
        if ((word.data[0] | 0x20) == names[i][0] && strncasecmp(word.data, names[i], word.len) == 0) {
            *rest = at;
            return i + 1;
        }
    }
    return 0;
}

static bool take_year_and_space(struct span *rest, struct stamp *stamp)
{
    struct span at = *rest;

    if (stamp->has_year || !take_number(&at, 4, 4, &stamp->parts.date.year) || !take_spaces(&at))
        return false;
    *rest = at;
    return stamp->has_year = true;
}

/* [2026 ]Nov 17[,] [2026 ]08:15:30 */
static bool take_named_month_form(struct span *at, struct stamp *stamp)
{
    struct calendar_date *date = &stamp->parts.date;

    take_year_and_space(at, stamp);
    date->month = take_name(at, months, ARRAY_SIZE(months));
    if (!date->month || !take_spaces(at) || !take_number(at, 1, 2, &date->day))
        return false;
    take_char(at, ',');
    if (!take_spaces(at))
        return false;
    take_year_and_space(at, stamp);
    return timestamp_take_clock(at, &stamp->parts);
}

/* 2026/11/17 08:15:30. With the year last, nobody can tell the day from the month. */
static bool take_slash_form(struct span *rest, struct timestamp_parts *parts)
{
    struct span at = *rest;

    if (!take_number(&at, 4, 4, &parts->date.year) || !take_char(&at, '/') ||
        !take_number(&at, 1, 2, &parts->date.month) || !take_char(&at, '/') ||
        !take_number(&at, 1, 2, &parts->date.day) || !take_spaces(&at) || !timestamp_take_clock(&at, parts))
        return false;
    *rest = at;
    return true;
}

static bool take_zone_name(struct span *at, struct timestamp_parts *parts)
{
    struct span word = take_while(at, ascii_is_upper);

    for (size_t i = 0; word.len >= 3 && i < ARRAY_SIZE(zone_names); i++) {
        if (span_is(word, zone_names[i].name)) {
            parts->has_offset = zone_names[i].minutes != AMBIGUOUS;
            parts->offset = parts->has_offset ? zone_names[i].minutes * 60 : 0;
            return true;
        }
    }
    return false;
}

static void take_zone(struct span *rest, struct timestamp_parts *parts)
{
    struct timestamp_parts zoned = *parts;
    struct span at = *rest;
    bool spaced = take_char(&at, ' ');
    bool named = take_zone_name(&at, &zoned);

    if (!named)
        at = span_after(*rest, spaced);
    struct span before_offset = at;
    /* After a space, "-12" is more likely text than an offset. */
    if ((!spaced && take_char(&at, 'Z')) ||
        (zone_take_offset(&at, &zoned.offset) && (named || !spaced || before_offset.len - at.len > 3)))
        zoned.has_offset = true;
    else if (!named)
        return;
    if (at_end_of_word(at)) {
        *parts = zoned;
        *rest = at;
    }
}

static bool tag_follows(struct span rest)
{
    if (!take_spaces(&rest))
        return false;
    struct span word = take_until(&rest, ' ');
    return word.len && word.data[word.len - 1] == ':';
}

/* A number right before the tag stands where the host belongs, and is a year only if it is a likely one. */
static bool take_late_year(struct span *rest, int64_t now, struct stamp *stamp)
{
    struct span at = *rest;
    int year;

    if (!take_char(&at, ' ') || !take_number(&at, 4, 4, &year) || !at_end_of_word(at) || year < EPOCH_YEAR ||
        year > LAST_LIKELY_YEAR || (tag_follows(at) && year != EPOCH_YEAR && abs(year - year_of(now)) > 1))
        return false;
    if (at.len > 1 && at.data[0] == ':' && at.data[1] != ' ') /* 2001:db8::1 */
        return false;
    stamp->parts.date.year = year;
    *rest = at;
    return stamp->has_year = true;
}

static bool take_date_and_clock(struct span *at, struct stamp *stamp)
{
    struct span start = *at;

    *stamp = (struct stamp){ 0 };
    stamp->has_year = timestamp_take_rfc3339(at, &stamp->parts) || take_slash_form(at, &stamp->parts);
    stamp->standard = !stamp->has_year || !memchr(start.data, ' ', start.len - at->len);
    return stamp->has_year || take_named_month_form(at, stamp);
}

static bool take_weekday(struct span *at)
{
    if (!take_name(at, weekdays, ARRAY_SIZE(weekdays)))
        return false;
    take_char(at, ',');
    return take_spaces(at);
}

bool stamp_take(struct span *rest, int64_t now, struct stamp *stamp)
{
    struct span at = *rest;

    if (!take_date_and_clock(&at, stamp)) {
        at = *rest;
        if (!take_weekday(&at) || !take_date_and_clock(&at, stamp))
            return false;
    }
    if (!stamp->parts.has_offset)
        take_zone(&at, &stamp->parts);
    if (!stamp->has_year && take_late_year(&at, now, stamp) && !stamp->parts.has_offset)
        take_zone(&at, &stamp->parts);
    if (!at_end_of_word(at))
        return false;
    stamp->text = take_between(*rest, at);
    *rest = at;
    return true;
}

/* dmesg -T writes the weekday in the user's language. */
static bool take_foreign_weekday(struct span *at)
{
    return !ascii_is_digit(take_peek(*at)) && take_until(at, ' ').len <= WEEKDAY_MAX && take_spaces(at);
}

bool stamp_take_bracketed(struct span *rest, int64_t now, struct stamp *stamp)
{
    struct span at = *rest;

    if (!take_char(&at, '['))
        return false;
    struct span inside = take_until(&at, ']');
    if (!take_char(&at, ']') ||
        !(stamp_take(&inside, now, stamp) ||
          (take_foreign_weekday(&inside) && stamp_take(&inside, now, stamp))) ||
        inside.len)
        return false;
    *rest = at;
    return true;
}

void stamp_keep_text(struct span text, struct record *record, struct record_scratch *scratch)
{
    record_set_field(record, scratch, span_of("stamp"), text);
}

static bool find_time(const struct stamp *stamp, const struct syslog_context *context, int64_t *time)
{
    struct year_tracker *years = context->years;

    if (stamp->has_year)
        return timestamp_from_parts(&stamp->parts, context->zone, years ? years->line_time : context->now,
                                    time);
    if (years)
        return year_place_next(years, &stamp->parts, context->zone, context->now, time);
    return year_place_live(&stamp->parts, context->zone, context->now, time);
}

void stamp_apply(const struct stamp *stamp, const struct syslog_context *context, struct record *record,
                 struct record_scratch *scratch)
{
    int64_t time;

    if (find_time(stamp, context, &time))
        record->time = time;
    else
        stamp_keep_text(stamp->text, record, scratch);
}
