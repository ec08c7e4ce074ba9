/* compact.c - cms compact: merging all stored blocks now. */
#include "cli/command.h"
#include "cli/session.h"
#include "common/units.h"

static const char help[] =
    "Usage: cms compact [OPTION]...\n"
    "Merge all stored blocks now, and give back the space. Returns when that is done.\n\n"
    "      --json         the result as an object\n"
    "      --timeout AGE  give up on a daemon that is silent for this long\n\n"
    "Example:\n"
    "  cms import /var/log/messages-*.gz && cms compact\n";

static void add_state(struct buffer *out, int64_t blocks, int64_t bytes)
{
    units_add_count(out, (uint64_t)blocks);
    buffer_add_text(out, blocks == 1 ? " block in " : " blocks in ");
    units_add_size(out, (uint64_t)bytes);
}

static void show_result(struct cms_row *row, struct output *output, void *context)
{
    (void)context;
    add_state(&output->text, cms_row_number(row, "blocks_before"), cms_row_number(row, "bytes_before"));
    buffer_add_text(&output->text, " before, ");
    add_state(&output->text, cms_row_number(row, "blocks_after"), cms_row_number(row, "bytes_after"));
    buffer_add_text(&output->text, " now");
    output_end_line(output);
}

int command_compact(int argc, char **argv)
{
    bool json = session_read_options(argc, argv, help);
    const struct row_handler handler = { .row = json ? session_show_json : show_result };
    struct output output;
    struct cms_error err;
    struct cms *cms = session_open();

    if (!cms)
        return EXIT_TROUBLE;
    output_open(&output, OUTPUT_DATA);
    int status = session_show(cms_compact(cms, &err), &err, &output, &handler);
    cms_close(cms);
    return status;
}
