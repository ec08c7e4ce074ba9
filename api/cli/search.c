/* search.c - cms search: stored records, or their count, node set or groups. */
#include "cli/filter_options.h"
#include "cli/groups.h"
#include "cli/session.h"
#include "cli/show.h"

enum {
    OPTION_COUNT = OPTION_AFTER_FILTER,
    OPTION_BY,
    OPTION_NODESET,
    OPTION_WITH_PATTERN,
    OPTION_NEW,
    OPTION_JSON,
    OPTION_RAW,
    OPTION_NO_PAGER
};

static const struct option options[] = {
    { "limit", required_argument, NULL, 'n' },
    { "context", required_argument, NULL, 'C' },
    { "count", no_argument, NULL, OPTION_COUNT },
    { "by", required_argument, NULL, OPTION_BY },
    { "nodeset", no_argument, NULL, OPTION_NODESET },
    { "with-pattern", no_argument, NULL, OPTION_WITH_PATTERN },
    { "new", no_argument, NULL, OPTION_NEW },
    { "json", no_argument, NULL, OPTION_JSON },
    { "raw", no_argument, NULL, OPTION_RAW },
    { "no-pager", no_argument, NULL, OPTION_NO_PAGER },
    { 0 },
};

static const struct command_syntax syntax = {
    .help = "Usage: cms search [OPTION]... [TEXT]...\n"
            "Show the stored records that match, oldest first.\n\n" FILTER_HELP "\nAnswer:\n"
            "  -n, --limit N          only the newest N records, or the first N groups\n"
            "  -C, --context N        also N lines of the same host before and after each match\n"
            "      --count            only how many there are\n"
            "      --nodeset          only their hosts, as one folded set\n"
            "      --by KEY[,KEY]     groups, the largest first, by host, cabinet, chassis, slot, job,\n"
            "                         user, program, severity, facility, source, type, msgid, origin,\n"
            "                         minute, hour, day, pattern or fields.K\n"
            "      --new              with --by pattern: only patterns not seen before --since\n"
            "      --with-pattern     add its pattern to each record\n"
            "      --json             an object a line\n"
            "      --raw              only the messages, byte for byte\n"
            "      --no-pager         no $PAGER on a terminal\n\n"
            "Examples:\n"
            "  cms search -i 'out of memory' -w 'nid[00001-00064]' --since 2h\n"
            "  cms search -p warning --since today --by pattern --new\n",
    .options = options,
    .more_options = filter_options,
};

struct search {
    struct cms_query *query;
    enum record_form form;
    struct groups groups;
    bool count, nodeset, no_pager;
    bool none; /* the count is 0 */
};

static void take_option(struct search *search, int code)
{
    switch (code) {
    case 'n':
    case 'C':
        command_number(code == 'n' ? "-n" : "-C", 0, INT64_MAX);
        filter_options_add(search->query, code == 'n' ? "limit" : "context", optarg);
        break;
    case OPTION_COUNT:
    case OPTION_NODESET:
        *(code == OPTION_COUNT ? &search->count : &search->nodeset) = true;
        filter_options_add(search->query, code == OPTION_COUNT ? "count" : "nodeset", "1");
        break;
    case OPTION_BY:
        groups_add_keys(&search->groups, optarg);
        break;
    case OPTION_WITH_PATTERN:
    case OPTION_NEW:
        filter_options_add(search->query, code == OPTION_NEW ? "new" : "with_pattern", "1");
        break;
    case OPTION_JSON:
    case OPTION_RAW:
        show_choose_form(&search->form, code == OPTION_JSON ? FORM_JSON : FORM_RAW);
        break;
    case OPTION_NO_PAGER:
        search->no_pager = true;
        break;
    default:
        filter_options_take(search->query, code);
    }
}

static void add_group_keys(struct search *search)
{
    struct span names = buffer_span(&search->groups.names);
    struct buffer list = { 0 };

    for (size_t i = 0; i + 1 < names.len; i++)
        buffer_add_char(&list, names.data[i] ? names.data[i] : ',');
    if (names.len)
        filter_options_add(search->query, "by", buffer_text(&list));
    buffer_release(&list);
}

static void show_one_record(struct cms_row *row, struct output *output, void *context)
{
    show_record(output, ((struct search *)context)->form, row);
}

static void show_total(struct cms_row *row, struct output *output, void *context)
{
    struct search *search = context;

    search->none = cms_row_number(row, "count") == 0;
    if (search->form == FORM_JSON) {
        session_show_json(row, output, NULL);
    } else if (search->count || !search->none) {
        output_add(output, COLOUR_NONE, span_of(cms_row_text(row, search->count ? "count" : "nodes")));
        output_end_line(output);
    }
}

static int run(struct search *search, struct cms *cms)
{
    struct row_handler handler = { .row = show_one_record, .context = search };
    bool is_total = search->count || search->nodeset;
    struct output output;
    struct cms_error err;

    if (is_total)
        handler.row = show_total;
    else if (search->groups.key_count && search->form == FORM_TEXT)
        handler = (struct row_handler){ groups_show_row, groups_show_rest, .context = &search->groups };
    output_open(&output, search->form != FORM_TEXT || is_total ? OUTPUT_DATA
                         : search->no_pager                    ? OUTPUT_TEXT
                                                               : OUTPUT_PAGED);
    int status = session_show(cms_search(cms, search->query, &err), &err, &output, &handler);
    return status == EXIT_DONE && search->none ? EXIT_NOTHING : status;
}

int command_search(int argc, char **argv)
{
    struct search search = { .query = filter_options_create() };
    struct cms *cms = NULL;
    int code, status = EXIT_TROUBLE;

    while ((code = command_next_option(argc, argv, &syntax)) != -1)
        take_option(&search, code);
    filter_options_take_texts(search.query, argc, argv);
    add_group_keys(&search);

    int summaries = search.count + search.nodeset + (search.groups.key_count > 0);
    if (summaries > 1)
        command_misuse("--count, --by and --nodeset exclude each other");
    else if (summaries && search.form == FORM_RAW)
        command_misuse("--raw prints messages, so it goes with none of --count, --by and --nodeset");
    else if ((cms = session_open()))
        status = run(&search, cms);
    cms_close(cms);
    groups_release(&search.groups);
    cms_query_destroy(search.query);
    return status;
}
