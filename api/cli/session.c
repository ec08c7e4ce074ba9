#include "cli/session.h"

#include "common/clock.h"
#include "common/warnings.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

enum {
    OPTION_JSON = OPTION_FIRST,
    OPTION_TIMEOUT
};

const struct option session_options[] = {
    { "json", no_argument, NULL, OPTION_JSON },
    { "timeout", required_argument, NULL, OPTION_TIMEOUT },
    { 0 },
};

static int timeout_ms;
static bool may_lack_rows; /* the database or a manager was away */
static volatile sig_atomic_t stop_signal;
static struct cms_stream *_Atomic watched;

void session_take_timeout(void)
{
    int64_t timeout = command_duration("--timeout") / USEC_PER_MSEC;

    if (timeout < 1)
        exit(command_misuse("--timeout must be at least 1ms"));
    timeout_ms = timeout < INT_MAX ? (int)timeout : INT_MAX;
}

bool session_take_option(int code, bool *json)
{
    *json |= code == OPTION_JSON;
    if (code == OPTION_TIMEOUT)
        session_take_timeout();
    return code == OPTION_JSON || code == OPTION_TIMEOUT;
}

bool session_read_options(int argc, char **argv, const char *help)
{
    const struct command_syntax syntax = { .help = help, .options = session_options };
    bool json = false;

    for (int code; (code = command_next_option(argc, argv, &syntax)) != -1;)
        session_take_option(code, &json);
    if (optind < argc)
        exit(command_misuse("unexpected '%s'", argv[optind]));
    return json;
}

struct cms *session_open(void)
{
    struct cms_error err;
    struct cms *cms = cms_open(command_config(), &err);

    if (!cms)
        command_warn("%s", err.text);
    else if (timeout_ms)
        cms_set_timeout(cms, timeout_ms);
    return cms;
}

static void on_stop(int number)
{
    struct cms_stream *stream = watched;

    if (!stop_signal)
        stop_signal = number;
    if (stream)
        cms_stream_cancel(stream);
    alarm(1); /* for a write that began to block just after this signal */
}

void session_catch_stops(struct cms_stream *stream)
{
    const struct sigaction action = { .sa_handler = on_stop };
    struct sigaction hangup;

    watched = stream;
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    sigaction(SIGALRM, &action, NULL);
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN) /* as under nohup */
        sigaction(SIGHUP, &action, NULL);
}

bool session_is_stopped(void)
{
    return stop_signal != 0;
}

static void end_if_stopped(void)
{
    if (stop_signal) {
        signal(stop_signal, SIG_DFL);
        raise(stop_signal);
    }
}

int session_finish(int status)
{
    end_if_stopped();
    if (status == EXIT_NOTHING && may_lack_rows)
        status = command_fail("nothing was found, but the answer may be partial");
    return fflush(stdout) != 0 && errno != EPIPE ? command_fail("standard output: %m") : status;
}

void session_show_json(struct cms_row *row, struct output *output, void *context)
{
    size_t len;
    const char *json = cms_row_json(row, &len);

    (void)context;
    buffer_add(&output->text, json, len);
    output_end_line(output);
}

void session_warn(const char *warning)
{
    static const char *const of_absence[] = { WARNING_STALE_STATE, WARNING_MISSED_MANAGER,
                                              WARNING_JOURNAL_ALONE };

    command_warn("warning: %s", warning);
    for (size_t i = 0; i < ARRAY_SIZE(of_absence); i++)
        may_lack_rows |= span_starts_with(span_of(warning), of_absence[i]);
}

/* Returns CMS_END also when the reader has gone. */
static int read_rows(struct cms_stream *stream, struct cms_error *err, struct output *output,
                     const struct row_handler *handler, bool *has_rows)
{
    /* Output is written in large pieces, but does not wait for a slow answer. */
    enum {
        FLUSH_AFTER_MS = 50
    };
    int idle_ms = handler->is_endless ? OUTPUT_CHECK_MS : -1;

    while (output_is_open(output)) {
        int event = cms_stream_next(stream, buffer_len(&output->text) ? FLUSH_AFTER_MS : idle_ms, err);
        if (event == CMS_END || event == CMS_FAILED)
            return event;
        *has_rows |= event == CMS_ROW;
        if (event == CMS_ROW)
            handler->row(cms_stream_row(stream), output, handler->context);
        else
            output_flush(output);
        if (event == CMS_TIMEOUT && handler->is_endless)
            output_check_reader(output);
        if (event == CMS_WARNING)
            session_warn(err->text);
    }
    return CMS_END;
}

int session_show(struct cms_stream *stream, struct cms_error *err, struct output *output,
                 const struct row_handler *handler)
{
    bool has_rows = false;

    session_catch_stops(stream);
    int event = stream ? read_rows(stream, err, output, handler, &has_rows) : CMS_FAILED;
    session_catch_stops(NULL);
    cms_stream_close(stream);
    if (handler->end)
        handler->end(output, handler->context);
    if (output_close(output) < 0 || session_is_stopped())
        return EXIT_TROUBLE;
    if (event == CMS_FAILED)
        return command_fail("%s%s", has_rows ? "the answer is partial: " : "", err->text);
    return has_rows ? EXIT_DONE : EXIT_NOTHING;
}
