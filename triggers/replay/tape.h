/* tape.h - records kept in memory, to be played in the order of their stamps. Zeroed, it is empty. */
#ifndef TRIGGERS_REPLAY_TAPE_H
#define TRIGGERS_REPLAY_TAPE_H

#include "triggers/engine/engine.h"

struct tape {
    struct tape_entry *entries;
    size_t count, capacity;
};

void tape_add(struct tape *tape, const struct record *record);
/* Records with equal stamps keep their order. */
void tape_play(struct tape *tape, struct engine *engine);
void tape_release(struct tape *tape);

#endif
