#include "triggers/replay/log_source.h"

#include "common/find_program.h"
#include "common/record_scan.h"
#include "common/take.h"
#include "common/timestamp.h"
#include "server/memory.h"
#include "server/report.h"
#include "triggers/replay/narrow.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

struct decoder {
    struct record_taker taker;
    struct record_scanner scanner;
};

static int decode(struct decoder *decoder, struct span line, struct cms_error *err)
{
    struct record record;

    if (!take_char(&line, '{') || !record_scan(&record, line, &decoder->scanner))
        return cms_error_set(err, EPROTO, "the manager's program gave a record that is not understood");
    decoder->taker.take(&record, decoder->taker.context);
    return 0;
}

static void add_time(struct cms_query *query, const char *key, int64_t time)
{
    struct buffer text = { 0 };

    timestamp_add(&text, time);
    if (cms_query_add(query, key, buffer_text(&text), NULL) < 0)
        memory_require(NULL);
    buffer_release(&text);
}

int log_source_read_stored(struct cms *cms, const struct rules *rules, int64_t since, int64_t until,
                           struct record_taker taker, struct cms_error *err)
{
    struct cms_query *query = memory_require(cms_query_create(err));
    struct decoder decoder = { .taker = taker };
    int event = CMS_FAILED;

    if (since != INT64_MIN)
        add_time(query, "since", since);
    add_time(query, "until", until);
    narrow_query(query, rules);
    struct cms_stream *stream = cms_search(cms, query, err);
    while (stream && (event = cms_stream_next(stream, -1, err)) > CMS_END) {
        struct span line;
        if (event != CMS_ROW) {
            report("warning: %s", err->text);
            continue;
        }
        line.data = cms_row_json(cms_stream_row(stream), &line.len);
        if ((event = decode(&decoder, line, err)) < 0)
            break;
    }
    cms_stream_close(stream);
    cms_query_destroy(query);
    record_scanner_release(&decoder.scanner);
    return event;
}

/* The manager's own program parses, so that a file gives the very records that an import would. */
static pid_t start_parser(const struct trial_options *options, int output, struct cms_error *err)
{
    const char *passed[][2] = { { "--config", options->config },   { "--format", options->format },
                                { "--columns", options->columns }, { "--year", options->year },
                                { "--tz", options->zone },         { "--host", options->host },
                                { "--", options->input } };
    char program[PATH_MAX];
    const char *argv[2 * ARRAY_SIZE(passed) + 3] = { program, "--parse" }, **next = argv + 2;
    posix_spawn_file_actions_t actions;
    pid_t child;

    if (process_find_program("cms-logmgrd", program, err) < 0)
        return -1;
    for (size_t i = 0; i < ARRAY_SIZE(passed); i++) {
        if (passed[i][1]) {
            *next++ = passed[i][0];
            *next++ = passed[i][1];
        }
    }
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    int failure = posix_spawn(&child, program, &actions, NULL, (char *const *)argv, environ);
    posix_spawn_file_actions_destroy(&actions);
    return failure ? cms_error_set(err, failure, "cannot run %s: %s", program, strerror(failure)) : child;
}

static int decode_lines(FILE *lines, struct record_taker taker, struct cms_error *err)
{
    struct decoder decoder = { .taker = taker };
    char *line = NULL;
    size_t capacity = 0;
    int status = 0;

    for (ssize_t len; status == 0 && (len = getline(&line, &capacity, lines)) > 0;)
        status = decode(&decoder, span_make(line, (size_t)len - (line[len - 1] == '\n')), err);
    free(line);
    record_scanner_release(&decoder.scanner);
    return status;
}

int log_source_read_file(const struct trial_options *options, struct record_taker taker,
                         struct cms_error *err)
{
    int ends[2], exit_status;

    if (pipe2(ends, O_CLOEXEC) < 0)
        return cms_error_set(err, errno, "cannot make a pipe: %m");
    pid_t child = start_parser(options, ends[1], err);
    close(ends[1]);

    FILE *lines = memory_require(fdopen(ends[0], "r"));
    int status = child < 0 ? -1 : decode_lines(lines, taker, err);
    fclose(lines);
    if (child > 0 && (waitpid(child, &exit_status, 0) < 0 || exit_status != 0) && status == 0)
        return cms_error_set(err, EIO, "the input could not be read, so no rule was tried");
    return status;
}
