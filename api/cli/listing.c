#include "cli/listing.h"

#include "cli/filter_options.h"

enum {
    OPTION_JSON = OPTION_FIRST,
    OPTION_NO_PAGER,
    OPTION_TIMEOUT
};

const struct option listing_options[] = {
    { "json", no_argument, NULL, OPTION_JSON },
    { "no-pager", no_argument, NULL, OPTION_NO_PAGER },
    { "timeout", required_argument, NULL, OPTION_TIMEOUT },
    { 0 },
};

void listing_add(struct listing *listing, const char *key, const char *value)
{
    if (!listing->query)
        listing->query = filter_options_create();
    filter_options_add(listing->query, key, value);
}

void listing_take_option(struct listing *listing, const struct command_syntax *syntax, int code)
{
    if (code == 'n')
        command_number("-n", 0, INT64_MAX);
    if (code == OPTION_JSON)
        listing->json = true;
    else if (code == OPTION_NO_PAGER)
        listing->no_pager = true;
    else if (code == OPTION_TIMEOUT)
        session_take_timeout();
    else
        listing_add(listing, command_option_name(syntax->options, code), optarg ? optarg : "1");
}

void listing_open_output(const struct listing *listing, struct output *output)
{
    output_open(output, listing->json ? OUTPUT_DATA : listing->no_pager ? OUTPUT_TEXT : OUTPUT_PAGED);
}

struct run {
    struct listing *listing;
    const struct listing_form *form;
    bool has_rows;
};

static void show_row(struct cms_row *row, struct output *output, void *context)
{
    struct run *run = context;
    struct listing *listing = run->listing;

    if (run->form->selects && !run->form->selects(listing, row))
        return;
    run->has_rows = true;
    if (listing->json && !run->form->reads_json) {
        session_show_json(row, output, NULL);
        return;
    }
    if (!listing->shown && run->form->header)
        table_add_header(&listing->table, run->form->header, output);
    run->form->row(listing, row, output);
    listing->shown++;
}

static void show_end(struct output *output, void *context)
{
    const struct run *run = context;

    if (run->form->end && run->listing->shown)
        run->form->end(run->listing, output);
    table_finish(&run->listing->table, output);
}

int listing_run(struct listing *listing, const struct listing_form *form)
{
    struct run run = { listing, form, false };
    const struct row_handler handler = { show_row, show_end, &run, form->is_endless };
    struct cms *cms = session_open();
    struct output output;
    struct cms_error err;
    int status = EXIT_TROUBLE;

    if (cms) {
        listing_open_output(listing, &output);
        status = session_show(form->ask(cms, listing->query, &err), &err, &output, &handler);
    }
    cms_close(cms);
    cms_query_destroy(listing->query);
    return status == EXIT_DONE && !run.has_rows ? EXIT_NOTHING : status;
}
