/* veil.h - cursors for users without a role. A plain one would tell them how many records others have logged.
 * Threads: one at a time for each. */
#ifndef LOGMGR_QUERY_VEIL_H
#define LOGMGR_QUERY_VEIL_H

#include <stdbool.h>
#include <stdint.h>

struct veil;

/* The key comes from the journal's id, which is random, lasts as long as its positions, and is shown only to
 * those who may read everything. */
struct veil *veil_create(uint64_t journal);
/* NULL is fine. */
void veil_destroy(struct veil *veil);

/* Turns a position into the two halves of a cursor, which are different each time. */
void veil_cover(struct veil *veil, uint64_t position, uint64_t halves[2]);
/* Returns false for a cursor that this journal did not give. */
bool veil_lift(struct veil *veil, const uint64_t halves[2], uint64_t *position);

#endif
