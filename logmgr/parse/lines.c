#include "logmgr/parse/lines.h"

#include "common/clock.h"
#include "common/take.h"
#include "common/units.h"
#include "logmgr/parse/formats.h"
#include "logmgr/parse/years.h"
#include "server/memory.h"

#include <errno.h>
#include <inttypes.h>

#define PAUSE (10 * USEC_PER_SEC) /* in a followed file, after which a line no longer continues the last */
#define STATE_TIME_MAX (253402300800 * USEC_PER_SEC)

enum {
    DETECTION_LINES = 200,
    TELLING_WEIGHT = 10, /* in lines that merely fit */
    DAEMON_INFO = 30,
    YEARS_TRIED = 6,
    STAMPS_PER_MISFIT = 200, /* rarer misfits are a few wrong clocks, and do not move the whole file */
};

struct format {
    const char *name;
    enum format_fit (*read)(struct format_line *line);
    enum record_source source; /* with a program, of every line in the file, understood or not */
    const char *program;
};

/* Of two that fit equally well, detection takes the earlier. */
static const struct format formats[] = {
    { "journal", format_journal, SOURCE_SYSLOG, NULL },
    { "export", format_export, SOURCE_SYSLOG, NULL },
    { "slurmctld", format_slurmctld, SOURCE_SCHEDULER, "slurmctld" },
    { "slurmd", format_slurmd, SOURCE_SCHEDULER, "slurmd" },
    { "sacct", format_sacct, SOURCE_SCHEDULER, "sacct" },
    { "jobcomp", format_jobcomp, SOURCE_SCHEDULER, "jobcomp" },
    { "pbs", format_pbs, SOURCE_SCHEDULER, "pbs_server" },
    { "alps", format_alps, SOURCE_SCHEDULER, "alps" },
    { "apsched", format_apsched, SOURCE_SCHEDULER, "apsched" },
    { "hwerr", format_hwerr, SOURCE_HARDWARE, "hwerr" },
    { "hss", format_hss, SOURCE_HARDWARE, "hss" },
    { "dmesg", format_dmesg, SOURCE_SYSLOG, NULL },
    { "syslog", format_syslog, SOURCE_SYSLOG, NULL },
    { "console", format_console, SOURCE_SYSLOG, NULL },
};
static const struct format undetected = { "syslog", format_syslog, SOURCE_SYSLOG, NULL };

/* All that is carried from line to line. */
struct line_state {
    const struct format *format;
    struct year_tracker years;
    struct sacct_columns columns;
    int64_t stamp_received; /* when the line that gave years.line_time came */
};

struct line_parser {
    const struct zone *zone;
    bool keep_origin;
    struct line_state state, bookmarked;
    json_t *object; /* what the last record borrows from */
};

static const struct format *find_format(const char *name)
{
    for (size_t i = 0; i < ARRAY_SIZE(formats); i++)
        if (strcmp(formats[i].name, name) == 0)
            return &formats[i];
    return NULL;
}

static void refuse_format(const char *name, struct cms_error *err)
{
    struct buffer known = { 0 };

    for (size_t i = 0; i < ARRAY_SIZE(formats); i++)
        buffer_printf(&known, "%s%s",
                      i == 0                        ? ""
                      : i + 1 < ARRAY_SIZE(formats) ? ", "
                                                    : " or ",
                      formats[i].name);
    cms_error_set(err, EINVAL, "unknown format '%.60s' (use %s)", name, buffer_text(&known));
    buffer_release(&known);
}

static int set_columns(struct line_state *state, const char *columns, struct cms_error *err)
{
    if (state->format != &undetected && state->format->read != format_sacct)
        return cms_error_set(err, EINVAL, "columns are for the format sacct, not %s", state->format->name);
    state->format = find_format("sacct");
    return sacct_columns_set(&state->columns, columns, err);
}

int line_settings_parse_year(const char *text, struct cms_error *err)
{
    const int64_t first = 1970, last = 9999;
    int64_t year = 0;

    if (text && units_parse_number(text, first, last, &year, err) < 0)
        return cms_error_set(err, EINVAL, "bad year: %s", err->text);
    return (int)year;
}

struct line_parser *line_parser_create(const struct line_settings *settings, struct cms_error *err)
{
    const struct format *format = settings->format ? find_format(settings->format) : &undetected;

    if (!format) {
        refuse_format(settings->format, err);
        return NULL;
    }
    struct line_parser *parser = memory_alloc(1, sizeof(*parser));
    parser->zone = settings->zone;
    parser->keep_origin = settings->keep_origin;
    parser->state.format = format;
    parser->state.years = (struct year_tracker){ .first_year = settings->year, .given = settings->year != 0 };
    if (settings->columns && set_columns(&parser->state, settings->columns, err) < 0) {
        line_parser_destroy(parser);
        return NULL;
    }
    return parser;
}

