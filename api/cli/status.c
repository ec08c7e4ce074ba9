/* status.c - cms status: a short page for each daemon. */
#include "cli/command.h"
#include "cli/session.h"
#include "common/clock.h"
#include "common/units.h"

#include <jansson.h>

enum {
    LONG_LAG_SECONDS = 10,
    YEAR_SECONDS = 365 * 86400
};

static const char help[] =
    "Usage: cms status [OPTION]...\n"
    "Show each daemon's health, rates, lag, drops and sizes.\n"
    "The exit status is 2 if a daemon or the database cannot be reached, or access is denied.\n\n"
    "      --json         an object for each daemon\n"
    "      --timeout AGE  give up on a daemon that is silent for this long\n\n"
    "Example:\n"
    "  cms status --json | jq -r '.problems[]'\n";

enum unit {
    UNIT_COUNT,
    UNIT_RATE,
    UNIT_SIZE,
    UNIT_SECONDS
};

/* A figure that the daemon does not give is left out, and so is a line without figures. */
static const struct section {
    const char *title;
    struct figure {
        const char *label, *key;
        enum unit unit;
    } figures[6];
} sections[] = {
    { "intake",
      {
          { "received", "intake.received", UNIT_COUNT },
          { "rate", "intake.rate", UNIT_RATE },
          { "dropped", "intake.dropped", UNIT_COUNT },
          { "rejected", "intake.rejected", UNIT_COUNT },
      } },
    { "mended",
      {
          { "unparsed", "intake.unparsed", UNIT_COUNT },
          { "truncated", "intake.truncated", UNIT_COUNT },
          { "bad stamp", "intake.bad_stamp", UNIT_COUNT },
          { "bad text", "intake.bad_text", UNIT_COUNT },
      } },
    { "journal",
      {
          { "size", "journal.bytes", UNIT_SIZE },
          { "not yet stored", "journal.unstored_bytes", UNIT_SIZE },
          { "limit", "journal.max_bytes", UNIT_SIZE },
      } },
    { "database",
      {
          { "size", "store.bytes", UNIT_SIZE },
          { "days", "store.days", UNIT_COUNT },
          { "stored", "store.stored", UNIT_COUNT },
          { "folded", "store.folded", UNIT_COUNT },
      } },
    { "lag",
      {
          { "records", "store.lag_records", UNIT_COUNT },
          { "time", "store.lag_seconds", UNIT_SECONDS },
      } },
    { "relay",
      {
          { "forwarded", "relay.forwarded", UNIT_COUNT },
          { "compressed", "relay.bytes", UNIT_SIZE },
      } },
    { "lag",
      {
          { "records", "relay.lag_records", UNIT_COUNT },
          { "time", "relay.lag_seconds", UNIT_SECONDS },
      } },
    { "state",
      {
          { "nodes", "nodes", UNIT_COUNT },
          { "change", "change", UNIT_COUNT },
      } },
    { "events",
      {
          { "applied", "events.applied", UNIT_COUNT },
          { "bad", "events.bad", UNIT_COUNT },
          { "gaps", "events.gaps", UNIT_COUNT },
      } },
    { "slurm",
      {
          { "polls", "slurm.polls", UNIT_COUNT },
          { "differences", "slurm.events", UNIT_COUNT },
          { "drained", "slurm_drain.drained", UNIT_COUNT },
          { "undrained", "slurm_drain.resumed", UNIT_COUNT },
      } },
    { "triggers",
      {
          { "rules", "triggers.rules", UNIT_COUNT },
          { "fired", "triggers.fired", UNIT_COUNT },
          { "running", "triggers.running", UNIT_COUNT },
          { "waiting", "triggers.waiting", UNIT_COUNT },
          { "lag", "triggers.lag_seconds", UNIT_SECONDS },
      } },
    { "api",
      {
          { "connections", "http.connections", UNIT_COUNT },
          { "refused", "http.refused", UNIT_COUNT },
      } },
    { "readers",
      {
          { "searches", "query.searches", UNIT_COUNT },
          { "tails", "query.tails", UNIT_COUNT },
          { "cache", "query.cache_bytes", UNIT_SIZE },
      } },
};

struct status {
    bool json, unreachable, denied;
    size_t shown;
};

