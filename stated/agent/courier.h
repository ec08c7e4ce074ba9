/* courier.h - the thread that brings a spool's batches to a manager, each exactly once. */
#ifndef AGENT_COURIER_H
#define AGENT_COURIER_H

#include "stated/agent/spool.h"

struct courier;

/* Borrows both. */
struct courier *courier_start(struct spool *spool, struct service *managers, struct cms_error *err);
/* Goes on for a moment while batches are being taken, since the spool may be in a node's memory. NULL is
 * fine. */
void courier_stop(struct courier *courier);
void courier_add_problems(struct courier *courier, json_t *problems);

#endif
