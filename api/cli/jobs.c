/* jobs.c - cms jobs: a line for each run of a job. */
#include "cli/listing.h"
#include "cli/show.h"
#include "cli/show_state.h"
#include "common/clock.h"

enum {
    NAME_MAX_SHOWN = 24,
    EXIT_COLUMN = 4,
    ELAPSED_COLUMN = 6
};

enum {
    OPTION_STATE = OPTION_AFTER_LISTING,
    OPTION_SINCE,
    OPTION_UNTIL,
    OPTION_STEPS
};

static const struct option options[] = {
    { "nodes", required_argument, NULL, 'w' },          { "user", required_argument, NULL, 'u' },
    { "state", required_argument, NULL, OPTION_STATE }, { "since", required_argument, NULL, OPTION_SINCE },
    { "until", required_argument, NULL, OPTION_UNTIL }, { "steps", no_argument, NULL, OPTION_STEPS },
    { "limit", required_argument, NULL, 'n' },          { 0 },
};

static const struct command_syntax syntax = {
    .help = "Usage: cms jobs [OPTION]... [ID]\n"
            "List the runs of jobs, in the order in which they started.\n\n"
            "  -w, --nodes NODESET  only those that ran on any of these nodes\n"
            "  -u, --user U[,U]     only these users'\n"
            "      --state S[,S]    only in these states, such as RUNNING, FAILED, TIMEOUT or OOM\n"
            "      --since TIME     only those that ran at or after this time\n"
            "      --until TIME     only those that ran before this\n"
            "      --steps          their steps too\n"
            "  -n, --limit N        only the newest N\n" LISTING_HELP "\n"
            "Example:\n"
            "  cms jobs -w nid00017 --since 7d --state FAILED\n",
    .options = options,
    .more_options = listing_options,
};

static void show_job(struct listing *listing, struct cms_row *job, struct output *output)
{
    struct table *table = &listing->table;
    struct span name = span_of(cms_row_text(job, "name"));
    int64_t start = cms_row_time(job, "start"), end = cms_row_time(job, "end");

    if (!end && span_is(span_of(cms_row_text(job, "state")), "RUNNING") && !cms_row_text(job, "end_unknown"))
        end = clock_now();
    show_add_job_id(table_begin_cell(table, COLOUR_BOLD), job);
    table_add(table, COLOUR_NONE, cms_row_text(job, "user"));
    show_add_cut(table_begin_cell(table, COLOUR_NONE), name.len ? name : span_of("-"), NAME_MAX_SHOWN);
    show_state_cell(table, job, "state");
    table_add(table, COLOUR_NONE, cms_row_text(job, "exit_code"));
    table_add_time(table, start);
    if (start && end)
        show_add_duration(table_begin_cell(table, COLOUR_NONE), end - start);
    else
        table_add(table, COLOUR_NONE, NULL);
    show_add_short_nodes(table_begin_cell(table, COLOUR_CYAN), span_of(cms_row_text(job, "nodes")), true);
    table_end_row(table, output);
}

int command_jobs(int argc, char **argv)
{
    static const struct listing_form form = { .ask = cms_jobs,
                                              .header = "JOB USER NAME STATE EXIT START ELAPSED NODES",
                                              .row = show_job };
    struct listing listing = { .table.right_aligned = 1 << EXIT_COLUMN | 1 << ELAPSED_COLUMN };

    for (int code; (code = command_next_option(argc, argv, &syntax)) != -1;)
        listing_take_option(&listing, &syntax, code);
    if (optind + 1 < argc)
        exit(command_misuse("unexpected '%s'", argv[optind + 1]));
    if (optind < argc)
        listing_add(&listing, "id", argv[optind]);
    return listing_run(&listing, &form);
}
