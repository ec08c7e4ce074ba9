/* clocks_drift.c - how fast each clock runs: from pairs of hosts that talk both ways, then mended until no
 * ring of messages comes back before it left. */
#include "logmgr/trace/path/clocks_private.h"
#include "server/memory.h"

#include <math.h>

/* Twice the most by which NTP will slew a clock. */
#define DRIFT_MAX 1e-3
#define MENDS_MAX 2000

/* The messages between two hosts, in both directions. */
struct pair {
    const struct path_message *messages;
    size_t count;
    uint32_t a, b;
    double drift;    /* of b, to bring it to a's rate */
    int64_t overlap; /* for how long messages went both ways */
};

/* The shortest round trip that remains with this drift: negative if no offset can order the messages. */
static double round_trip(const struct pair *pair, double drift)
{
    const struct path_message *first = pair->messages;
    int64_t origin_a = first->from == pair->a ? first->sent : first->received;
    int64_t origin_b = first->from == pair->a ? first->received : first->sent;
    double there = INFINITY, back = INFINITY;
    for (const struct path_message *message = first; message < first + pair->count; message++) {
        bool from_a = message->from == pair->a;
        double on_a = (double)((from_a ? message->sent : message->received) - origin_a);
        double on_b = (double)((from_a ? message->received : message->sent) - origin_b) * (1 + drift);
        if (from_a)
            there = fmin(there, on_b - on_a);
        else
            back = fmin(back, on_a - on_b);
    }
    return there + back;
}

/* The round trip is a minimum of straight lines, and so has one peak. */
static double best_drift(const struct pair *pair)
{
    double low = -DRIFT_MAX, high = DRIFT_MAX;
    while (high - low > 1e-13) {
        double third = (high - low) / 3;
        if (round_trip(pair, low + third) < round_trip(pair, high - third))
            low += third;
        else
            high -= third;
    }
    return (low + high) / 2;
}

static void measure_pair(struct pair *pair)
{
    int64_t first[2] = { INT64_MAX, INT64_MAX }, last[2] = { INT64_MIN, INT64_MIN };
    for (size_t i = 0; i < pair->count; i++) {
        bool from_a = pair->messages[i].from == pair->a;
        int64_t time = from_a ? pair->messages[i].sent : pair->messages[i].received;
        first[from_a] = time < first[from_a] ? time : first[from_a];
        last[from_a] = time > last[from_a] ? time : last[from_a];
    }
    int64_t start = first[0] > first[1] ? first[0] : first[1], end = last[0] < last[1] ? last[0] : last[1];
    bool bounded = round_trip(pair, -DRIFT_MAX) < 0 && round_trip(pair, DRIFT_MAX) < 0;
    pair->overlap = end > start ? end - start : 0;
    pair->drift = bounded || round_trip(pair, 0) < 0 ? best_drift(pair) : 0;
}

static uint64_t pair_key(const struct path_message *message)
{
    uint64_t from = message->from, to = message->to;
    return from < to ? from << 32 | to : to << 32 | from;
}

static int compare_messages(const void *left, const void *right)
{
    return (pair_key(left) > pair_key(right)) - (pair_key(left) < pair_key(right));
}

static struct pair *list_pairs(struct fit *fit, size_t *count)
{
    struct pair *pairs = NULL;
    size_t capacity = 0;
    qsort(fit->messages, fit->message_count, sizeof(struct path_message), compare_messages);
    for (size_t start = 0, end = 0; start < fit->message_count; start = end) {
        const struct path_message *first = &fit->messages[start];
        while (end < fit->message_count && pair_key(&fit->messages[end]) == pair_key(first))
            end++;
        pairs = memory_grow(pairs, *count, &capacity, sizeof(*pairs));
        pairs[*count] = (struct pair){ first, end - start, first->from, first->to, 0, 0 };
        measure_pair(&pairs[(*count)++]);
    }
    return pairs;
}

