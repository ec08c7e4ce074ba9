/* export.c - cms export: stored records as JSON lines that cms import reads back. */
#include "cli/filter_options.h"
#include "cli/session.h"

static const struct command_syntax syntax = {
    .help = "Usage: cms export [OPTION]... [TEXT]...\n"
            "Write the stored records that match as JSON lines, which cms import reads back.\n\n" FILTER_HELP
            "\nExample:\n"
            "  cms export --since yesterday --until today | gzip >yesterday.jsonl.gz\n",
    .options = filter_options,
};

int command_export(int argc, char **argv)
{
    static const struct row_handler handler = { .row = session_show_json };
    struct cms_query *query = filter_options_create();
    int code, status = EXIT_TROUBLE;
    struct output output;
    struct cms_error err;

    while ((code = command_next_option(argc, argv, &syntax)) != -1)
        filter_options_take(query, code);
    filter_options_take_texts(query, argc, argv);

    struct cms *cms = session_open();
    if (cms) {
        output_open(&output, OUTPUT_DATA);
        status = session_show(cms_search(cms, query, &err), &err, &output, &handler);
    }
    cms_close(cms);
    cms_query_destroy(query);
    return status;
}
