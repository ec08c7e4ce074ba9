/* soon.h - waiting for what another thread or process brings about. */
#ifndef TESTS_UNIT_SOON_H
#define TESTS_UNIT_SOON_H

#include "unit.h"

#include "common/clock.h"

#include <unistd.h>

#define assert_soon(condition)                                                                               \
    for (int64_t give_up = clock_steady() + 60 * USEC_PER_SEC; !(condition); usleep(1000))                   \
    assert_true(clock_steady() < give_up)

#endif
