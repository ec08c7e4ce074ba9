/* word_test.h - what a block's word filter must hold if any record in it matches a filter. */
#ifndef LOGMGR_QUERY_WORD_TEST_H
#define LOGMGR_QUERY_WORD_TEST_H

#include "logmgr/join/job_scope.h"

struct word_test;

/* NULL if the filter allows no such test. */
struct word_test *word_test_create(const struct filter *filter);
/* The same, for a block from a time when none of the jobs had nodes: it must hold one of their own records.
 */
struct word_test *word_test_create_for_jobs(const struct filter *filter, const struct job_scope *scope);
void word_test_destroy(struct word_test *test);

bool word_test_passes(const struct word_test *test, struct span word_filter);

#endif
