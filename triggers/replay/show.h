/* show.h - what a trial prints. Firings go to standard output, and the rest to standard error. */
#ifndef TRIGGERS_REPLAY_SHOW_H
#define TRIGGERS_REPLAY_SHOW_H

#include "triggers/engine/engine.h"

void show_firing(const struct firing *firing, bool is_json);
void show_notice(const struct record *record);
/* A line for each rule that was not idle, with why its matches did not fire. */
void show_summary(const struct rules *rules, const struct engine *engine, int64_t firings);

#endif
