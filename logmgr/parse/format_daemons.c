/* format_daemons.c - the log files of Slurm's daemons, ALPS and Cray's supervisory system. */
#include "common/take.h"
#include "logmgr/parse/formats.h"
#include "logmgr/parse/stamp.h"
#include "logmgr/recognise/daemons.h"
#include "logmgr/recognise/shape.h"

static void apply_stamp(struct format_line *line, const struct stamp *stamp, struct span message)
{
    stamp_apply(stamp, line->context, line->record, line->scratch);
    take_char(&message, ' ');
    line->record->message = message;
}

static void set_severity(struct record *record, const char *name)
{
    int facility = record->priority / RECORD_SEVERITIES;

    record->priority = (uint8_t)(facility * RECORD_SEVERITIES + record_severity_parse(span_of(name), NULL));
}

/* [2026-12-25T03:51:03.486] [7.batch] error: text */
static enum format_fit read_slurm_line(struct format_line *line)
{
    static const char *const levels[][2] = {
        { "fatal: ", "crit" }, { "error: ", "err" }, { "warning: ", "warning" }, { "debug", "debug" }
    };
    struct span rest = line->text;
    struct shape_values step;
    struct stamp stamp;

    if (!stamp_take_bracketed(&rest, line->context->now, &stamp))
        return FIT_NONE;
    apply_stamp(line, &stamp, rest);
    rest = line->record->message;
    shape_take(&rest, "[{}] ", &step);
    for (size_t i = 0; i < ARRAY_SIZE(levels); i++)
        if (span_starts_with(rest, levels[i][0]))
            set_severity(line->record, levels[i][1]);
    return stamp.standard && ascii_is_digit(take_peek(stamp.text)) ? FIT_SURE : FIT_LOOSE;
}

/* The line is only tried here. The manager recognises it as it does one from syslog, with those before it. */
enum format_fit format_slurmctld(struct format_line *line)
{
    enum format_fit fit = read_slurm_line(line);
    struct record trial = *line->record;
    struct record_scratch scratch = { 0 };
    struct finding finding = { .record = &trial, .scratch = &scratch };

    if (fit == FIT_NONE)
        return fit;
    bool telling = recognise_slurmctld(&finding, NULL) || span_starts_with(trial.message, "slurmctld ");
    record_scratch_release(&scratch);
    return telling ? FIT_TELLING : fit;
}

enum format_fit format_slurmd(struct format_line *line)
{
    enum format_fit fit = read_slurm_line(line);
    struct span text = line->record->message;
    struct shape_values found;

    if (fit == FIT_NONE)
        return fit;
    if (shape_take(&text, "[{job}.{}] ", &found) && span_consists_of(found.values[0], ascii_is_digit)) {
        line->record->program = span_of("slurmstepd");
        line->record->job = found.values[0];
        return FIT_TELLING;
    }
    return span_starts_with(text, "slurmd ") || span_starts_with(text, "Launching batch job ") ? FIT_TELLING
                                                                                               : fit;
}

/* Syslog lines, which the manager recognises as it does those from the network. */
enum format_fit format_alps(struct format_line *line)
{
    static const char *const programs[] = { "aprun", "apsys", "apsched", "RUR" };

    if (format_syslog(line) == FIT_NONE)
        return FIT_NONE;
    for (size_t i = 0; i < ARRAY_SIZE(programs); i++)
        if (span_is(line->record->program, programs[i]))
            return FIT_SURE;
    return FIT_LOOSE;
}

/* 2014-01-27 00:01:19: Bound apid ... */
enum format_fit format_apsched(struct format_line *line)
{
    struct span rest = line->text;
    struct stamp stamp;
    bool stamped = stamp_take(&rest, line->context->now, &stamp) && stamp.has_year;

    if (stamped) {
        take_char(&rest, ':');
        apply_stamp(line, &stamp, rest);
    }
    struct finding finding = format_finding(line);
    return recognise_apsched(&finding) ? FIT_TELLING : stamped ? FIT_LOOSE : FIT_NONE;
}

/* A stamp with a bar after it. */
static bool take_stamp_and_bar(struct span *rest, struct format_line *line, struct stamp *stamp)
{
    struct span at = *rest, cell = take_until(&at, '|');

    if (!take_char(&at, '|') || !stamp_take(&cell, line->context->now, stamp) || !stamp->has_year)
        return false;
    take_spaces(&cell);
    if (!cell.len)
        *rest = at;
    return !cell.len;
}

/* 2015-04-24 08:15:33 | HWERR[c0-0c1s8a0n0][5970]:0x5b03:text */
enum format_fit format_hwerr(struct format_line *line)
{
    struct span rest = line->text;
    struct shape_values found;
    struct stamp stamp;

    if (!take_stamp_and_bar(&rest, line, &stamp))
        return FIT_NONE;
    apply_stamp(line, &stamp, rest);
    rest = line->record->message;
    if (!shape_take(&rest, "HWERR[{component}]", &found))
        return FIT_LOOSE;
    if (found.values[0].len)
        line->record->host = found.values[0];
    set_severity(line->record, "warning");
    return FIT_TELLING;
}

/* Of the two stamps, the later is the event's own. An event of one node has that node as its host. */
enum format_fit format_hss(struct format_line *line)
{
    struct span rest = line->text;
    struct shape_values found;
    struct stamp stamp;

    if (!take_stamp_and_bar(&rest, line, &stamp))
        return FIT_NONE;
    do
        apply_stamp(line, &stamp, rest);
    while (take_stamp_and_bar(&rest, line, &stamp));
    if (!shape_take(&rest, "0x{} - {}|{*}|", &found))
        return FIT_LOOSE;
    if (take_text(&rest, "::") && is_cray_node(rest))
        line->record->host = rest;
    return FIT_TELLING;
}
