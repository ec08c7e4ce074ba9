/* word_test.h - what a block's word filter must hold if any record in it matches a filter. */
#ifndef LOGMGR_QUERY_WORD_TEST_H
#define LOGMGR_QUERY_WORD_TEST_H

#include "common/filter.h"

struct word_test;

/* NULL if the filter allows no such test. */
struct word_test *word_test_create(const struct filter *filter);
void word_test_destroy(struct word_test *test);

bool word_test_passes(const struct word_test *test, struct span word_filter);

#endif
