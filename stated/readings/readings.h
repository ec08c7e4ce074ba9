/* readings.h - keeps a mirror's board of readings. Every mirror follows the log for itself, since readings
 * are too many and too fleeting for the change log. Only the holder of the events' lease reports anomalies.
 * Threads: thread-safe. Never call it under ledger_lock(). */
#ifndef STATED_READINGS_READINGS_H
#define STATED_READINGS_READINGS_H

#include "common/buffer.h"

#include <jansson.h>

struct mirror;
struct readings;

struct readings *readings_start(struct mirror *mirror);
/* NULL is fine. */
void readings_stop(struct readings *all);

/* Appends the member "readings" of a node, with a comma before it. */
void readings_show(struct readings *all, const char *node, struct buffer *out);
void readings_add_status(struct readings *all, json_t *status, json_t *problems);

#endif