static bool is_false(struct cms_row *row, const char *key)
{
    return span_is(span_of(cms_row_text(row, key)), "false");
}

static bool is_true(struct cms_row *row, const char *key)
{
    return span_is(span_of(cms_row_text(row, key)), "true");
}

static bool lacks_database(struct cms_row *row)
{
    return is_false(row, "store.connected") || is_true(row, "stale");
}

static void add_figure(struct buffer *out, enum unit unit, double value)
{
    if (unit == UNIT_SIZE)
        units_add_size(out, (uint64_t)value);
    else if (unit == UNIT_SECONDS)
        units_add_duration(out, (int64_t)(value * USEC_PER_SEC));
    else if (unit == UNIT_RATE && value < 100)
        buffer_printf(out, "%.1f", value);
    else
        units_add_count(out, (uint64_t)value);
    if (unit == UNIT_RATE)
        buffer_add_text(out, "/s");
}

static void start_line(struct output *output, const char *title)
{
    buffer_printf(&output->text, "  %-9s ", title);
}

static void show_section(struct output *output, struct cms_row *row, const struct section *section)
{
    size_t shown = 0;

    for (const struct figure *figure = section->figures; figure->key; figure++) {
        const char *value = cms_row_text(row, figure->key);
        if (!value)
            continue;
        if (shown++ == 0)
            start_line(output, section->title);
        buffer_printf(&output->text, "%s%s ", shown > 1 ? ", " : "", figure->label);
        add_figure(&output->text, figure->unit, strtod(value, NULL));
    }
    if (shown)
        output_end_line(output);
}

/* How long the journal can take records in place of the database, or of a relay's parent. */
static void show_outlook(struct output *output, struct cms_row *row)
{
    int64_t seconds = (int64_t)cms_row_number(row, "journal.lasts_seconds");
    bool is_relay = cms_row_text(row, "relay.forwarded");
    bool is_filling = lacks_database(row) || cms_row_number(row, "store.lag_seconds") > LONG_LAG_SECONDS ||
                      cms_row_number(row, "relay.lag_seconds") > LONG_LAG_SECONDS;

    if (!cms_row_text(row, "journal.lasts_seconds") || seconds == 0)
        return;
    start_line(output, "outlook");
    if (is_filling)
        buffer_add_text(&output->text, "at the recent rate the journal will be full in ");
    else
        buffer_printf(&output->text, "without %s the journal would last ",
                      is_relay ? "a parent" : "the database");
    if (seconds > YEAR_SECONDS) {
        buffer_add_text(&output->text, "over a year");
    } else {
        buffer_add_text(&output->text, "about ");
        units_add_duration(&output->text, seconds * USEC_PER_SEC);
    }
    output_end_line(output);
}

static void show_problem(struct output *output, const json_t *problem)
{
    start_line(output, "problem");
    output_add(output, COLOUR_RED, span_of(json_string_value(problem)));
}

static void add_count(struct output *output, const char *label, const json_t *object, const char *key)
{
    buffer_printf(&output->text, ", %s ", label);
    units_add_count(&output->text, (uint64_t)json_integer_value(json_object_get(object, key)));
}

static void show_input(struct output *output, const json_t *input)
{
    static const char *const unless_zero[] = { "connections", "dropped", "refused" };

    start_line(output, "input");
    output_add(output, COLOUR_NONE, span_of(json_string_value(json_object_get(input, "type"))));
    buffer_add_char(&output->text, ' ');
    output_add(output, COLOUR_NONE, span_of(json_string_value(json_object_get(input, "address"))));
    add_count(output, "received", input, "received");
    for (size_t i = 0; i < ARRAY_SIZE(unless_zero); i++)
        if (json_integer_value(json_object_get(input, unless_zero[i])))
            add_count(output, unless_zero[i], input, unless_zero[i]);
}

static void show_parent(struct output *output, const json_t *parent)
{
    start_line(output, "parent");
    output_add(output, COLOUR_NONE, span_of(json_string_value(json_object_get(parent, "address"))));
    buffer_add_text(&output->text, ", ");
    output_add(output, COLOUR_NONE, span_of(json_string_value(json_object_get(parent, "state"))));
    if (json_integer_value(json_object_get(parent, "in_doubt")))
        add_count(output, "records in doubt", parent, "in_doubt");
}