void line_parser_destroy(struct line_parser *parser)
{
    if (parser)
        json_decref(parser->object);
    free(parser);
}

const char *line_parser_format(const struct line_parser *parser)
{
    return parser->state.format->name;
}

/* Any line may have a BOM: files get joined with cat. */
static bool trim_to_content(struct span *line)
{
    take_bom(line);
    for (size_t i = 0; i < line->len; i++)
        if (line->data[i] != ' ' && line->data[i] != '\t' && line->data[i] != '\r')
            return true;
    return false;
}

struct finding format_finding(const struct format_line *line)
{
    const struct syslog_context *context = line->context;
    int64_t time = line->record->time != RECORD_NO_TIME ? line->record->time : context->years->line_time;

    return (struct finding){ line->record, line->scratch, context->zone, .near = time ? time : context->now };
}

static void set_defaults(const struct format *format, struct span text, struct record *record)
{
    if (!format->program)
        return;
    record->source = (uint8_t)format->source;
    record->program = span_of(format->program);
    record->priority = DAEMON_INFO;
    record->message = text;
}

static enum format_fit read_line(struct line_parser *parser, struct line_state *state, struct span text,
                                 struct record *record, struct record_scratch *scratch)
{
    struct syslog_context context = { .now = record->received, .zone = parser->zone, .years = &state->years };
    struct format_line line = { text, &context, &state->columns, parser->keep_origin, record, scratch, NULL };

    set_defaults(state->format, text, record);
    struct record before = *record;
    enum format_fit fit = state->format->read(&line);
    json_decref(parser->object);
    parser->object = line.object;
    if (fit == FIT_NONE) {
        *record = before;
        record->message = text;
    }
    if (record_believes_time(record->time, record->received))
        state->years.line_time = record->time;
    else if (record->time == RECORD_NO_TIME && state->years.line_time)
        record->time = state->years.line_time;
    return fit;
}

/* What lines would come to, if they were read from a state. */
struct trial {
    struct line_state state;
    size_t score;
    size_t rows, misfits;
    int64_t first_time; /* 0 if no line had a stamp */
};

static void run_trial(struct line_parser *parser, struct trial *trial, struct span lines, size_t limit,
                      int64_t now)
{
    struct record_scratch scratch = { 0 };
    struct span line;

    while (limit && take_line(&lines, &line)) {
        if (!trim_to_content(&line))
            continue;
        struct record record = RECORD_INIT;
        record.received = now;
        enum format_fit fit = read_line(parser, &trial->state, line, &record, &scratch);
        trial->score += fit >= FIT_TELLING ? TELLING_WEIGHT : fit == FIT_SURE;
        trial->rows += fit != FIT_HEADER;
        trial->misfits += fit == FIT_NONE;
        if (!trial->first_time)
            trial->first_time = trial->state.years.line_time;
        limit--;
    }
    record_scratch_release(&scratch);
}

static void detect_format(struct line_parser *parser, struct span lines, size_t limit, int64_t now)
{
    size_t most = 0;

    for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
        struct trial trial = { .state = { .format = &formats[i], .years = parser->state.years } };
        run_trial(parser, &trial, lines, limit, now);
        if (trial.score > most) {
            most = trial.score;
            parser->state.format = &formats[i];
        }
    }
}

/* The latest year from which the lines do not run into the future, or onto a February 29 that is not there.
 */
static void choose_first_year(struct line_parser *parser, struct span lines, int64_t now)
{
    int latest = year_of(now + USEC_PER_DAY);

    for (int year = latest; year > latest - YEARS_TRIED; year--) {
        struct trial trial = { .state = { .format = parser->state.format, .years = { .first_year = year } } };
        run_trial(parser, &trial, lines, SIZE_MAX, now);
        if (trial.state.years.misfits * STAMPS_PER_MISFIT <= trial.state.years.stamps) {
            parser->state.years.first_year = trial.state.years.stamps ? year : 0;
            return;
        }
    }
}

void line_parser_preview(struct line_parser *parser, struct span lines, int64_t now)
{
    struct line_state *state = &parser->state;

    if (state->format == &undetected)
        detect_format(parser, lines, DETECTION_LINES, now);
    if (state->format == &undetected)
        detect_format(parser, lines, SIZE_MAX, now);
    if (state->years.line_time)
        return;
    if (!state->years.first_year && state->format->read == format_syslog)
        choose_first_year(parser, lines, now);

    /* Lines before the first stamp stay before it. */
    struct trial trial = { .state = *state };
    run_trial(parser, &trial, lines, DETECTION_LINES, now);
    state->years.line_time = trial.first_time;
}

