/* matcher.h - a match, compiled: whether it takes a record, and what it captures. It borrows the match. */
#ifndef TRIGGERS_ENGINE_MATCHER_H
#define TRIGGERS_ENGINE_MATCHER_H

#include "common/filter_regex.h"
#include "triggers/language/match.h"

/* How much work a regex may do on a line, in PCRE2's steps. */
enum matcher_effort {
    EFFORT_FULL = 500000, /* several for each byte of the longest message */
    EFFORT_LOW = 10000,
};

/* Zeroed, it stands for no match at all. */
struct matcher {
    const struct match *match;
    struct filter *filter; /* all but the regexes */
    struct matcher_regex *regexes;
};

void matcher_init(struct matcher *matcher, const struct match *match);
void matcher_release(struct matcher *matcher);
void matcher_use_inventory(struct matcher *matcher, const struct inventory *inventory);

/* For a record that the filter takes. Replaces captures, which are kept as fields are. */
enum regex_result matcher_run_regexes(const struct matcher *matcher, struct span message,
                                      enum matcher_effort effort, struct regex_scratch *scratch,
                                      struct buffer *captures);

#endif
