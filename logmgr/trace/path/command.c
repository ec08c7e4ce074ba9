/* command.c - cms trace path. */
#include "cli/command.h"
#include "common/clock.h"
#include "common/host_name.h"
#include "common/timestamp.h"
#include "logmgr/trace/commands.h"
#include "logmgr/trace/folders.h"
#include "logmgr/trace/path/load.h"
#include "logmgr/trace/path/print.h"
#include "server/memory.h"

#include <errno.h>
#include <inttypes.h>

enum {
    OPTION_TID = OPTION_FIRST,
    OPTION_SINCE,
    OPTION_UNTIL,
    OPTION_BY,
    OPTION_JSON,
    OPTION_SEGMENTS,
    OPTION_PERFETTO,
};

static const struct option options[] = {
    { "tid", required_argument, NULL, OPTION_TID },
    { "host", required_argument, NULL, 'w' },
    { "since", required_argument, NULL, OPTION_SINCE },
    { "until", required_argument, NULL, OPTION_UNTIL },
    { "limit", required_argument, NULL, 'n' },
    { "by", required_argument, NULL, OPTION_BY },
    { "segments", no_argument, NULL, OPTION_SEGMENTS },
    { "json", no_argument, NULL, OPTION_JSON },
    { "perfetto", required_argument, NULL, OPTION_PERFETTO },
    { 0 },
};

static const struct command_syntax syntax = {
    .help =
        "Usage: cms trace path TRACE... --tid N [OPTION]...\n"
        "Show a thread's critical path: where it ran, and which thread, interrupt, timer, disk or\n"
        "network wait held it up. To follow it across hosts, give the LTTng kernel trace of each, or\n"
        "a folder that holds them.\n\n"
        "      --tid N          the thread; cms trace summarize lists them\n"
        "  -w, --host HOST      its host, or its TRACE, if several have that tid\n"
        "      --since TIME     start here, by its host's clock, and not at its birth\n"
        "      --until TIME     end here, and not at its exit\n"
        "  -n, --limit N        rows of the ranked table (20); 0 for all\n"
        "      --by WHAT        rank by thread (the default), or by name for all threads of one name\n"
        "      --segments       list the path in order of time instead\n"
        "      --json           the ranking, the segments and the clocks, as one object\n"
        "      --perfetto FILE  also write trace-event JSON, for ui.perfetto.dev; - for standard output\n\n"
        "Example:\n"
        "  cms trace path traces/nid00017 traces/nid00018 --tid 7421 --perfetto path.json\n",
    .options = options,
    .once = "tid host since until by",
};

struct request {
    int64_t tid, since, until;
    const char *host, *perfetto;
    enum path_grouping grouping;
    size_t rows;
    bool json, segments;
    size_t count;
    /* One of each for a trace. */
    char **traces;
    struct path_host **hosts;
    struct trace_info *infos;
    struct path_coverage *coverages;
};

/* In nanoseconds, which reach only from 1678 to 2262. */
static int64_t parse_time(const char *option)
{
    struct cms_error err;
    int64_t time, ns;
    if (timestamp_parse(optarg, clock_now(), NULL, &time, &err) < 0)
        exit(command_misuse("%s: %s", option, err.text));
    if (__builtin_mul_overflow(time, 1000, &ns))
        return time < 0 ? INT64_MIN : INT64_MAX;
    return ns;
}

static enum path_grouping parse_grouping(void)
{
    if (strcmp(optarg, "name") == 0)
        return PATH_BY_NAME;
    if (strcmp(optarg, "thread") != 0)
        exit(command_misuse("--by: '%s' is neither thread nor name", optarg));
    return PATH_BY_THREAD;
}

static int parse(int argc, char **argv, struct request *request)
{
    for (int code; (code = command_next_option(argc, argv, &syntax)) != -1;) {
        if (code == OPTION_TID)
            request->tid = command_number("--tid", 1, INT32_MAX);
        else if (code == 'w')
            request->host = optarg;
        else if (code == OPTION_SINCE)
            request->since = parse_time("--since");
        else if (code == OPTION_UNTIL)
            request->until = parse_time("--until");
        else if (code == 'n')
            request->rows = (size_t)command_number("-n", 0, INT32_MAX);
        else if (code == OPTION_BY)
            request->grouping = parse_grouping();
        else if (code == OPTION_PERFETTO)
            request->perfetto = optarg;
        request->json |= code == OPTION_JSON;
        request->segments |= code == OPTION_SEGMENTS;
    }
    if (optind == argc)
        return command_misuse("name a trace, or one for each host");
    if (request->tid == 0)
        return command_misuse("name the thread with --tid; cms trace summarize lists them");
    if (request->since >= request->until)
        return command_misuse("--since must be before --until");
    if (request->perfetto && strcmp(request->perfetto, "-") == 0 && (request->json || request->segments))
        return command_misuse("--perfetto - takes standard output for itself; name a file");
    return EXIT_DONE;
}