int line_parser_check(struct line_parser *parser, struct span lines, int64_t now, struct cms_error *err)
{
    struct trial trial = { .state = parser->state };

    if (trial.state.format->read != format_sacct)
        return 0;
    run_trial(parser, &trial, lines, DETECTION_LINES, now);
    if (sacct_columns_lack_times(&trial.state.columns)) /* the jobs would be dated by their import */
        return cms_error_set(
            err, EINVAL, "no column tells when the jobs ran: add Submit, Start and End to sacct's --format");
    if (!trial.rows || trial.misfits < trial.rows)
        return 0;
    if (!trial.state.columns.count)
        return cms_error_set(err, EINVAL,
                             "there is no header with JobID between bars: use sacct -P, or give the columns");
    return cms_error_set(err, EINVAL,
                         "no row fits: each needs %zu cells with bars between them, a job id, and times like "
                         "2026-12-24T10:00:00 (unset SLURM_TIME_FORMAT)",
                         trial.state.columns.count);
}

static void notice_pause(struct line_parser *parser, int64_t received)
{
    struct year_tracker *years = &parser->state.years;

    if (parser->state.stamp_received && received - parser->state.stamp_received > PAUSE && !years->given)
        *years = (struct year_tracker){ 0 };
}

enum line_result line_parser_parse(struct line_parser *parser, struct span line, struct record *record,
                                   struct record_scratch *scratch)
{
    if (!trim_to_content(&line))
        return LINE_SKIPPED;
    notice_pause(parser, record->received);
    if (parser->state.format == &undetected)
        detect_format(parser, line, 1, record->received);

    int64_t time_before = parser->state.years.line_time;
    enum format_fit fit = read_line(parser, &parser->state, line, record, scratch);
    if (parser->state.years.line_time != time_before)
        parser->state.stamp_received = record->received;
    return fit == FIT_NONE ? LINE_UNPARSED : fit == FIT_HEADER ? LINE_SKIPPED : LINE_RECORD;
}

void line_parser_bookmark(struct line_parser *parser)
{
    parser->bookmarked = parser->state;
}

void line_parser_rewind(struct line_parser *parser)
{
    parser->state = parser->bookmarked;
}

void line_parser_save(const struct line_parser *parser, struct buffer *state)
{
    const struct year_tracker *years = &parser->state.years;

    buffer_printf(state, "%s_%d_%" PRId64 "_%" PRId64 "_%" PRId64,
                  parser->state.format == &undetected ? "none" : parser->state.format->name,
                  years->first_year, years->previous, years->before_new_year, years->line_time);
    if (parser->state.columns.ending != SACCT_ENDING_UNKNOWN)
        buffer_add_char(state, '_');
    line_parser_save_header(parser, state);
}

void line_parser_save_header(const struct line_parser *parser, struct buffer *header)
{
    sacct_columns_save(&parser->state.columns, header);
}

bool line_parser_restore_header(struct line_parser *parser, struct span header)
{
    return !header.len || sacct_columns_restore(&parser->state.columns, header);
}

static bool next_number(char **rest, int64_t max, int64_t *number)
{
    const char *word = strsep(rest, "_");

    return word && units_parse_number(word, -max, max, number, NULL) == 0;
}

static bool read_state(char *rest, struct line_state *state)
{
    const char *name = strsep(&rest, "_");
    struct year_tracker *years = &state->years;
    int64_t first_year;

    if (state->format == &undetected && strcmp(name, "none") != 0)
        state->format = find_format(name);
    if (!state->format || !next_number(&rest, 9999, &first_year))
        return false;
    years->first_year = years->given ? years->first_year : (int)first_year;
    return next_number(&rest, STATE_TIME_MAX, &years->previous) &&
           next_number(&rest, STATE_TIME_MAX, &years->before_new_year) &&
           next_number(&rest, STATE_TIME_MAX, &years->line_time) &&
           (!rest || sacct_columns_restore(&state->columns, span_of(rest)));
}

int line_parser_restore(struct line_parser *parser, const char *state, struct cms_error *err)
{
    struct line_state restored = parser->state;
    char *copy = memory_copy_text(state);
    bool valid = read_state(copy, &restored);

    free(copy);
    if (!valid)
        return cms_error_set(err, EINVAL,
                             "bad state '%.60s': pass on the one that came with the previous part", state);
    parser->state = restored;
    return 0;
}
