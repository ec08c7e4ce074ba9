/* board.h - the latest readings of every node, and the anomalies among them. doc/monitors.md has the method.
 * It has no I/O and no clock of its own. Threads: one at a time. */
#ifndef STATED_READINGS_BOARD_H
#define STATED_READINGS_BOARD_H

#include "common/record.h"
#include "stated/readings/settings.h"

struct board;

/* Borrows the settings. */
struct board *board_create(const struct readings_settings *settings);
void board_destroy(struct board *board);

/* Takes a record of readings, or one that reported an anomaly or its end. A repeat does nothing. */
void board_take(struct board *board, const struct record *record, int64_t now);

/* Compares all nodes with their peers. type_of gives any number that nodes of one type share. */
void board_compare(struct board *board, uint32_t (*type_of)(void *context, const char *host), void *context,
                   int64_t now);

/* Calls send with a record for each anomaly that began or ended and is not reported yet, until that fails. */
void board_report(struct board *board, int (*send)(void *context, const struct record *record), void *context,
                  int64_t now);

/* Appends a node's readings as a JSON array. */
void board_show(const struct board *board, const char *name, struct buffer *out);

struct board_counts {
    size_t nodes, readings, anomalies;
    int64_t dropped_at; /* when a reading last found no room, or 0 */
};

struct board_counts board_count(const struct board *board);

#endif
