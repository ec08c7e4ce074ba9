/* filter_regex.h - regular expressions over messages, which need not be UTF-8. Private to filter*.c.
 * Threads: a regex is only read. Each thread matches with a regex_scratch of its own. */
#ifndef COMMON_FILTER_REGEX_H
#define COMMON_FILTER_REGEX_H

#include "common/buffer.h"
#include "common/error.h"

struct regex;
struct regex *regex_create(struct span pattern, bool ignore_case, struct cms_error *err);
void regex_destroy(struct regex *regex);

struct regex_scratch;
struct regex_scratch *regex_scratch_create(void);
void regex_scratch_destroy(struct regex_scratch *scratch);

enum regex_result {
    REGEX_NO_MATCH,
    REGEX_MATCH,
    REGEX_GAVE_UP, /* at the work limit */
};

enum regex_result regex_match(const struct regex *regex, struct span subject, struct regex_scratch *scratch);

/* Appends a pattern that matches the text, which is UTF-8. */
void regex_add_quoted(struct buffer *pattern, struct span text);

/* Appends the longest text that every match of a valid pattern surely holds, or nothing. *ignore_case starts
 * as the pattern's option and ends as the text's, which is then ASCII in lower case. */
void regex_add_literal(struct buffer *out, struct span pattern, bool *ignore_case);

#endif
