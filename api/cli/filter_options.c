#include "cli/filter_options.h"

#include "cli/session.h"

enum {
    OPTION_WORD = OPTION_FIRST,
    OPTION_NOT,
    OPTION_FACILITY,
    OPTION_SOURCE,
    OPTION_TYPE,
    OPTION_FIELD,
    OPTION_JOB,
    OPTION_NODE_STATE,
    OPTION_TRUSTED,
    OPTION_UNTRUSTED,
    OPTION_SINCE,
    OPTION_UNTIL,
    OPTION_RECEIVED,
    OPTION_TIMEOUT
};

/* An option is the API's parameter of the same name, but for those in filter_options_take(). */
const struct option filter_options[] = {
    { "ignore-case", no_argument, NULL, 'i' },
    { "word", no_argument, NULL, OPTION_WORD },
    { "regex", required_argument, NULL, 'e' },
    { "not", required_argument, NULL, OPTION_NOT },
    { "nodes", required_argument, NULL, 'w' },
    { "program", required_argument, NULL, 't' },
    { "severity", required_argument, NULL, 'p' },
    { "facility", required_argument, NULL, OPTION_FACILITY },
    { "source", required_argument, NULL, OPTION_SOURCE },
    { "type", required_argument, NULL, OPTION_TYPE },
    { "field", required_argument, NULL, OPTION_FIELD },
    { "job", required_argument, NULL, OPTION_JOB },
    { "node-state", required_argument, NULL, OPTION_NODE_STATE },
    { "trusted", no_argument, NULL, OPTION_TRUSTED },
    { "untrusted", no_argument, NULL, OPTION_UNTRUSTED },
    { "since", required_argument, NULL, OPTION_SINCE },
    { "until", required_argument, NULL, OPTION_UNTIL },
    { "received", no_argument, NULL, OPTION_RECEIVED },
    { "timeout", required_argument, NULL, OPTION_TIMEOUT },
    { 0 },
};

struct cms_query *filter_options_create(void)
{
    struct cms_error err;
    struct cms_query *query = cms_query_create(&err);

    if (!query)
        exit(command_fail("%s", err.text));
    return query;
}

void filter_options_add(struct cms_query *query, const char *key, const char *value)
{
    struct cms_error err;

    if (cms_query_add(query, key, value, &err) < 0)
        exit(command_fail("%s", err.text));
}

void filter_options_take(struct cms_query *query, int code)
{
    if (code == OPTION_TIMEOUT)
        session_take_timeout();
    else if (code == OPTION_UNTRUSTED)
        filter_options_add(query, "trusted", "0");
    else if (code == OPTION_NODE_STATE)
        filter_options_add(query, "node_state", optarg);
    else
        filter_options_add(query, code == 'i' ? "ignore_case" : command_option_name(filter_options, code),
                           optarg ? optarg : "1");
}

void filter_options_take_texts(struct cms_query *query, int argc, char **argv)
{
    for (int i = optind; i < argc; i++)
        filter_options_add(query, "text", argv[i]);
}
