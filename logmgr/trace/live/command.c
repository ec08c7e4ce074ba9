/* command.c - cms-trace chunks and cms-trace perf. */
#include "cli/command.h"

#include "cli/session.h"
#include "common/units.h"
#include "logmgr/trace/commands.h"
#include "logmgr/trace/live/archive.h"

#include <errno.h>
#include <sys/param.h>

enum {
    OPTION_MAX_RATE = OPTION_FIRST,
    OPTION_MAX_DISK,
    OPTION_DELETE,
    OPTION_ONCE,
    OPTION_OVERLAP,
    OPTION_FOR,
    LOOK_EVERY_MS = 250
};

static const struct option shared_options[] = {
    { "host", required_argument, NULL, 'w' },
    { "max-rate", required_argument, NULL, OPTION_MAX_RATE },
    { 0 },
};

#define SHARED_HELP                                                                                          \
    "  -w, --host HOST      the node that the records name\n"                                                \
    "      --max-rate SIZE  print at most this much a second, and say what is dropped\n"

static const struct option chunks_options[] = {
    { "max-disk", required_argument, NULL, OPTION_MAX_DISK },
    { "delete", no_argument, NULL, OPTION_DELETE },
    { "once", no_argument, NULL, OPTION_ONCE },
    { "overlap", required_argument, NULL, OPTION_OVERLAP },
    { 0 },
};

static const struct command_syntax chunks_syntax = {
    .help = "Usage: cms-trace chunks [OPTION]... SESSION_FOLDER\n"
            "Summarize the rotated chunks of a kernel session as they finish: a JSON record a "
            "second.\n\n" SHARED_HELP
            "      --max-disk SIZE  delete the oldest chunks beyond this size, even unread ones\n"
            "      --delete         delete each chunk once it is summarized\n"
            "      --once           end when no chunk is waiting\n"
            "      --overlap AGE    by which a chunk may begin before the last one ends (200ms)\n\n"
            "Example:\n"
            "  cms-trace chunks --max-disk 1G --max-rate 2K /var/tmp/session\n",
    .options = shared_options,
    .once = "host",
    .more_options = chunks_options,
};

static const struct option perf_options[] = {
    { "for", required_argument, NULL, OPTION_FOR },
    { 0 },
};

static const struct command_syntax perf_syntax = {
    .help = "Usage: cms-trace perf [OPTION]...\n"
            "Summarize this machine's scheduler, without LTTng: a JSON record a second.\n\n" SHARED_HELP
            "      --for AGE        end after this long\n\n"
            "Example:\n"
            "  cms-trace perf --for 10s | jq -r .message\n",
    .options = shared_options,
    .once = "host",
    .more_options = perf_options,
};

struct request {
    const char *host;
    uint64_t max_rate;
    int64_t overlap, duration;
    bool once;
    struct archive archive;
};

static uint64_t take_size(const char *option)
{
    struct cms_error err;
    uint64_t bytes;

    if (units_parse_size(optarg, &bytes, &err) < 0)
        exit(command_misuse("%s: %s", option, err.text));
    return bytes;
}

static void take_options(int argc, char **argv, const struct command_syntax *syntax, struct request *request)
{
    for (int code; (code = command_next_option(argc, argv, syntax)) != -1;) {
        if (code == 'w')
            request->host = command_host();
        else if (code == OPTION_MAX_RATE)
            request->max_rate = take_size("--max-rate");
        else if (code == OPTION_MAX_DISK)
            request->archive.max_disk = take_size("--max-disk");
        else if (code == OPTION_OVERLAP)
            request->overlap = command_duration("--overlap");
        else if (code == OPTION_FOR)
            request->duration = command_duration("--for");
        request->archive.deletes |= code == OPTION_DELETE;
        request->once |= code == OPTION_ONCE;
    }
}

static int follow_archive(const struct request *request, struct live *live, struct cms_error *err)
{
    int found;

    if (request->overlap)
        live->holdback.overlap = MIN(request->overlap, INT64_MAX / 1000) * 1000;
    do
        found = archive_step(&request->archive, live, err);
    while (found >= 0 && (found || !request->once) && !live_is_over(found ? 0 : LOOK_EVERY_MS));
    return found;
}

static int run(const struct request *request)
{
    struct cms_error err, late;
    struct live live;

    session_catch_stops(NULL);
    live_open(&live, request->host, request->max_rate);
    int result = request->archive.session ? follow_archive(request, &live, &err)
                                          : live_run_perf(&live, request->duration, &err);
    if (live_close(&live, &late) < 0 && result >= 0)
        return errno == EPIPE ? EXIT_DONE : command_fail("%s", late.text);
    return result < 0 ? command_fail("%s", err.text) : EXIT_DONE;
}

int trace_command_chunks(int argc, char **argv)
{
    struct request request = { 0 };

    take_options(argc, argv, &chunks_syntax, &request);
    if (argc - optind != 1)
        return command_misuse("name one session's folder");
    request.archive.session = argv[optind];
    return run(&request);
}

int trace_command_perf(int argc, char **argv)
{
    struct request request = { 0 };

    take_options(argc, argv, &perf_syntax, &request);
    return optind < argc ? command_misuse("unexpected '%s'", argv[optind]) : run(&request);
}
