/* anomaly.c - compares a reading with its own past and with its peers. A busy node runs hotter than an idle
 * one, so it is only ever compared with itself when busy, and with other busy nodes. */
#include "stated/readings/private.h"

#include "server/memory.h"

#include <math.h>

enum {
    PAST_VALUES = 16,
    PAST_NEEDED = 12,
    PAST_STRIDE = 12 /* once it is full, one value in so many replaces the oldest */
};

struct past {
    float values[PAST_VALUES];
    uint8_t count, oldest, skipped;
};

struct pasts {
    struct past idle, busy;
};

struct peer {
    uint64_t group;
    const struct host *host;
    struct reading *reading;
};

/* It takes two values in a row to raise a finding, and two within half the threshold to clear it. */
static void judge(struct board *board, const struct host *host, struct reading *reading, struct usual usual,
                  struct judgement judgement, int64_t now)
{
    double threshold = (double)board->settings->threshold;
    double score = usual_score(usual, reading->mean), before = usual_score(usual, reading->previous);

    judgement.value = reading->mean;
    judgement.usual = usual.median;
    judgement.score = score;
    if ((score > threshold && before > threshold) || (score < -threshold && before < -threshold))
        finding_raise(board, host, reading, &judgement, now);
    else if (reading->has_finding && fabs(score) < threshold / 2 && fabs(before) < threshold / 2)
        finding_clear(board, host, reading, &judgement);
}

/* A wild value enters only at the slow pace, so a new level takes hours to become the usual one. */
static void learn(struct past *past, float value, bool is_wild)
{
    if ((past->count == PAST_VALUES || is_wild) && ++past->skipped < PAST_STRIDE)
        return;
    past->skipped = 0;
    if (past->count < PAST_VALUES) {
        past->values[past->count++] = value;
    } else {
        past->values[past->oldest] = value;
        past->oldest = (past->oldest + 1) % PAST_VALUES;
    }
}

void anomaly_follow_past(struct board *board, const struct host *host, struct reading *reading, bool is_fresh,
                         int64_t now)
{
    if (!reading->pasts)
        reading->pasts = memory_alloc(1, sizeof(*reading->pasts));
    struct past *past = reading->is_busy ? &reading->pasts->busy : &reading->pasts->idle, sorted = *past;
    bool is_wild = false;

    if (past->count >= PAST_NEEDED) {
        struct usual usual = usual_of(sorted.values, sorted.count, reading->gauge->least);
        is_wild = fabs(usual_score(usual, reading->mean)) > (double)board->settings->threshold;
        if (is_fresh)
            judge(board, host, reading, usual, (struct judgement){ AGAINST_PAST, .count = past->count }, now);
    }
    if (!isnan(reading->previous)) /* the first value after a change of work may be from before it */
        learn(past, reading->mean, is_wild);
}

/* Counts a node's comparable readings in their gauges and, given peers, puts each at its gauge's count. */
static void place_peers(const struct host *host, uint32_t type, struct peer *peers, int64_t now)
{
    for (struct source *source = host->sources; source; source = source->next) {
        for (size_t i = 0; source->time > now - FRESH_FOR && i < source->count; i++) {
            struct reading *reading = &source->readings[i];
            if (!reading->pasts || reading->summary != source->summary)
                continue;
            size_t place = reading->gauge->peers_end++;
            if (peers)
                peers[place] = (struct peer){ (uint64_t)type << 1 | reading->is_busy, host, reading };
        }
    }
}

static int compare_groups(const void *first, const void *second)
{
    const struct peer *a = first, *b = second;

    return (a->group > b->group) - (a->group < b->group);
}

static void compare_gauge(struct board *board, struct peer *peers, size_t count, int64_t now)
{
    float *values = memory_alloc(count, sizeof(*values));

    qsort(peers, count, sizeof(*peers), compare_groups);
    for (size_t start = 0, end = 0; start < count; start = end) {
        for (; end < count && peers[end].group == peers[start].group; end++)
            values[end] = peers[end].reading->mean;
        if (end - start < (size_t)board->settings->min_peers)
            continue;
        struct usual usual = usual_of(values + start, end - start, peers->reading->gauge->least);
        for (size_t i = start; i < end; i++)
            judge(board, peers[i].host, peers[i].reading, usual,
                  (struct judgement){ AGAINST_PEERS, .count = end - start - 1 }, now);
    }
    free(values);
}

/* A counting sort brings the readings of each gauge together. */
void board_compare(struct board *board, uint32_t (*type_of)(void *context, const char *host), void *context,
                   int64_t now)
{
    size_t total = 0, start = 0;

    board_forget_silent(board, now);
    finding_forget_old(board, now);
    for (const struct host *host = board->hosts; host; host = host->hh.next)
        place_peers(host, 0, NULL, now);
    for (struct gauge *gauge = board->gauges; gauge; gauge = gauge->hh.next) {
        size_t count = gauge->peers_end;
        gauge->peers_end = total;
        total += count;
    }
    struct peer *peers = memory_alloc(total, sizeof(*peers));
    for (const struct host *host = board->hosts; host; host = host->hh.next)
        place_peers(host, type_of(context, host->name), peers, now);
    for (struct gauge *gauge = board->gauges; gauge; gauge = gauge->hh.next) {
        if (gauge->peers_end - start >= (size_t)board->settings->min_peers)
            compare_gauge(board, peers + start, gauge->peers_end - start, now);
        start = gauge->peers_end;
        gauge->peers_end = 0;
    }
    free(peers);
}
