/* delay.h - how long a record waited in relays and agents. Each manager stamps "received" anew, so without
 * this a backlog would pass for news. It is the field delay_minutes, which is absent under a minute. */
#ifndef COMMON_DELAY_H
#define COMMON_DELAY_H

#include "common/record.h"

/* The parameter with a sender's clock at the time of its request, in microseconds. */
#define DELAY_SENT_PARAM "sent"

/* In microseconds. */
int64_t delay_of(const struct record *record);
/* Adds the wait at the last hop: from record->received until sent, both on that hop's clock, so that it need
 * not be right. Does nothing if either is 0. */
void delay_add_hop(struct record *record, struct record_scratch *scratch, int64_t sent);

#endif
