/* clocks.c - each message limits the difference of two offsets. Shortest paths through those limits give
 * offsets that suit all hosts at once, where fitting pair by pair could break the order around a ring. */
#include "logmgr/trace/path/clocks_private.h"
#include "server/memory.h"

#include <math.h>

int64_t path_clock_correct(const struct path_clock *clock, int64_t time)
{
    return time + clock->offset + llround(clock->drift * (double)(time - clock->origin));
}

/* Floyd and Warshall's. False if the limits contradict each other. */
static bool tighten(int64_t *limits, size_t count)
{
    for (size_t via = 0; via < count; via++) {
        for (size_t a = 0; a < count; a++) {
            int64_t first = limits[a * count + via];
            for (size_t b = 0; first != NO_LIMIT && b < count; b++) {
                int64_t second = limits[via * count + b], sum;
                if (second != NO_LIMIT && !__builtin_add_overflow(first, second, &sum) &&
                    sum < limits[a * count + b])
                    limits[a * count + b] = sum;
            }
            if (limits[a * count + a] < 0)
                return false;
        }
    }
    return true;
}

/* With slack, a message may arrive that much too early. All offsets are still 0. */
static bool find_limits(struct fit *fit, int64_t slack)
{
    for (size_t i = 0; i < fit->count * fit->count; i++)
        fit->limits[i] = i / fit->count == i % fit->count ? 0 : NO_LIMIT;
    for (size_t i = 0; i < fit->message_count; i++) {
        const struct path_message *message = &fit->messages[i];
        int64_t *limit = &fit->limits[message->from * fit->count + message->to];
        int64_t room = room_of(fit, message) + slack;
        if (room < *limit)
            *limit = room;
    }
    return tighten(fit->limits, fit->count);
}

/* The offsets that the host may have, if other has this one. */
static void narrow(const struct fit *fit, size_t host, size_t other, int64_t *low, int64_t *high)
{
    int64_t offset = fit->clocks[other].offset;
    int64_t above = fit->limits[host * fit->count + other], below = fit->limits[other * fit->count + host];
    if (above != NO_LIMIT && offset + above < *high)
        *high = offset + above;
    if (below != NO_LIMIT && offset - below > *low)
        *low = offset - below;
}

/* A clock that is not shown to be wrong is left alone. Otherwise both directions are taken as equally fast.
 */
static int64_t choose_offset(int64_t low, int64_t high)
{
    if (low <= 0 && high >= 0)
        return 0;
    if (low == INT64_MIN || high == INT64_MAX)
        return low > 0 ? low : high;
    return low + (high - low) / 2;
}

/* As the limits are tight, any choice within them leaves room for the hosts that follow. */
static void choose_offsets(struct fit *fit)
{
    for (size_t host = 0; host < fit->count; host++) {
        struct path_clock *clock = &fit->clocks[host];
        int64_t low = INT64_MIN, high = INT64_MAX;
        narrow(fit, host, fit->reference, &low, &high);
        clock->offset_min = low;
        clock->offset_max = high;
        for (size_t other = 0; other < host; other++)
            narrow(fit, host, other, &low, &high);
        clock->offset = choose_offset(low, high);
    }
}

void path_clocks_fit(struct path_clock *clocks, size_t host_count, size_t reference,
                     const struct path_message *messages, size_t message_count)
{
    struct fit fit = {
        .clocks = clocks,
        .count = host_count,
        .reference = reference,
        .messages = memory_alloc(message_count, sizeof(*messages)),
        .message_count = message_count,
        .limits = memory_alloc(host_count * host_count, sizeof(int64_t)),
    };
    memset(clocks, 0, host_count * sizeof(*clocks));
    for (size_t i = 0; i < message_count; i++) {
        fit.messages[i] = messages[i];
        clocks[messages[i].from].origin = messages[i].sent;
        clocks[messages[i].to].origin = messages[i].received;
    }
    if (!find_limits(&fit, 0)) {
        clocks_fit_drifts(&fit);
        for (int64_t slack = 0; !find_limits(&fit, slack);)
            slack += slack / 2 + 1000;
    }
    choose_offsets(&fit);
    free(fit.limits);
    free(fit.messages);
}
