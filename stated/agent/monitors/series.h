/* series.h - the readings of one monitor over time: the rises of counters, and summaries. */
#ifndef AGENT_MONITORS_SERIES_H
#define AGENT_MONITORS_SERIES_H

#include "stated/agent/monitors/sample.h"

/* A table of them is a pointer, NULL at first. */
struct series;

/* Takes in a sample, and adds to it NAME:rise for its counters of errors and NAME:rate for those of traffic.
 */
void series_take(struct series **table, struct sample *sample, int64_t now);
void series_release(struct series **table);

/* Adds the readings taken since their last summary to the fields and message of a record, as far as they fit.
 * Returns false if there were none. */
bool series_summarise(struct series *table, struct buffer *fields, struct buffer *message);

#endif
