/* steer.c - cms trace start, stop, snapshot and status: one task for the agents of many nodes. */
#include "cli/trace/steer.h"

#include "cli/command.h"
#include "cli/node.h"
#include "cli/session.h"
#include "common/clock.h"
#include "common/take.h"
#include "common/text.h"

#define DELAY_MAX (60 * USEC_PER_SEC)

enum {
    OPTION_EVENTS = OPTION_FIRST,
    OPTION_DELAY,
    OPTION_REASON,
    OPTION_WAIT,
    OPTION_JSON
};

static const struct option shared_options[] = {
    { "nodes", required_argument, NULL, 'w' },
    { "timeout", required_argument, NULL, OPTION_WAIT },
    { "json", no_argument, NULL, OPTION_JSON },
    { 0 },
};

#define SHARED_HELP                                                                                          \
    "  -w, --nodes NODESET  whose agents to ask\n"                                                           \
    "      --timeout AGE    how long to wait for them (default: 1m)\n"                                       \
    "      --json           an object a node, as its result comes\n\n"                                       \
    "Exit status: 0 if it worked on every node, else 2.\n\n"

static const struct command_syntax start_syntax = {
    .help =
        "Usage: cms trace start -w NODESET [OPTION]...\n"
        "Start tracing on all the nodes at one moment, or switch more events on. All events go into a\n"
        "flight recorder; app and sched are also summarised, for cms tail --source trace.\n\n"
        "      --events LIST    with commas (default: app,sched):\n"
        "                         app (libcms-trace), daemons (ours), PROVIDER:NAME in user space;\n"
        "                         sched, syscalls, irq, block, net or a tracepoint of the kernel\n"
        "      --delay AGE      how far ahead the common start lies (default: 1s)\n" SHARED_HELP "Example:\n"
        "  cms trace start -w 'nid[00001-00064]' --events app,sched,block\n",
    .options = (const struct option[]){ { "events", required_argument, NULL, OPTION_EVENTS },
                                        { "delay", required_argument, NULL, OPTION_DELAY },
                                        { 0 } },
    .more_options = shared_options,
};

static const struct command_syntax stop_syntax = {
    .help = "Usage: cms trace stop -w NODESET [OPTION]...\n"
            "Take a last snapshot and stop tracing, or switch some events off.\n\n"
            "      --events LIST    only these, named as they were at the start\n" SHARED_HELP "Example:\n"
            "  cms trace stop -w c0-0 --events syscalls\n",
    .options = (const struct option[]){ { "events", required_argument, NULL, OPTION_EVENTS }, { 0 } },
    .more_options = shared_options,
};

static const struct command_syntax snapshot_syntax = {
    .help = "Usage: cms trace snapshot -w NODESET [OPTION]...\n"
            "Write each node's flight recorder to its own disk, and show what it holds and where it lies.\n\n"
            "      --reason TEXT    why, for the record\n" SHARED_HELP "Example:\n"
            "  cms trace snapshot -w nid00017 --reason 'job 4127 hangs'\n",
    .options = (const struct option[]){ { "reason", required_argument, NULL, OPTION_REASON }, { 0 } },
    .more_options = shared_options,
};

static const struct command_syntax status_syntax = {
    .help = "Usage: cms trace status -w NODESET [OPTION]...\n"
            "Show which events the nodes are tracing, and since when.\n\n" SHARED_HELP "Example:\n"
            "  cms trace status -w c0-0\n",
    .more_options = shared_options,
};

struct request {
    struct buffer nodes, events; /* events is the inside of a JSON array */
    const char *reason;
    int64_t delay, timeout;
    bool json;
};

static void add_events(struct buffer *events, const char *list)
{
    struct span rest = span_of(list);

    do {
        take_spaces(&rest);
        struct span name = take_until(&rest, ',');
        while (name.len && name.data[name.len - 1] == ' ')
            name.len--;
        if (!name.len)
            exit(command_misuse("--events has an empty name"));
        buffer_add_text(events, buffer_len(events) ? "," : "");
        text_add_json(events, name);
    } while (take_char(&rest, ','));
}

static int read_request(struct request *request, const struct command_syntax *syntax, int argc, char **argv)
{
    for (int code; (code = command_next_option(argc, argv, syntax)) != -1;) {
        if (code == 'w')
            buffer_printf(&request->nodes, "%s%s", buffer_len(&request->nodes) ? "," : "", optarg);
        else if (code == OPTION_EVENTS)
            add_events(&request->events, optarg);
        else if (code == OPTION_DELAY)
            request->delay = command_duration("--delay");
        else if (code == OPTION_WAIT)
            request->timeout = command_duration("--timeout");
        else if (code == OPTION_REASON)
            request->reason = optarg;
        else
            request->json = true;
    }
    if (optind < argc || !buffer_len(&request->nodes))
        return command_misuse("name the nodes, with -w NODESET");
    if (request->timeout < USEC_PER_SEC || request->timeout > USEC_PER_DAY)
        return command_misuse("--timeout must be from 1s to 1d");
    return request->delay > DELAY_MAX ? command_misuse("--delay must be at most 1m") : EXIT_DONE;
}

static int send_request(struct request *request, const char *verb)
{
    struct cms *cms = session_open();
    struct buffer args = { 0 };
    struct cms_error err;

    if (!cms)
        return EXIT_TROUBLE;
    buffer_printf(&args, "{\"do\":\"%s\",\"cause\":", verb);
    text_add_json(&args, text_cut(span_of(request->reason), 1024));
    if (buffer_len(&request->events))
        buffer_printf(&args, ",\"events\":[%s]", buffer_text(&request->events));
    if (request->delay)
        buffer_printf(&args, ",\"at\":%jd", (intmax_t)(clock_now() + request->delay));
    buffer_add_char(&args, '}');
    struct cms_stream *results =
        cms_node_task(cms, buffer_text(&request->nodes), "trace", buffer_text(&args),
                      (int)((request->timeout + request->delay) / USEC_PER_MSEC), &err);
    int status = node_show_results(results, request->json, &err);
    buffer_release(&args);
    cms_close(cms);
    return status;
}

int command_trace_steer(int argc, char **argv)
{
    const char *verb = argv[0];
    const struct command_syntax *syntax = strcmp(verb, "start") == 0      ? &start_syntax
                                          : strcmp(verb, "stop") == 0     ? &stop_syntax
                                          : strcmp(verb, "snapshot") == 0 ? &snapshot_syntax
                                                                          : &status_syntax;
    struct request request = { .delay = syntax == &start_syntax ? USEC_PER_SEC : 0,
                               .timeout = 60 * USEC_PER_SEC };
    int status = read_request(&request, syntax, argc, argv);

    if (status == EXIT_DONE)
        status = send_request(&request, verb);
    buffer_release(&request.nodes);
    buffer_release(&request.events);
    return status;
}
