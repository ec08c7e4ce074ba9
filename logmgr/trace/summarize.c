/* summarize.c - cms trace summarize. */
#include "cli/command.h"
#include "cli/session.h"
#include "logmgr/trace/commands.h"
#include "logmgr/trace/summary/report.h"
#include "logmgr/trace/summary/store.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/param.h>

enum {
    OPTION_JSON = OPTION_FIRST,
    OPTION_RECORDS,
    OPTION_STORE,
    OPTION_TIMEOUT,
    TEXT_ROWS = 10
};

static const struct option options[] = {
    { "host", required_argument, NULL, 'w' },
    { "limit", required_argument, NULL, 'n' },
    { "json", no_argument, NULL, OPTION_JSON },
    { "records", no_argument, NULL, OPTION_RECORDS },
    { "store", no_argument, NULL, OPTION_STORE },
    { "timeout", required_argument, NULL, OPTION_TIMEOUT },
    { 0 },
};

static const struct command_syntax syntax = {
    .help = "Usage: cms trace summarize [OPTION]... TRACE\n"
            "Reduce an LTTng kernel trace to CPU time by thread, waits for a CPU, system calls,\n"
            "interrupts and disk I/O. TRACE is a session's folder, or its kernel folder.\n\n"
            "  -w, --host HOST    the node, instead of the name in the trace\n"
            "  -n, --limit N      rows of each table: 10 by default, and all in JSON or with 0\n"
            "      --json         the whole summary as one object\n"
            "      --store        also add a record for each second to the log, as history\n"
            "      --records      print those records instead of the summary\n"
            "      --timeout AGE  fail after waiting this long for the manager\n\n"
            "Example:\n"
            "  cms trace summarize ~/lttng-traces/slow-job -w nid00017 --store\n",
    .options = options,
    .once = "host",
};

struct request {
    const char *path, *host;
    size_t limit; /* 0: the default */
    bool json, prints_records, stores;
};

static int store(struct cms *cms, const struct records *records)
{
    struct cms_error err;
    uint64_t known;

    if (!*records->host)
        return command_fail("the trace names no host: give one with -w");
    if (store_records(cms, records, &known, &err) < 0)
        return command_fail("%s; running this again stores what is missing", err.text);
    known = MIN(known, records->written);
    if (known)
        command_warn("%" PRIu64 " of the %" PRIu64 " records of %s were in the log already", known,
                     records->written, records->host);
    else
        command_warn("stored %" PRIu64 " record%s of %s; cms search --source trace --field trace=%s",
                     records->written, records->written == 1 ? "" : "s", records->host, records->trace_id);
    return EXIT_DONE;
}

static int show(const struct request *request, const struct summary *summary, const struct trace_info *info)
{
    struct output output;

    output_open(&output, request->json ? OUTPUT_DATA : OUTPUT_TEXT);
    if (request->json)
        report_json(summary, info, request->limit ? request->limit : SIZE_MAX, &output);
    else
        report_text(summary, info, request->limit ? request->limit : TEXT_ROWS, &output);
    return output_close(&output) < 0 ? EXIT_TROUBLE : EXIT_DONE;
}

/* cms and out may be NULL. */
static int run(const struct request *request, struct cms *cms, FILE *out)
{
    struct trace_info info;
    struct records records = { .out = out,
                               .host = request->host ? request->host : info.host,
                               .tracer = "lttng",
                               .names_trace = request->stores };
    struct summary summary = { .on_second = out ? records_add_second : NULL, .context = &records };
    struct cms_error err;
    int status = EXIT_DONE;

    if (trace_read(request->path, &info, summary_take, &summary, &err) < 0) {
        status = errno == EPIPE ? EXIT_DONE : command_fail("%s", err.text);
    } else if (summary_finish(&summary) < 0) {
        status = errno == EPIPE ? EXIT_DONE : command_fail("cannot write the records: %m");
    } else if (!summary.totals[WHOLE].events) {
        command_warn("%s has no events", request->path);
        status = EXIT_NOTHING;
    } else if (!request->prints_records) {
        if (request->host)
            snprintf(info.host, sizeof(info.host), "%s", request->host);
        status = show(request, &summary, &info);
    }
    if (status == EXIT_DONE && cms)
        status = store(cms, &records);
    summary_release(&summary);
    return status;
}

/* The records wait in a file, so that nothing is stored of a trace that turns out to be damaged. */
static int run_and_store(const struct request *request)
{
    struct cms *cms = session_open();

    if (!cms)
        return EXIT_TROUBLE;
    FILE *spool = tmpfile();
    int status = spool ? run(request, cms, spool) : command_fail("cannot make a temporary file: %m");
    if (spool)
        fclose(spool);
    cms_close(cms);
    return status;
}

static size_t parse_limit(void)
{
    size_t limit = (size_t)command_number("-n", 0, INT32_MAX);

    return limit ? limit : SIZE_MAX;
}

int trace_command_summarize(int argc, char **argv)
{
    struct request request = { 0 };

    for (int code; (code = command_next_option(argc, argv, &syntax)) != -1;) {
        if (code == 'w')
            request.host = command_host();
        else if (code == 'n')
            request.limit = parse_limit();
        else if (code == OPTION_TIMEOUT)
            session_take_timeout();
        request.json |= code == OPTION_JSON;
        request.prints_records |= code == OPTION_RECORDS;
        request.stores |= code == OPTION_STORE;
    }
    if (argc - optind != 1)
        return command_misuse("name one trace");
    if (request.stores && request.prints_records)
        return command_misuse("choose --store or --records");
    request.path = argv[optind];
    return request.stores ? run_and_store(&request)
                          : run(&request, NULL, request.prints_records ? stdout : NULL);
}
