/* filter_options.h - the FILTER that search, tail and export share, read into a query.
 * A bad option, or no memory, ends the process. */
#ifndef CLI_FILTER_OPTIONS_H
#define CLI_FILTER_OPTIONS_H

#include "cli/command.h"

#include <cms/query.h>

/* A command's own codes start here. */
enum {
    OPTION_AFTER_FILTER = OPTION_FIRST + 64
};

extern const struct option filter_options[];

#define FILTER_HELP                                                                                          \
    "Filter (every TEXT is a literal part of the message, and all must match):\n"                            \
    "  -i, --ignore-case      match TEXT, --not and --regex in any letter case\n"                            \
    "      --word             match TEXT as whole words\n"                                                   \
    "  -e, --regex RE         the message matches this Perl-style expression\n"                              \
    "      --not TEXT         the message does not hold this\n"                                              \
    "  -w, --nodes NODESET    from these hosts, such as nid[00001-00064] or the cabinet c4-2\n"              \
    "  -t, --program P        from this program\n"                                                           \
    "  -p, --severity S       this or worse: emerg alert crit err warning notice info debug\n"               \
    "      --facility F, --source S, --type T, --field K=V\n"                                                \
    "      --job ID           the job's own records, and what its nodes logged while it ran\n"               \
    "      --node-state S     from nodes that are now in this state\n"                                       \
    "      --trusted, --untrusted\n"                                                                         \
    "      --since TIME       from 2026-12-24, '2026-12-24 13:05', 13:05, today or an age: 2h\n"             \
    "      --until TIME       and before this\n"                                                             \
    "      --received         compare those with the arrival, not with the sender's stamp\n"                 \
    "      --timeout AGE      give up on a daemon that is silent for this long\n"

struct cms_query *filter_options_create(void);
/* Takes the option that command_next_option() just returned, which is one of filter_options. */
void filter_options_take(struct cms_query *query, int code);
/* Takes the operands as TEXT. */
void filter_options_take_texts(struct cms_query *query, int argc, char **argv);
void filter_options_add(struct cms_query *query, const char *key, const char *value);

#endif
