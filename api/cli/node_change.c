/* node_change.c - cms node set, clear and note. */
#include "cli/command.h"
#include "cli/node.h"
#include "cli/session.h"
#include "cli/show.h"
#include "cli/show_state.h"
#include "common/error.h"

#include <errno.h>

enum {
    OPTION_STATE = OPTION_AFTER_SESSION,
    OPTION_REASON,
    OPTION_SOURCE,
    OPTION_ATTR
};

enum {
    SETTINGS = 3
};

/* The first ones are the keys of cms_change_set(). */
static const struct option set_options[] = {
    { "state", required_argument, NULL, OPTION_STATE },
    { "reason", required_argument, NULL, OPTION_REASON },
    { "source", required_argument, NULL, OPTION_SOURCE },
    { "attr", required_argument, NULL, OPTION_ATTR },
    { 0 },
};
static const struct option clear_options[] = { { "source", required_argument, NULL, OPTION_SOURCE }, { 0 } };

#define SHARED_HELP                                                                                          \
    "      --json         the answer as an object\n"                                                         \
    "      --timeout AGE  give up on a daemon that is silent for this long\n\n"

static const struct command_syntax set_syntax = {
    .help = "Usage: cms node set [OPTION]... NODESET\n"
            "Give your opinion of nodes, or set their attributes. A node's state is the worst of the\n"
            "opinions of it, in the order maint, down, drain, suspect, up.\n\n"
            "      --state S      one of those\n"
            "      --reason TEXT  why\n"
            "      --source S     whose opinion it is, if not admin's\n"
            "      --attr K=V     an attribute, or the type; K= removes it\n" SHARED_HELP "Example:\n"
            "  cms node set 'nid[00017-00020]' --state drain --reason 'bad DIMM'\n",
    .options = set_options,
    .once = "state reason source",
    .more_options = session_options,
};

static const struct command_syntax clear_syntax = {
    .help = "Usage: cms node clear [OPTION]... NODESET\n"
            "Drop one opinion of nodes, so that the others decide their state.\n\n"
            "      --source S     whose, if not admin's; cms node show lists them\n" SHARED_HELP "Example:\n"
            "  cms node clear nid00017 --source hardware\n",
    .options = clear_options,
    .once = "source",
    .more_options = session_options,
};

static const struct command_syntax note_syntax = {
    .help = "Usage: cms node note [OPTION]... NODESET TEXT...\n"
            "Add a note to the history of nodes.\n\n" SHARED_HELP "Example:\n"
            "  cms node note nid00017 'DIMM B3 replaced, ticket 4471'\n",
    .more_options = session_options,
};

struct request {
    const struct command_syntax *syntax;
    const char *settings[SETTINGS];
    struct buffer attrs; /* each K=V followed by a NUL */
    const char *nodes;
    struct buffer note;
    bool json;
};

static void take_option(struct request *request, int code)
{
    if (session_take_option(code, &request->json))
        return;
    if (code != OPTION_ATTR)
        request->settings[code - OPTION_AFTER_SESSION] = optarg;
    else if (optarg[0] == '=' || !strchr(optarg, '='))
        exit(command_misuse("--attr takes KEY=VALUE, not '%s'", optarg));
    else
        buffer_add(&request->attrs, optarg, strlen(optarg) + 1);
}

static void parse(struct request *request, int argc, char **argv)
{
    for (int code; (code = command_next_option(argc, argv, request->syntax)) != -1;)
        take_option(request, code);
    if (optind == argc)
        exit(command_misuse("name a NODESET"));
    request->nodes = argv[optind++];
    if (request->syntax != &note_syntax && optind < argc)
        exit(command_misuse("unexpected '%s' (join nodes with commas, and quote a reason)", argv[optind]));
    if (request->syntax == &note_syntax && optind == argc)
        exit(command_misuse("give the note's TEXT after the NODESET"));
    if (request->syntax == &set_syntax && !request->settings[OPTION_STATE - OPTION_AFTER_SESSION] &&
        !request->settings[OPTION_REASON - OPTION_AFTER_SESSION] && !buffer_len(&request->attrs))
        exit(command_misuse("give --state, --reason or --attr"));
    for (int i = optind; i < argc; i++)
        buffer_printf(&request->note, "%s%s", i > optind ? " " : "", argv[i]);
}

