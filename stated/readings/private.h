/* private.h - the inside of the board. */
#ifndef STATED_READINGS_PRIVATE_H
#define STATED_READINGS_PRIVATE_H

#include "common/clock.h"
#include "stated/readings/board.h"
#include "stated/readings/usual.h"

#include <uthash.h>

/* Older readings are shown, but not compared. */
#define FRESH_FOR (3600 * USEC_PER_SEC)

/* What the readings of one name and unit share. */
struct gauge {
    UT_hash_handle hh;
    size_t users;
    size_t peers_end; /* board_compare()'s */
    bool is_watched;
    struct least_spread least;
    const char *unit; /* follows the name's NUL */
    char name[];
};

struct reading {
    struct gauge *gauge;
    struct pasts *pasts; /* NULL unless watched */
    double value;
    float mean, previous; /* the mean before; NAN if the node was idle then and is busy now, or the reverse */
    uint32_t summary;     /* the last that had it, by its number in the source */
    bool is_busy;
    bool has_finding; /* or once had; it spares most look-ups */
};

/* One monitor of one node. */
struct source {
    struct source *next;
    int64_t time, received; /* of its last summary */
    uint32_t summary;
    struct reading *readings;
    size_t count;
    char name[];
};

struct host {
    UT_hash_handle hh;
    struct source *sources;
    size_t reading_count;
    int64_t received;
    bool is_busy;
    char name[];
};

enum against {
    AGAINST_PEERS,
    AGAINST_PAST,
    AGAINST_KINDS
};

struct board {
    const struct readings_settings *settings;
    struct host *hosts;
    struct gauge *gauges;
    struct finding *findings;
    size_t reading_count;
    int64_t dropped_at;
};

/* anomaly.c */

/* Compares a new value with the reading's past, if it is fresh, and learns from it. */
void anomaly_follow_past(struct board *board, const struct host *host, struct reading *reading, bool is_fresh,
                         int64_t now);

/* finding.c */

struct judgement {
    enum against against;
    double value, usual, score;
    size_t count; /* of the values that it was compared with */
};

void finding_raise(struct board *board, const struct host *host, struct reading *reading,
                   const struct judgement *judgement, int64_t now);
void finding_clear(struct board *board, const struct host *host, struct reading *reading,
                   const struct judgement *judgement);
bool finding_exists(const struct board *board, const char *host, const char *reading);
/* Takes a record that reported one, and returns the name of its reading, or NULL if it was no news. */
const char *finding_take_report(struct board *board, const struct record *record, bool is_anomaly);
/* Appends the member "anomaly", with a comma before it, if the reading has one. */
void finding_show(const struct board *board, const char *host, const char *reading, struct buffer *out);
size_t finding_count_open(const struct board *board);
void finding_forget_old(struct board *board, int64_t now);
void finding_destroy_all(struct board *board);

/* board.c */

void board_forget_silent(struct board *board, int64_t now);

#endif