static void show_child(struct output *output, const json_t *relay)
{
    start_line(output, "child");
    output_add(output, COLOUR_NONE, span_of(json_string_value(json_object_get(relay, "name"))));
    add_count(output, "received", relay, "received");
    add_count(output, "lag", relay, "lag_records");
    buffer_add_text(&output->text, ", last heard ");
    add_figure(&output->text, UNIT_SECONDS, json_number_value(json_object_get(relay, "silent_seconds")));
    buffer_add_text(&output->text, " ago");
}

static void show_lease(struct output *output, const json_t *name)
{
    start_line(output, "lease");
    output_add(output, COLOUR_NONE, span_of(json_string_value(name)));
}

static void show_list(struct output *output, const char *text, void (*show)(struct output *, const json_t *))
{
    json_t *list = text ? json_loads(text, 0, NULL) : NULL;

    for (size_t i = 0; i < json_array_size(list); i++) {
        show(output, json_array_get(list, i));
        output_end_line(output);
    }
    json_decref(list);
}

static void show_health(struct output *output, struct cms_row *row)
{
    if (is_false(row, "reachable"))
        output_add(output, COLOUR_RED, span_of("UNREACHABLE"));
    else if (is_true(row, "denied"))
        output_add(output, COLOUR_RED, span_of("ACCESS DENIED"));
    else if (lacks_database(row))
        output_add(output, COLOUR_RED, span_of("DATABASE AWAY"));
    else if (is_false(row, "ok"))
        output_add(output, COLOUR_YELLOW, span_of("HAS PROBLEMS"));
    else
        output_add(output, COLOUR_GREEN, span_of(is_true(row, "standby") ? "ok, standing by" : "ok"));
}

static void show_heading(struct output *output, struct cms_row *row)
{
    int64_t started = cms_row_time(row, "started"), age = clock_now() - started;

    output_add(output, COLOUR_BOLD, span_of(cms_row_text(row, "daemon")));
    buffer_add_text(&output->text, " at ");
    output_add(output, COLOUR_NONE, span_of(cms_row_text(row, "address")));
    buffer_add_text(&output->text, ": ");
    show_health(output, row);
    output_end_line(output);
    show_list(output, cms_row_text(row, "problems"), show_problem);
    if (started) {
        start_line(output, "process");
        buffer_add_text(&output->text, "version ");
        output_add(output, COLOUR_NONE, span_of(cms_row_text(row, "version")));
        buffer_printf(&output->text, ", pid %d, up ", (int)cms_row_number(row, "pid"));
        units_add_duration(&output->text, age > 0 ? age - age % USEC_PER_SEC : 0);
        output_end_line(output);
    }
}

static void show_daemon(struct cms_row *row, struct output *output, void *context)
{
    struct status *status = context;

    status->unreachable |= is_false(row, "reachable") || lacks_database(row);
    status->denied |= is_true(row, "denied");
    if (status->json) {
        session_show_json(row, output, NULL);
        return;
    }
    if (status->shown++)
        output_end_line(output);
    show_heading(output, row);
    show_outlook(output, row);
    for (size_t i = 0; i < ARRAY_SIZE(sections); i++)
        show_section(output, row, &sections[i]);
    show_list(output, cms_row_text(row, "relay.parents"), show_parent);
    show_list(output, cms_row_text(row, "relays"), show_child);
    show_list(output, cms_row_text(row, "inputs"), show_input);
    show_list(output, cms_row_text(row, "leases"), show_lease);
}

int command_status(int argc, char **argv)
{
    struct status status = { .json = session_read_options(argc, argv, help) };
    const struct row_handler handler = { .row = show_daemon, .context = &status };
    struct output output;
    struct cms_error err;
    struct cms *cms = session_open();

    if (!cms)
        return EXIT_TROUBLE;
    output_open(&output, status.json ? OUTPUT_DATA : OUTPUT_TEXT);
    int result = session_show(cms_status(cms, &err), &err, &output, &handler);
    cms_close(cms);
    if (status.unreachable)
        return command_fail("a daemon or the database cannot be reached");
    return status.denied ? command_fail("permission denied: the status needs the role reader") : result;
}
