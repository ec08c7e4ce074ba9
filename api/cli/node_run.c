/* node_run.c - cms node run and cms node ping: tasks for agents, with like results folded. */
#include "cli/command.h"
#include "cli/node.h"
#include "cli/session.h"
#include "common/clock.h"
#include "common/nodeset.h"
#include "common/string_table.h"
#include "common/take.h"
#include "common/text.h"

enum {
    OPTION_REASON = OPTION_FIRST,
    OPTION_WAIT,
    OPTION_JSON
};

static const struct option run_options[] = { { "reason", required_argument, NULL, OPTION_REASON }, { 0 } };
static const struct option shared_options[] = {
    { "timeout", required_argument, NULL, OPTION_WAIT },
    { "json", no_argument, NULL, OPTION_JSON },
    { 0 },
};

#define SHARED_HELP(timeout)                                                                                 \
    "      --timeout AGE  how long to wait for the nodes (default: " timeout ")\n"                           \
    "      --json         an object a node, as its result comes\n\n"                                         \
    "Exit status: 0 if it worked on every node, else 2.\n\n"

static const struct command_syntax run_syntax = {
    .help = "Usage: cms node run [OPTION]... NODESET ACTION\n"
            "Have the agents of nodes run an action that their configuration names, and show the results.\n\n"
            "      --reason TEXT  why, for the record\n" SHARED_HELP(
                "1m") "Example:\n"
                      "  cms node run 'nid[00017-00020]' restart-slurmd --reason 'hung since the upgrade'\n",
    .options = run_options,
    .more_options = shared_options,
};

static const struct command_syntax ping_syntax = {
    .help = "Usage: cms node ping [OPTION]... NODESET\n"
            "Show whether the agents of nodes answer.\n\n" SHARED_HELP("10s") "Example:\n"
                                                                              "  cms node ping c0-0\n",
    .more_options = shared_options,
};

struct results {
    bool json, has_failure;
    struct string_table texts; /* what is shown after the nodes */
    struct nodeset **nodes;    /* for each */
};

static void require(bool has_memory)
{
    if (!has_memory)
        exit(command_fail("out of memory"));
}

static void add_indented(struct buffer *out, const char *text)
{
    for (struct span rest = span_of(text), line; take_line(&rest, &line);) {
        buffer_add_text(out, "\n  ");
        text_add_printable(out, line);
    }
}

static void gather(struct results *results, struct cms_row *row, bool is_ok)
{
    size_t count = results->texts.count;
    struct buffer text = { 0 };

    buffer_add_text(&text, is_ok ? "ok" : "");
    text_add_printable(&text, span_of(cms_row_text(row, "cause")));
    add_indented(&text, cms_row_text(row, "result.output"));
    add_indented(&text, cms_row_text(row, "result.errors"));
    add_indented(&text, cms_row_text(row, "result.cut") ? "[cut]" : NULL);
    int number = string_table_add(&results->texts, buffer_span(&text));
    require(number >= 0);
    if ((size_t)number == count) {
        require((results->nodes = reallocarray(results->nodes, count + 1, sizeof(struct nodeset *))));
        require((results->nodes[count] = nodeset_create()));
    }
    require(nodeset_add_name(results->nodes[number], span_of(cms_row_text(row, "name"))) >= 0);
    buffer_release(&text);
}

static void take_row(struct cms_row *row, struct output *output, void *context)
{
    struct results *results = context;
    bool is_ok = span_is(span_of(cms_row_text(row, "ok")), "true");

    results->has_failure |= !is_ok;
    if (results->json)
        session_show_json(row, output, NULL);
    else
        gather(results, row, is_ok);
}

static void show_gathered(struct output *output, void *context)
{
    struct results *results = context;
    struct buffer nodes = { 0 };

    for (size_t i = 0; i < results->texts.count; i++) {
        buffer_clear(&nodes);
        nodeset_fold(results->nodes[i], &nodes);
        text_add_printable(&output->text, buffer_span(&nodes));
        buffer_printf(&output->text, ": %s", string_table_get(&results->texts, i).data);
        output_end_line(output);
    }
    buffer_release(&nodes);
}

int node_show_results(struct cms_stream *stream, bool json, struct cms_error *err)
{
    struct results *results = &(struct results){ .json = json };
    struct output output;

    output_open(&output, OUTPUT_DATA);
    int status = session_show(stream, err, &output,
                              &(struct row_handler){ take_row, show_gathered, .context = results });
    for (size_t i = 0; i < results->texts.count; i++)
        nodeset_destroy(results->nodes[i]);
    free(results->nodes);
    string_table_release(&results->texts);
    return results->has_failure ? EXIT_TROUBLE : status;
}

static int run(const struct command_syntax *syntax, int64_t timeout, int argc, char **argv)
{
    bool is_ping = syntax == &ping_syntax;
    bool json = false;
    const char *reason = NULL;
    struct cms_error err;

    for (int code; (code = command_next_option(argc, argv, syntax)) != -1;) {
        json |= code == OPTION_JSON;
        reason = code == OPTION_REASON ? optarg : reason;
        timeout = code == OPTION_WAIT ? command_duration("--timeout") : timeout;
    }
    if (timeout < USEC_PER_SEC || timeout > USEC_PER_DAY)
        return command_misuse("--timeout must be from 1s to 1d");
    if (argc - optind != (is_ping ? 1 : 2))
        return command_misuse(is_ping ? "name one NODESET"
                                      : "name a NODESET and an ACTION, which takes no arguments");
    struct cms *cms = session_open();
    if (!cms)
        return EXIT_TROUBLE;
    int timeout_ms = (int)(timeout / USEC_PER_MSEC);
    int status = node_show_results(
        is_ping ? cms_node_task(cms, argv[optind], "ping", NULL, timeout_ms, &err)
                : cms_node_run(cms, argv[optind], argv[optind + 1], reason, timeout_ms, &err),
        json, &err);
    cms_close(cms);
    return status;
}

int command_node_run(int argc, char **argv)
{
    return run(&run_syntax, 60 * USEC_PER_SEC, argc, argv);
}

int command_node_ping(int argc, char **argv)
{
    return run(&ping_syntax, 10 * USEC_PER_SEC, argc, argv);
}
