/* job.c - cms job: the post-mortem of one job. */
#include "cli/listing.h"
#include "cli/post_mortem.h"

static const struct command_syntax syntax = {
    .help = "Usage: cms job [OPTION]... ID\n"
            "Show who ran a job, where, and how it ended. Then its nodes' changes of state, hardware\n"
            "events and warnings follow in time order, with the first failure marked and quoted.\n"
            "ID is the latest run of a job, such as 4127, 4127_3 or 4127.0.\n\n" LISTING_HELP "\n"
            "Example:\n"
            "  cms job 4127 && cms search --job 4127\n",
    .more_options = listing_options,
};

static void show_job(struct cms_row *row, struct output *output, void *context)
{
    (void)context;
    post_mortem_show(row, output);
}

int command_job(int argc, char **argv)
{
    struct listing listing = { 0 };
    struct output output;
    struct cms_error err;

    for (int code; (code = command_next_option(argc, argv, &syntax)) != -1;)
        listing_take_option(&listing, &syntax, code);
    if (optind + 1 != argc)
        return command_misuse("name one job; cms jobs lists them");

    const struct row_handler handler = { .row = listing.json ? session_show_json : show_job };
    struct cms *cms = session_open();
    if (!cms)
        return EXIT_TROUBLE;
    listing_open_output(&listing, &output);
    int status = session_show(cms_job(cms, argv[optind], &err), &err, &output, &handler);
    cms_close(cms);
    if (status == EXIT_NOTHING)
        command_warn("there is no job '%s'", argv[optind]);
    return status;
}
