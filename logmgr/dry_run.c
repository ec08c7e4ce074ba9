#include "logmgr/dry_run.h"

#include "common/clock.h"
#include "common/config_sections.h"
#include "common/line_reader.h"
#include "common/record_json.h"
#include "common/take.h"
#include "logmgr/parse/lines.h"
#include "logmgr/recognise/recognise.h"
#include "logmgr/settings.h"
#include "server/memory.h"
#include "server/report.h"

#include <errno.h>
#include <fcntl.h>
#include <getopt.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#define HELP                                                                                                 \
    "Usage: " DRY_RUN_USAGE "Print the records that cms import would make of a file, as JSON lines.\n"       \
    "It takes that command's options and --config, and needs no running daemon.\n\n"                         \
    "Example:\n  dmesg | cms-logmgrd --parse -\n"

enum {
    EXIT_TROUBLE = 2
};

struct dry_run {
    const char *config, *year, *zone_name, *host;
    struct line_settings settings;
    struct config_file *file;
    struct zone *zone;
    struct line_parser *parser;
    struct recognition recognition;
    struct record_scratch scratch;
    uint64_t unparsed;
};

/* Returns an exit status, or -1 to go on. */
static int read_options(struct dry_run *run, int argc, char **argv)
{
    static const struct option options[] = {
        { "config", required_argument, NULL, 'c' },
        { "format", required_argument, NULL, 'f' },
        { "columns", required_argument, NULL, 'l' },
        { "year", required_argument, NULL, 'y' },
        { "tz", required_argument, NULL, 'z' },
        { "host", required_argument, NULL, 'w' },
        { "parse", no_argument, NULL, 'p' },
        { "help", no_argument, NULL, 'h' },
        { 0 },
    };
    const char **values[] = { &run->config, &run->settings.format, &run->settings.columns,
                              &run->year,   &run->zone_name,       &run->host };

    for (int letter; (letter = getopt_long(argc, argv, "c:w:h", options, NULL)) != -1;) {
        if (letter == 'h')
            return fputs(HELP, stdout) < 0 ? EXIT_TROUBLE : 0;
        if (letter == '?')
            return EXIT_TROUBLE;
        for (size_t i = 0; i < ARRAY_SIZE(values); i++)
            if (options[i].val == letter)
                *values[i] = optarg;
    }
    if (optind + 1 == argc)
        return -1;
    report("--parse takes one LOGFILE, or - for standard input");
    return EXIT_TROUBLE;
}

/* With no configuration at all, the built-in ones serve. */
static int load_recognisers(struct dry_run *run, struct cms_error *err)
{
    char *path = config_find(run->config, NULL);
    struct config_sections sections = { 0 };
    bool is_read = !path || ((run->file = config_file_load(path, err)) &&
                             config_sections_read(run->file, &sections, err) == 0);

    free(path);
    run->recognition.set = is_read ? manager_settings_only_recognisers(sections.logmgr, err) : NULL;
    return run->recognition.set ? 0 : -1;
}

static int prepare(struct dry_run *run, struct cms_error *err)
{
    run->settings.keep_origin = true;
    if ((run->settings.year = line_settings_parse_year(run->year, err)) < 0 ||
        !(run->settings.zone = run->zone = zone_open(run->zone_name, err)) ||
        !(run->parser = line_parser_create(&run->settings, err)))
        return -1;
    return load_recognisers(run, err);
}

static int print_part(struct dry_run *run, struct span part, struct cms_error *err)
{
    char own_host[RECORD_NAME_MAX + 1] = "";
    struct record defaults = RECORD_INIT;
    struct buffer out = { 0 };

    gethostname(own_host, RECORD_NAME_MAX);
    defaults.received = clock_now();
    defaults.host = span_of(run->host && *run->host ? run->host : own_host);
    defaults.trusted = true;
    line_parser_preview(run->parser, part, defaults.received);
    for (struct span line; take_line(&part, &line);) {
        struct record record = defaults;
        enum line_result result = line_parser_parse(run->parser, line, &record, &run->scratch);
        if (result == LINE_SKIPPED)
            continue;
        run->unparsed += result == LINE_UNPARSED;
        record_settle(&record, &run->scratch);
        if (recognise(&run->recognition, &record, &run->scratch, run->zone))
            record_settle(&record, &run->scratch);
        record_add_json_line(&out, &record);
    }
    memory_require_buffer(&out);
    bool is_written = fputs(buffer_text(&out), stdout) >= 0 && fflush(stdout) == 0;
    buffer_release(&out);
    return is_written ? 0 : cms_error_set(err, errno, "cannot write its records: %m");
}

static int print_lines(struct dry_run *run, struct line_reader *reader, struct cms_error *err)
{
    struct buffer part = { 0 };
    struct span line;
    int more;

    do {
        if ((more = line_reader_next(reader, &line, err)) > 0) {
            buffer_add_span(&part, line);
            buffer_add_char(&part, '\n');
            memory_require_buffer(&part);
        }
        if (more > 0 && buffer_len(&part) < IMPORT_PART_SIZE)
            continue;
        if (print_part(run, buffer_span(&part), err) < 0)
            more = -1;
        buffer_clear(&part);
    } while (more > 0);
    buffer_release(&part);
    return more;
}

static int print_file(struct dry_run *run, const char *path, struct cms_error *err)
{
    bool is_standard_input = strcmp(path, "-") == 0;
    const char *name = is_standard_input ? "standard input" : path;
    int fd = is_standard_input ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);

    if (fd < 0)
        return cms_error_set(err, errno, "%s: %m", name);
    struct line_reader reader = { .source = memory_require(source_create(fd, true, err)),
                                  .max_len = IMPORT_LINE_MAX,
                                  .allows_cr = true };
    int status = print_lines(run, &reader, err);
    line_reader_release(&reader);
    close(fd);
    if (run->unparsed)
        report("%s: %" PRIu64 " of its lines did not fit the format %s, and are taken whole", name,
               run->unparsed, line_parser_format(run->parser));
    return status < 0 ? cms_error_set(err, EIO, "%s: %s", name, err->text) : 0;
}

int dry_run_main(int argc, char **argv)
{
    struct dry_run run = { 0 };
    struct cms_error err;
    int status = read_options(&run, argc, argv);

    if (status >= 0)
        return status;
    status = prepare(&run, &err) < 0 || print_file(&run, argv[optind], &err) < 0 ? EXIT_TROUBLE : 0;
    if (status)
        report("%s", err.text);
    record_scratch_release(&run.scratch);
    recognition_release(&run.recognition);
    line_parser_destroy(run.parser);
    zone_close(run.zone);
    config_file_destroy(run.file);
    return status;
}