static int describe(struct request *request, struct cms_change *change, struct cms_error *err)
{
    if (request->attrs.failed || request->note.failed)
        return cms_error_set(err, ENOMEM, "out of memory");
    for (int i = 0; i < SETTINGS; i++)
        if (request->settings[i] &&
            cms_change_set(change, set_options[i].name, request->settings[i], err) < 0)
            return -1;
    for (size_t at = 0; at < buffer_len(&request->attrs);) {
        char *value = buffer_data(&request->attrs) + at;
        at += strlen(value) + 1;
        const char *key = strsep(&value, "=");
        if (cms_change_set_attr(change, key, value, err) < 0)
            return -1;
    }
    return 0;
}

static struct cms_row *send_change(struct request *request, struct cms_change *change, struct cms_error *err)
{
    if (!change || describe(request, change, err) < 0)
        return NULL;
    if (request->syntax == &note_syntax)
        return cms_node_note(change, request->nodes, buffer_text(&request->note), err);
    return (request->syntax == &set_syntax ? cms_node_set : cms_node_clear)(change, request->nodes, err);
}

static void warn_of_overrides(struct cms_row *answer, bool is_clear)
{
    struct buffer nodes = { 0 };
    struct cms_row *item;

    for (size_t i = 0; (item = cms_row_item(answer, "overridden", i)); i++) {
        const char *reason = cms_row_text(item, "reason");
        buffer_clear(&nodes);
        show_add_short_nodes(&nodes, span_of(cms_row_text(item, "nodes")), true);
        command_warn("%s: %s %s, %s the opinion of %s%s%s", buffer_text(&nodes), is_clear ? "now" : "still",
                     cms_row_text(item, "state"), is_clear ? "by" : "overridden by",
                     cms_row_text(item, "source"), reason && *reason ? ": " : "", reason ? reason : "");
    }
    buffer_release(&nodes);
}

static void add_outcome(struct buffer *out, const struct request *request, struct cms_row *answer)
{
    int64_t nodes = cms_row_number(answer, "nodes"), changed = cms_row_number(answer, "changed");
    bool is_note = request->syntax == &note_syntax, is_set = request->syntax == &set_syntax;

    buffer_add_text(out, is_note ? "Noted on " : is_set ? "Changed " : "Cleared ");
    show_add_amount(out, is_note ? nodes : changed, "node");
    if (!is_note && changed < nodes) {
        buffer_add_text(out, "; ");
        show_add_amount(out, nodes - changed, "node");
        buffer_add_text(out, is_set ? " needed no change" : " had no such opinion");
    }
    buffer_add_char(out, '.');
}

static int show_answer(const struct request *request, struct cms_row *answer)
{
    struct output output;

    output_open(&output, OUTPUT_DATA);
    if (request->json) {
        session_show_json(answer, &output, NULL);
    } else {
        add_outcome(&output.text, request, answer);
        output_end_line(&output);
    }
    int status = output_close(&output) < 0 ? EXIT_TROUBLE : EXIT_DONE;
    warn_of_overrides(answer, request->syntax == &clear_syntax);
    return status;
}

static int run(const struct command_syntax *syntax, int argc, char **argv)
{
    struct request request = { .syntax = syntax };
    struct cms_error err;
    int status = EXIT_TROUBLE;

    parse(&request, argc, argv);
    struct cms *cms = session_open();
    if (cms) {
        struct cms_change *change = cms_change_open(cms, &err);
        struct cms_row *answer = send_change(&request, change, &err);
        status = answer ? show_answer(&request, answer) : command_fail("%s", err.text);
        cms_change_close(change);
    }
    cms_close(cms);
    buffer_release(&request.attrs);
    buffer_release(&request.note);
    return status;
}

int command_node_set(int argc, char **argv)
{
    return run(&set_syntax, argc, argv);
}

int command_node_clear(int argc, char **argv)
{
    return run(&clear_syntax, argc, argv);
}

int command_node_note(int argc, char **argv)
{
    return run(&note_syntax, argc, argv);
}