/* Rates spread from the reference along the pairs that talked longest, as those pin a drift best. */
static void fit_pairs(struct fit *fit)
{
    size_t pair_count = 0;
    struct pair *pairs = list_pairs(fit, &pair_count);
    bool *done = memory_alloc(fit->count, sizeof(bool));
    done[fit->reference] = true;
    for (;;) {
        const struct pair *best = NULL;
        for (size_t i = 0; i < pair_count; i++)
            if (done[pairs[i].a] != done[pairs[i].b] && (!best || pairs[i].overlap > best->overlap))
                best = &pairs[i];
        if (!best)
            break;
        double *a = &fit->clocks[best->a].drift, *b = &fit->clocks[best->b].drift;
        if (done[best->a])
            *b = (1 + *a) * (1 + best->drift) - 1;
        else
            *a = (1 + *b) / (1 + best->drift) - 1;
        done[best->a] = done[best->b] = true;
    }
    free(done);
    free(pairs);
}

/* Leaves in by[host] the message that last lowered the host's bound, as Bellman and Ford do. Returns a host
 * on a ring whose rooms add up to less than nothing, or -1. */
static int64_t find_bad_ring(const struct fit *fit, const struct path_message **by)
{
    const struct path_message **tightest = memory_alloc(fit->count * fit->count, sizeof(void *));
    int64_t *bounds = memory_alloc(fit->count, sizeof(*bounds)), lowered = 0;
    for (size_t i = 0; i < fit->message_count; i++) {
        const struct path_message *message = &fit->messages[i];
        size_t link = message->from * fit->count + message->to;
        int64_t room = room_of(fit, message);
        if (!tightest[link] || room < fit->limits[link]) {
            tightest[link] = message;
            fit->limits[link] = room;
        }
    }
    for (size_t round = 0; round < fit->count && lowered >= 0; round++) {
        lowered = -1;
        for (size_t link = 0; link < fit->count * fit->count; link++) {
            const struct path_message *message = tightest[link];
            int64_t bound;
            if (message && !__builtin_add_overflow(bounds[message->from], fit->limits[link], &bound) &&
                bound < bounds[message->to]) {
                bounds[message->to] = bound;
                by[lowered = message->to] = message;
            }
        }
    }
    for (size_t step = 0; lowered >= 0 && step < fit->count; step++)
        lowered = by[lowered]->from;
    free(bounds);
    free(tightest);
    return lowered;
}

/* Offsets cancel around a ring, so its room is linear in the drifts. This changes them by the least that
 * would close the gap, and half as much again, so as to land inside what fits. False if no real clock would
 * do. */
static bool mend_ring(struct fit *fit, const struct path_message *const *by, uint32_t first)
{
    double *slopes = memory_alloc(fit->count, sizeof(*slopes)), norm = 0;
    int64_t room = 0;
    uint32_t host = first;
    do {
        const struct path_message *message = by[host];
        room += room_of(fit, message) - 2; /* for rounding */
        slopes[host] += (double)(message->received - fit->clocks[host].origin);
        host = message->from;
        slopes[host] -= (double)(message->sent - fit->clocks[host].origin);
    } while (host != first);
    slopes[fit->reference] = 0;
    for (size_t i = 0; i < fit->count; i++)
        norm += slopes[i] * slopes[i];

    bool plausible = norm > 0;
    for (size_t i = 0; plausible && i < fit->count; i++) {
        fit->clocks[i].drift -= 1.5 * (double)room * slopes[i] / norm;
        plausible = fabs(fit->clocks[i].drift) <= DRIFT_MAX;
    }
    free(slopes);
    return plausible;
}

static bool mend_rings(struct fit *fit)
{
    const struct path_message **by = memory_alloc(fit->count, sizeof(void *));
    int64_t host = find_bad_ring(fit, by);
    for (int mends = 0; host >= 0 && mends < MENDS_MAX && mend_ring(fit, by, (uint32_t)host); mends++)
        host = find_bad_ring(fit, by);
    free(by);
    return host < 0;
}

void clocks_fit_drifts(struct fit *fit)
{
    fit_pairs(fit);
    if (mend_rings(fit))
        return;
    /* No drifts explain it, so none is claimed. */
    for (size_t i = 0; i < fit->count; i++)
        fit->clocks[i].drift = 0;
}
