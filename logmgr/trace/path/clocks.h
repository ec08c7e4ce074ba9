/* clocks.h - puts several hosts on one clock, such that every message arrives after it was sent. */
#ifndef TRACE_PATH_CLOCKS_H
#define TRACE_PATH_CLOCKS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Each time is on its own host's clock. */
struct path_message {
    uint32_t from, to;
    int64_t sent, received;
};

struct path_clock {
    int64_t origin, offset; /* the host's time origin is origin + offset on the common clock */
    double drift;           /* what is added besides, for each nanosecond since origin */
    /* Given the drifts, the offsets that the messages allow; INT64_MIN and INT64_MAX where none bounds it. */
    int64_t offset_min, offset_max;
};

/* Fills in a clock for each host. The reference's is the common one. If no steady clocks can order all the
 * messages, some still arrive early, by little more than they must. */
void path_clocks_fit(struct path_clock *clocks, size_t host_count, size_t reference,
                     const struct path_message *messages, size_t message_count);

int64_t path_clock_correct(const struct path_clock *clock, int64_t time);

#endif
