/* filter_regex.h - regular expressions over messages, which need not be UTF-8.
 * Threads: a regex is only read. Each thread matches with a regex_scratch of its own. */
#ifndef COMMON_FILTER_REGEX_H
#define COMMON_FILTER_REGEX_H

#include "common/buffer.h"
#include "common/error.h"
#include "common/string_table.h"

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

/* Lowers the work limit of a scratch, which suits a search of the longest message. */
void regex_scratch_limit(struct regex_scratch *scratch, uint32_t steps);

enum {
    REGEX_GROUPS_MAX = 31 /* later groups capture nothing */
};

/* The named groups in the order of their names, of which two may be equal; NULL past the last. */
const char *regex_group_name(const struct regex *regex, size_t index, unsigned *number);
/* What a group captured in the match that scratch has just found; empty if it took no part. */
struct span regex_captured(const struct regex_scratch *scratch, struct span subject, unsigned number);

/* Appends a pattern that matches the text, which is UTF-8. */
void regex_add_quoted(struct buffer *pattern, struct span text);

/* Appends the longest text that every match of a valid pattern surely holds, or nothing. *ignore_case starts
 * as the pattern's option and ends as the text's, which is then ASCII in lower case. */
void regex_add_literal(struct buffer *out, struct span pattern, bool *ignore_case);

/* Texts of which every match surely holds one. Zeroed, there are none. */
struct regex_clue {
    struct string_table texts;
    size_t shortest;
    bool ignore_case; /* as above */
};

/* Unlike regex_add_literal(), it looks into groups and alternatives. The caller releases the texts. */
struct regex_clue regex_find_clue(struct span pattern, bool ignore_case);
/* Keeps in best the one whose shortest text is longer, and releases the other. */
void regex_clue_keep_better(struct regex_clue *best, struct regex_clue *other);
/* Returns false without memory. */
bool regex_clue_add(struct regex_clue *clue, struct span text);

#endif
