/* archive.h - numbers, bytes, sightings and alerts as the engine saves them. Each put has its take.
 * Errors: a take that finds no such thing sets failed, and gives something empty but sound. */
#ifndef TRIGGERS_ENGINE_ARCHIVE_H
#define TRIGGERS_ENGINE_ARCHIVE_H

#include "triggers/engine/alert.h"
#include "triggers/engine/moments.h"

struct archive {
    struct span rest;
    bool failed;
};

void archive_put_number(struct buffer *out, int64_t number);
int64_t archive_take_number(struct archive *in);

/* A list is a true before each item, and a false at its end. */
void archive_put_flag(struct buffer *out, bool flag);
bool archive_take_flag(struct archive *in);

void archive_put_bytes(struct buffer *out, struct span bytes);
struct span archive_take_bytes(struct archive *in);

/* Only the latest new_count are put. The taker has the others already, and drops those that have gone. */
void archive_put_moments(struct buffer *out, const struct moments *moments, size_t new_count);
void archive_take_moments(struct archive *in, struct moments *moments);

/* These may be NULL. The taker owns what it gets. */
void archive_put_sighting(struct buffer *out, const struct sighting *sighting);
struct sighting *archive_take_sighting(struct archive *in);
void archive_put_alert(struct buffer *out, const struct alert *alert);
struct alert *archive_take_alert(struct archive *in);

#endif
