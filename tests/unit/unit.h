/* unit.h - what every unit test includes: cmocka, spans in assertions, and seeded random numbers. */
#ifndef TESTS_UNIT_UNIT_H
#define TESTS_UNIT_UNIT_H

#include "common/span.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>

#include <cmocka.h>

#define assert_span_equal(actual, expected) check_span((actual), (expected), __FILE__, __LINE__)
#define assert_span_is(actual, text) assert_span_equal(actual, span_of(text))

static inline void check_span(struct span actual, struct span expected, const char *file, int line)
{
    if (!span_equal(actual, expected))
        fail_msg("%s:%d: \"%.*s\" is not \"%.*s\"", file, line, (int)actual.len,
                 actual.len ? actual.data : "", (int)expected.len, expected.len ? expected.data : "");
}

/* SplitMix64: the same numbers from a seed on every machine. */
static inline uint64_t random_next(uint64_t *seed)
{
    uint64_t mixed = *seed += UINT64_C(0x9e3779b97f4a7c15);
    mixed = (mixed ^ mixed >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    mixed = (mixed ^ mixed >> 27) * UINT64_C(0x94d049bb133111eb);
    return mixed ^ mixed >> 31;
}

static inline size_t random_below(uint64_t *seed, size_t limit)
{
    return random_next(seed) % limit;
}

#endif
