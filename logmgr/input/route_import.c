/* route_import.c - POST /v1/import: one part of a file, as history. The client carries the parser's state
 * from part to part, so the manager remembers nothing of a file and may restart in the middle of one. */
#include "common/clock.h"
#include "common/cursor.h"
#include "common/take.h"
#include "logmgr/input/http_batch.h"
#include "logmgr/input/routes.h"
#include "logmgr/parse/lines.h"
#include "logmgr/recognise/finding.h"
#include "server/memory.h"

struct import {
    struct http_batch batch;
    struct zone *zone;
    struct line_parser *parser;
    size_t accepted, unparsed, events;
};

static bool is_first_part(const struct http_request *request)
{
    return !span_of(http_param(request, "state")).len;
}

static int open_parser(struct import *import, const struct http_request *request, struct cms_error *err)
{
    const char *state = http_param(request, "state");
    int year = line_settings_parse_year(http_param(request, "year"), err);

    if (year < 0 || !(import->zone = zone_open(http_param(request, "tz"), err)))
        return -1;

    struct line_settings settings = { .format = http_param(request, "format"),
                                      .columns = http_param(request, "columns"),
                                      .zone = import->zone,
                                      .year = year,
                                      .keep_origin = http_caller(request)->role == ROLE_ADMIN };
    if (!(import->parser = line_parser_create(&settings, err)))
        return -1;
    bool is_first = is_first_part(request);
    if (!is_first && line_parser_restore(import->parser, state, err) < 0)
        return -1;
    line_parser_preview(import->parser, http_body(request), clock_now());
    return is_first ? line_parser_check(import->parser, http_body(request), clock_now(), err) : 0;
}

static struct record default_record(const struct http_request *request)
{
    const struct caller *caller = http_caller(request);
    const char *host = http_param(request, "host");
    struct record record = RECORD_INIT;

    record.received = clock_now();
    record.host = span_of(host && *host ? host : caller->host);
    record.origin = span_of(caller->origin);
    record.trusted = record.imported = true;
    return record;
}

static void add_lines(struct import *import, const struct http_request *request)
{
    const struct record defaults = default_record(request);
    struct span body = http_body(request), line;

    import->batch.intake.zone = import->zone;
    while (take_line(&body, &line)) {
        struct record record = defaults;
        enum line_result result =
            line_parser_parse(import->parser, line, &record, &import->batch.intake.scratch);
        if (result == LINE_SKIPPED)
            continue;
        http_batch_add(&import->batch, &record);
        import->accepted++;
        import->unparsed += result == LINE_UNPARSED;
        import->events += finding_is_for_state(record.type);
    }
}

static void answer(const struct import *import, const struct journal *journal, struct http_request *request)
{
    struct buffer state = { 0 }, cursor = { 0 };

    cursor_add(&cursor, journal_id(journal), import->batch.end);
    line_parser_save(import->parser, &state);
    http_reply(request, 200,
               memory_require(json_pack("{sIsIsIssssss}", "accepted", (json_int_t)import->accepted,
                                        "unparsed", (json_int_t)import->unparsed, "events",
                                        (json_int_t)import->events, "cursor", buffer_text(&cursor), "format",
                                        line_parser_format(import->parser), "state", buffer_text(&state))));
    buffer_release(&state);
    buffer_release(&cursor);
}

static void import_part(struct import *import, struct journal *journal, struct http_request *request)
{
    add_lines(import, request);
    if (http_batch_commit(&import->batch, journal) < 0)
        return;
    if (!import->batch.repeat && is_first_part(request))
        http_note_storage_change(request);
    if (!import->batch.repeat)
        intake_count(INTAKE_UNPARSED, import->unparsed);
    answer(import, journal, request);
}

void route_import(struct journal *journal, struct http_request *request)
{
    static const char *const params[] = { "format", "columns", "year", "tz", "host", "state", NULL };
    struct import import = { 0 };
    struct cms_error err;

    if (http_batch_begin(&import.batch, request, params) < 0)
        return;
    if (open_parser(&import, request, &err) == 0)
        import_part(&import, journal, request);
    else
        http_fail(request, 400, "%s", err.text);
    line_parser_destroy(import.parser);
    zone_close(import.zone);
    http_batch_release(&import.batch);
}
