/* answers.c - what daemons answer a client, and what tools and the kernel tell the agent. */
#include "tests/fuzz/fuzz.h"

#include "common/text.h"
#include "lib/response.h"
#include "lib/row.h"
#include "server/memory.h"
#include "server/subprocess.h"
#include "stated/agent/kmsg_entry.h"
#include "stated/agent/monitors/monitors.h"

#include <sys/param.h>
#include <sys/stat.h>

static void read_row(struct span line)
{
    char *copy = fuzz_copy(line);
    struct cms_row row = { .json = span_make(copy, line.len) };
    const char *value;
    size_t len;

    cms_row_text(&row, "host");
    cms_row_number(&row, "count");
    cms_row_time(&row, "time");
    cms_row_message(&row, &len);
    for (size_t i = 0; cms_row_field(&row, i, &value); i++)
        CHECK(value && i < line.len);
    for (size_t i = 0; cms_row_item_text(&row, "aliases", i); i++)
        CHECK(i < line.len);
    struct cms_row *item;
    for (size_t i = 0; (item = cms_row_item(&row, "opinions", i)); i++)
        cms_row_text(item, "state");
    row_release(&row);
    free(copy);
}

/* Returns whether the answer was whole. */
static bool list_lines(struct span stream, size_t read_size, struct buffer *out)
{
    struct response response = { 0 };
    enum response_step step;
    struct cms_error err;
    struct span line;

    while ((step = response_next(&response, &line, &err)) > RESPONSE_END) {
        if (step == RESPONSE_LINE) {
            CHECK(line.len > 0);
            buffer_add_span(out, line);
            buffer_add_char(out, '\n');
            continue;
        }
        CHECK(!response.closed);
        response.closed = !stream.len;
        buffer_add_span(&response.input, take_bytes(&stream, MIN(read_size, stream.len)));
    }
    response_release(&response);
    return step == RESPONSE_END;
}

/* The lines do not depend on how the answer is cut into reads. */
void fuzz_http_answer(struct span input)
{
    struct buffer at_once = { 0 }, in_pieces = { 0 };
    bool is_whole = list_lines(input, input.len, &at_once);

    CHECK(list_lines(input, 1 + input.len % 7, &in_pieces) == is_whole);
    CHECK(!is_whole || span_equal(buffer_span(&at_once), buffer_span(&in_pieces)));
    for (struct span line, rest = buffer_span(&at_once); take_line(&rest, &line);)
        read_row(line);
    buffer_release(&at_once);
    buffer_release(&in_pieces);
}

static struct span tool_output;

/* The linker sends every call of subprocess_run() here. */
int run_no_tool(const struct subprocess *subprocess, struct subprocess_result *result,
                struct cms_error *err) __asm__("__wrap_subprocess_run");

int run_no_tool(const struct subprocess *subprocess, struct subprocess_result *result, struct cms_error *err)
{
    (void)subprocess, (void)err;
    subprocess_result_release(result);
    *result = (struct subprocess_result){ 0 };
    buffer_add_span(&result->output, tool_output);
    return 0;
}

static const struct {
    const char *name, *settings, *file;
} monitor_kinds[] = {
    { "plugin", "plugins = ( { name = \"p\"; command = \"p\"; } );", NULL },
    { "smart", "smart = { devices = \"sda\"; };", NULL },
    { "smart-scan", "smart = { };", NULL },
    { "ipmi", "ipmi = { };", NULL },
    { "sel", "sel = { };", NULL },
    { "lustre", "lustre = { };", NULL },
    { "perfquery", "perfquery = { };", NULL },
    { "services", "services = { units = [ \"a\", \"b\" ]; };", NULL },
    { "raid", "raid = { };", "proc/mdstat" },
    { "memory", "memory = { };", "proc/meminfo" },
    { "load", "load = { };", "proc/loadavg" },
    { "pressure", "pressure = { };", "proc/pressure/io" },
};

static void run_monitor(const char *settings)
{
    struct buffer text = { 0 };

    buffer_printf(&text, "enabled = false; proc = \"proc\"; sys = \"sys\"; %s\n", settings);
    fuzz_write("monitors.conf", buffer_span(&text));
    struct config_file *file = memory_require(config_file_load("monitors.conf", NULL));
    struct monitors *monitors = memory_require(monitors_create(config_file_root(file), NULL));
    buffer_clear(&text);
    monitors_run_once(monitors, true, &text);
    CHECK(buffer_len(&text) > 0);
    fuzz_check_json_lines(buffer_span(&text));
    monitors_destroy(monitors);
    config_file_destroy(file);
    buffer_release(&text);
}

static void read_kmsg(struct span rest)
{
    struct record_scratch scratch = { 0 };

    for (struct span entry; kmsg_take_entry(&rest, &entry);) {
        struct record record = RECORD_INIT;
        if (kmsg_parse_entry(entry, FUZZ_NOW, &record, &scratch) < 0)
            continue;
        record.received = FUZZ_NOW;
        record_settle(&record, &scratch);
        fuzz_check_record(&record);
    }
    record_scratch_release(&scratch);
}

/* The first line names the monitor, and the rest is its tool's output or its file. */
void fuzz_monitors(struct span input)
{
    struct span name = span_of(NULL);

    take_line(&input, &name);
    tool_output = input;
    mkdir("proc", 0700);
    mkdir("proc/pressure", 0700);
    if (span_is(name, "kmsg"))
        read_kmsg(input);
    for (size_t i = 0; i < ARRAY_SIZE(monitor_kinds); i++) {
        if (!span_is(name, monitor_kinds[i].name))
            continue;
        if (monitor_kinds[i].file)
            fuzz_write(monitor_kinds[i].file, input);
        run_monitor(monitor_kinds[i].settings);
    }
}
