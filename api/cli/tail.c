/* tail.c - cms tail: following new records. */
#include "cli/cursor_file.h"
#include "cli/filter_options.h"
#include "cli/fold.h"
#include "cli/session.h"
#include "common/clock.h"

/* How soon an idle tail saves a cursor that has moved, or notices that its reader has gone. */
#define IDLE_INTERVAL (OUTPUT_CHECK_MS * USEC_PER_MSEC)

enum {
    OPTION_CURSOR = OPTION_AFTER_FILTER,
    OPTION_FOLD,
    OPTION_JSON,
    OPTION_RAW
};

static const struct option options[] = {
    { "limit", required_argument, NULL, 'n' },
    { "cursor", required_argument, NULL, OPTION_CURSOR },
    { "fold", no_argument, NULL, OPTION_FOLD },
    { "json", no_argument, NULL, OPTION_JSON },
    { "raw", no_argument, NULL, OPTION_RAW },
    { "follow", no_argument, NULL, 'f' },
    { 0 },
};

static const struct command_syntax syntax = {
    .help = "Usage: cms tail [OPTION]... [TEXT]...\n"
            "Show the last matches, then each new one, until interrupted or --until.\n\n" FILTER_HELP
            "\nAnswer:\n"
            "  -n, --limit N          start with the last N matches, not 10\n"
            "      --cursor FILE      resume where the last run with this file stopped\n"
            "      --fold             show a storm as one line a second for each pattern\n"
            "      --json             an object a line\n"
            "      --raw              only the messages, byte for byte\n"
            "  -f, --follow           changes nothing: a tail always follows\n\n"
            "Examples:\n"
            "  cms tail -p warning --fold\n"
            "  cms tail -t sshd --json --cursor sshd.cursor >>sshd.jsonl\n",
    .options = options,
    .more_options = filter_options,
};

struct tail {
    struct cms_query *query;
    enum record_form form;
    const char *cursor_path;
    bool wants_fold;

    struct cms_stream *stream;
    struct output output;
    struct fold *fold;
    struct cursor_file place;
    bool has_rows, has_gap;
};

static void take_option(struct tail *tail, int code)
{
    if (code == 'n') {
        command_number("-n", 0, INT64_MAX);
        filter_options_add(tail->query, "limit", optarg);
    } else if (code == OPTION_CURSOR) {
        if (!*optarg)
            exit(command_misuse("--cursor needs a file"));
        tail->cursor_path = optarg;
    } else if (code == OPTION_FOLD) {
        tail->wants_fold = true;
    } else if (code == OPTION_JSON || code == OPTION_RAW) {
        show_choose_form(&tail->form, code == OPTION_JSON ? FORM_JSON : FORM_RAW);
    } else if (code != 'f') {
        filter_options_take(tail->query, code);
    }
}

static int64_t fold_due(const struct tail *tail)
{
    return tail->fold ? fold_due_at(tail->fold) : INT64_MAX;
}

/* The place moves only over records that are out of our hands. */
static void write_out(struct tail *tail)
{
    if (output_flush(&tail->output) && fold_due(tail) == INT64_MAX)
        cursor_file_advance(&tail->place, cms_stream_cursor(tail->stream));
}

static int wait_ms(const struct tail *tail)
{
    if (buffer_len(&tail->output.text))
        return 0;
    int64_t now = clock_steady(), until = now + IDLE_INTERVAL;
    if (fold_due(tail) < until)
        until = fold_due(tail);
    if (cursor_file_due_at(&tail->place) < until)
        until = cursor_file_due_at(&tail->place);
    return until > now ? (int)((until - now) / USEC_PER_MSEC) + 1 : 0;
}

static void take_event(struct tail *tail, int event, const struct cms_error *notice)
{
    int64_t now = tail->fold ? clock_steady() : 0;

    tail->has_rows |= event == CMS_ROW;
    tail->has_gap |= event == CMS_GAP;
    if (event == CMS_ROW && tail->fold)
        fold_add(tail->fold, cms_stream_row(tail->stream), now);
    else if (event == CMS_ROW)
        show_record(&tail->output, tail->form, cms_stream_row(tail->stream));
    if (tail->fold && (fold_due(tail) <= now || event == CMS_END || event == CMS_FAILED))
        fold_show(tail->fold, now);
    /* With a cursor each record has a write of its own, so that a signal cannot leave it half counted. */
    if (event != CMS_ROW || tail->cursor_path)
        write_out(tail);
    if (event == CMS_TIMEOUT)
        output_check_reader(&tail->output);
    else if (event == CMS_WARNING)
        session_warn(notice->text);
    else if (event == CMS_GAP)
        command_warn("gap: %s", notice->text);
}

static int follow(struct tail *tail)
{
    struct cms_error err;
    int event;

    do {
        event = cms_stream_next(tail->stream, wait_ms(tail), &err);
        take_event(tail, event, &err);
        if (tail->cursor_path && cursor_file_due_at(&tail->place) <= clock_steady() &&
            cursor_file_save(&tail->place) < 0)
            return EXIT_TROUBLE;
    } while (event != CMS_END && event != CMS_FAILED && output_is_open(&tail->output));

    if (cursor_file_save(&tail->place) < 0 || session_is_stopped())
        return EXIT_TROUBLE;
    if (event == CMS_FAILED)
        return command_fail("%s", err.text);
    if (tail->has_gap)
        return command_fail("the answer is partial: it had a gap");
    return tail->has_rows ? EXIT_DONE : EXIT_NOTHING;
}

static int run(struct tail *tail, struct cms *cms)
{
    struct cms_error err;

    if (tail->cursor_path && cursor_file_open(&tail->place, tail->cursor_path) < 0)
        return EXIT_TROUBLE;
    output_open(&tail->output, tail->form == FORM_TEXT ? OUTPUT_TEXT : OUTPUT_DATA);
    if (tail->wants_fold && !(tail->fold = fold_create(&tail->output, tail->form)))
        return command_fail("out of memory");
    if (tail->form != FORM_JSON)
        filter_options_add(tail->query, "detail", tail->form == FORM_RAW ? "message" : "line");
    tail->stream = cms_tail(cms, tail->query, cursor_file_cursor(&tail->place), &err);
    if (!tail->stream)
        return command_fail("%s", err.text);

    session_catch_stops(tail->stream);
    int status = follow(tail);
    session_catch_stops(NULL);
    return output_close(&tail->output) < 0 ? EXIT_TROUBLE : status;
}

int command_tail(int argc, char **argv)
{
    struct tail tail = { .query = filter_options_create() };
    struct cms *cms = NULL;
    int code, status = EXIT_TROUBLE;

    while ((code = command_next_option(argc, argv, &syntax)) != -1)
        take_option(&tail, code);
    filter_options_take_texts(tail.query, argc, argv);

    if (tail.wants_fold && tail.form == FORM_RAW)
        command_misuse("--fold and --raw exclude each other");
    else if ((cms = session_open()))
        status = run(&tail, cms);
    cms_stream_close(tail.stream);
    fold_destroy(tail.fold);
    cursor_file_release(&tail.place);
    cms_close(cms);
    cms_query_destroy(tail.query);
    return status;
}