/* A trace without a host name of its own goes by its folder. */
static const char *name_of(const struct request *request, size_t trace)
{
    const char *name = request->infos[trace].host;
    for (size_t other = 0; other < request->count; other++)
        if (other != trace && strcmp(request->infos[other].host, name) == 0)
            return request->traces[trace];
    return *name ? name : request->traces[trace];
}

static int check_trace(const struct request *request, size_t trace)
{
    const struct path_coverage *coverage = &request->coverages[trace];
    const char *folder = request->traces[trace];
    if (!coverage->switches)
        return command_fail("%s has no sched_switch events, which a path needs", folder);
    for (size_t other = 0; other < trace; other++)
        if (request->coverages[other].start == coverage->start &&
            request->coverages[other].end == coverage->end &&
            strcmp(request->infos[other].host, request->infos[trace].host) == 0)
            return command_fail("%s and %s are the same trace", request->traces[other], folder);
    if (!coverage->wakeups)
        command_warn("%s has no sched_waking or sched_wakeup events, so its waits are unknown", folder);
    else if (!coverage->interrupts || !coverage->timers)
        command_warn("%s has no %s events: a wake-up by one is put down to the thread that it interrupted",
                     folder, coverage->interrupts ? "hrtimer" : "interrupt");
    return EXIT_DONE;
}

static void keep_trace(struct request *request, const char *folder, struct path_host *host,
                       const struct trace_info *info)
{
    size_t last = request->count++;
    request->traces = memory_resize(request->traces, request->count, sizeof(char *));
    request->hosts = memory_resize(request->hosts, request->count, sizeof(struct path_host *));
    request->infos = memory_resize(request->infos, request->count, sizeof(*info));
    request->traces[last] = memory_copy_text(folder);
    request->hosts[last] = host;
    request->infos[last] = *info;
}

/* A folder of several traces, such as lttng-relayd writes, stands for them all. */
/* NOLINTNEXTLINE(misc-no-recursion): each call is a folder deeper */
static int load_folder(struct request *request, const char *folder, struct cms_error *err)
{
    struct string_table branches = { 0 };
    struct trace_info info;
    struct path_host *host = path_load(folder, &info, err);
    if (host) {
        keep_trace(request, folder, host, &info);
        return 0;
    }
    bool ok = errno == ENOTUNIQ && trace_folders_branches(folder, &branches, err) == 0 && branches.count;
    for (size_t i = 0; ok && i < branches.count; i++)
        ok = load_folder(request, string_table_get(&branches, i).data, err) == 0;
    string_table_release(&branches);
    return ok ? 0 : -1;
}

static int load_traces(struct request *request, char **folders)
{
    struct cms_error err;
    for (; *folders; folders++)
        if (load_folder(request, *folders, &err) < 0)
            return command_fail("%s", err.text);
    request->coverages = memory_alloc(request->count, sizeof(*request->coverages));
    for (size_t i = 0; i < request->count; i++) {
        request->coverages[i] = path_index_finish(request->hosts[i], name_of(request, i));
        if (check_trace(request, i) != EXIT_DONE)
            return EXIT_TROUBLE;
    }
    return EXIT_DONE;
}

static bool is_wanted(const struct request *request, size_t trace)
{
    if (!request->host || strcmp(request->host, request->traces[trace]) == 0)
        return true;
    struct span a = host_short_name(span_of(request->host));
    struct span b = host_short_name(span_of(request->infos[trace].host));
    return a.len && span_equal_any_case(a, b);
}

static int report_unknown_host(const struct request *request)
{
    struct buffer names = { 0 };
    for (size_t i = 0; i < request->count; i++)
        buffer_printf(&names, "%s%s", i ? ", " : "", name_of(request, i));
    command_warn("no trace is of host '%s'; they are of %s", request->host, buffer_text(&names));
    buffer_release(&names);
    return EXIT_TROUBLE;
}

