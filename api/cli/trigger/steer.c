/* steer.c - cms trigger reload, mute and unmute. */
#include "cli/command.h"
#include "cli/session.h"
#include "cli/show.h"
#include "cli/show_state.h"
#include "cli/trigger/trigger.h"
#include "common/warnings.h"

enum {
    OPTION_FOR = OPTION_AFTER_SESSION
};

/* unmute takes those after the first. */
static const struct option mute_options[] = {
    { "for", required_argument, NULL, OPTION_FOR },
    { "nodes", required_argument, NULL, 'w' },
    { 0 },
};

#define COMMON_HELP                                                                                          \
    "      --json           the result as an object\n"                                                       \
    "      --timeout AGE    give up on a daemon that is silent for this long\n\n"

static const char reload_help[] =
    "Usage: cms trigger reload [OPTION]...\n"
    "Make the daemon read its rule files again. Caps, mutes and suppressions are kept.\n"
    "If a file is bad, the old rules stay in force.\n\n" COMMON_HELP "Example:\n"
    "  cms trigger check /etc/cms/rules && cms trigger reload\n";

static const struct command_syntax mute_syntax = {
    .help = "Usage: cms trigger mute NAME --for AGE [OPTION]...\n"
            "Keep a rule from firing for a time. The mute survives a restart and a reload.\n\n"
            "      --for AGE        such as 30m, 2h or 7d\n"
            "  -w, --nodes NODESET  only for these nodes\n" COMMON_HELP "Example:\n"
            "  cms trigger mute node-silent -w c4-2 --for 4h\n",
    .options = mute_options,
    .more_options = session_options,
};

static const struct command_syntax unmute_syntax = {
    .help = "Usage: cms trigger unmute NAME [OPTION]...\n"
            "End all of a rule's mutes early.\n\n"
            "  -w, --nodes NODESET  only that of these nodes\n" COMMON_HELP "Example:\n"
            "  cms trigger unmute node-silent -w c4-2\n",
    .options = mute_options + 1,
    .more_options = session_options,
};

struct request {
    const char *name, *duration;
    struct buffer nodes;
    bool json, ends_mute;
};

static void read_options(int argc, char **argv, const struct command_syntax *syntax, struct request *request)
{
    for (int code; (code = command_next_option(argc, argv, syntax)) != -1;) {
        if (session_take_option(code, &request->json))
            continue;
        if (code == OPTION_FOR) {
            request->ends_mute = command_duration("--for") == 0;
            request->duration = optarg;
        } else if (*optarg) {
            buffer_printf(&request->nodes, "%s%s", buffer_len(&request->nodes) ? "," : "", optarg);
        } else {
            /* As from a script's empty variable, which must not mute the whole rule. */
            exit(command_misuse("the node set of -w is empty"));
        }
    }
}

static void show_result(struct cms_row *row, struct output *output, void *context)
{
    const struct request *request = context;

    if (cms_row_text(row, "unknown_nodes"))
        command_warn("warning: " WARNING_UNKNOWN_NODES "%s", cms_row_text(row, "unknown_nodes"));
    if (!request->name) {
        buffer_add_text(&output->text, "In force: ");
        show_add_amount(&output->text, cms_row_number(row, "rules"), "rule");
        buffer_add_text(&output->text, " from ");
        show_add_amount(&output->text, cms_row_number(row, "files"), "file");
    } else {
        show_value(output, "", row, "name");
        buffer_add_text(&output->text, request->ends_mute ? " is no longer muted" : " is muted");
        show_value(output, " for ", row, "nodes");
    }
    if (request->name && !request->ends_mute) {
        buffer_add_text(&output->text, " until ");
        show_add_time(&output->text, cms_row_time(row, "until"));
    }
    buffer_add_char(&output->text, '.');
    output_end_line(output);
}

/* Without a name it is a reload. */
static int send_request(struct request *request)
{
    const struct row_handler handler = { .row = request->json ? session_show_json : show_result,
                                         .context = request };
    const char *nodes = buffer_len(&request->nodes) ? buffer_text(&request->nodes) : NULL;
    struct cms *cms = session_open();
    struct output output;
    struct cms_error err;

    if (!cms)
        return EXIT_TROUBLE;
    output_open(&output, OUTPUT_DATA);
    struct cms_stream *answer = request->name
                                    ? cms_trigger_mute(cms, request->name, nodes, request->duration, &err)
                                    : cms_trigger_reload(cms, &err);
    int status = session_show(answer, &err, &output, &handler);
    cms_close(cms);
    return status;
}

int command_trigger_reload(int argc, char **argv)
{
    return send_request(&(struct request){ .json = session_read_options(argc, argv, reload_help) });
}

static int mute(int argc, char **argv, const struct command_syntax *syntax, struct request request)
{
    read_options(argc, argv, syntax, &request);
    request.name = argv[optind];
    int status = optind + 1 != argc     ? command_misuse("name one rule; cms trigger list shows them")
                 : !request.duration    ? command_misuse("say for how long, as in --for 2h")
                 : request.nodes.failed ? command_fail("out of memory")
                                        : send_request(&request);
    buffer_release(&request.nodes);
    return status;
}

int command_trigger_mute(int argc, char **argv)
{
    return mute(argc, argv, &mute_syntax, (struct request){ 0 });
}

int command_trigger_unmute(int argc, char **argv)
{
    return mute(argc, argv, &unmute_syntax, (struct request){ .duration = "0", .ends_mute = true });
}
