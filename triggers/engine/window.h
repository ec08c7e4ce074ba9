/* window.h - the recent matches of one key of a threshold, oldest first. Zeroed, it is empty. */
#ifndef TRIGGERS_ENGINE_WINDOW_H
#define TRIGGERS_ENGINE_WINDOW_H

#include "triggers/engine/alert.h"
#include "triggers/engine/table.h"

struct hit {
    struct hit *prev, *next;
    int64_t time;
    struct sighting *sighting; /* only of those recent enough to be evidence */
    struct span node, value;   /* the value is empty unless distinct ones are counted */
    unsigned depth;
    bool trusted, is_saved;
    UT_hash_handle hh;
};

struct window {
    struct hit *hits, *by_value;
    size_t count, bytes;
};

/* Copies the hit's spans, and takes over its sighting. It replaces an earlier hit with the same value. */
void window_add_hit(struct window *window, const struct hit *hit);
/* Drops the hits of this time and before. */
void window_expire(struct window *window, int64_t time);
/* Drops the oldest hits until at most count are left. */
void window_trim(struct window *window, size_t count);
/* Moves every hit into the alert. */
void window_drain(struct window *window, struct alert *alert);

#endif