static int report_no_thread(const struct request *request)
{
    struct path_thread thread;
    for (size_t i = 0; i < request->count; i++) {
        if (!is_wanted(request, i) ||
            !path_host_find_thread(request->hosts[i], request->tid, INT64_MIN, INT64_MAX, &thread))
            continue;
        struct buffer life = { 0 };
        timestamp_add(&life, thread.start / 1000);
        buffer_add_text(&life, " to ");
        timestamp_add(&life, thread.end / 1000);
        command_warn("thread %" PRId64 " is traced only from %s", request->tid, buffer_text(&life));
        buffer_release(&life);
        return EXIT_NOTHING;
    }
    command_warn("thread %" PRId64 " is never scheduled in %s", request->tid,
                 request->host        ? request->host
                 : request->count > 1 ? "these traces"
                                      : request->traces[0]);
    return EXIT_NOTHING;
}

static int find_thread(const struct request *request, size_t *host, struct path_thread *thread)
{
    bool wanted = false, found = false;
    for (size_t i = 0; i < request->count; i++) {
        if (!is_wanted(request, i))
            continue;
        wanted = true;
        if (!path_host_find_thread(request->hosts[i], request->tid, request->since, request->until, thread))
            continue;
        if (found)
            return command_misuse("both %s and %s have a thread %" PRId64 "; choose with -w",
                                  name_of(request, *host), name_of(request, i), request->tid);
        found = true;
        *host = i;
    }
    if (!wanted)
        return report_unknown_host(request);
    return found ? EXIT_DONE : report_no_thread(request);
}

static void warn_of_limits(const struct request *request, const struct path *path)
{
    const struct path_cluster *cluster = path->cluster;
    struct path_thread later;
    for (size_t i = 0; cluster->host_count > 1 && i < cluster->host_count; i++)
        if (cluster->matched_by_host[i] == 0)
            command_warn("%s shares no TCP segment with another trace, so no path crosses to or from it",
                         path_host_of(path, i));
    if (cluster->misordered)
        command_warn("no steady clocks put every receive after its send: was one stepped? %zu segments are "
                     "not followed",
                     cluster->misordered);
    if (path->end < request->until && path_host_find_thread(cluster->hosts[cluster->reference], request->tid,
                                                            path->end, request->until, &later))
        command_warn("a later thread has the same tid; --since @%" PRId64 ".%06" PRId64 " shows it",
                     (later.start + 999) / NSEC_PER_SEC, (later.start + 999) % NSEC_PER_SEC / 1000);
}

static int export_events(const char *name, const struct path *path)
{
    FILE *file = fopen(name, "we");
    if (!file)
        return command_fail("%s: %m", name);
    path_print_trace_events(file, path);
    bool failed = ferror(file);
    return fclose(file) != 0 || failed ? command_fail("%s: %m", name) : EXIT_DONE;
}

static int print(const struct request *request, const struct path *path)
{
    struct output output;
    if (request->perfetto && strcmp(request->perfetto, "-") == 0) {
        path_print_trace_events(stdout, path);
        return EXIT_DONE;
    }
    if (request->perfetto && export_events(request->perfetto, path) != EXIT_DONE)
        return EXIT_TROUBLE;
    output_open(&output, request->json ? OUTPUT_DATA : OUTPUT_PAGED);
    if (request->json)
        path_print_json(&output, path, request->grouping);
    else if (request->segments)
        path_print_segments(&output, path);
    else
        path_print_ranking(&output, path, request->grouping, request->rows);
    return output_close(&output) < 0 ? EXIT_TROUBLE : EXIT_DONE;
}

static int show_path(const struct request *request)
{
    struct path_thread thread;
    struct path_cluster cluster;
    struct path path;
    size_t host = 0;
    int status = find_thread(request, &host, &thread);
    if (status != EXIT_DONE)
        return status;
    path_cluster_join(&cluster, request->hosts, request->count, host);
    path_walk(&path, &cluster, &thread, request->since, request->until);
    warn_of_limits(request, &path);
    status = print(request, &path);
    path_release(&path);
    path_cluster_release(&cluster);
    return status;
}

int trace_command_path(int argc, char **argv)
{
    struct request request = { .since = INT64_MIN, .until = INT64_MAX, .rows = 20 };
    int status = parse(argc, argv, &request);
    if (status != EXIT_DONE)
        return status;
    status = load_traces(&request, argv + optind);
    if (status == EXIT_DONE)
        status = show_path(&request);
    for (size_t i = 0; i < request.count; i++) {
        path_index_destroy(request.hosts[i]);
        free(request.traces[i]);
    }
    free(request.traces);
    free(request.hosts);
    free(request.infos);
    free(request.coverages);
    return status;
}
