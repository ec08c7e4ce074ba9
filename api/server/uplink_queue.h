/* uplink_queue.h - the beats and results of the last minutes, in order, for any number of uplinks to report.
 * A node's new beat replaces its last. Thread-safe. */
#ifndef SERVER_UPLINK_QUEUE_H
#define SERVER_UPLINK_QUEUE_H

#include "common/buffer.h"

#include <jansson.h>

struct uplink_queue;

struct uplink_queue *uplink_queue_create(void);
void uplink_queue_destroy(struct uplink_queue *queue);

/* heard is on clock_steady(). */
void uplink_queue_add_beat(struct uplink_queue *queue, const char *node, const json_t *beat, int64_t heard);
/* Either of result and error, which may be any bytes, may be NULL. Takes over the reference to result. */
void uplink_queue_add_result(struct uplink_queue *queue, const char *node, const char *task, json_t *result,
                             const char *error);

/* Whether anything was ever added. */
bool uplink_queue_is_used(struct uplink_queue *queue);
/* Appends the lines after *position, which starts at 0, up to a request's worth. Returns whether the answer
 * is wanted at once: there are more, or results among them. */
bool uplink_queue_read(struct uplink_queue *queue, uint64_t *position, struct buffer *out);

#endif
