/* follow.h - reading a running session chunk by chunk, for an agent that reads standard output.
 * Only the reader rotates the session. So without one nothing piles up: the one open chunk has a limit. */
#ifndef TRACE_CONTROL_FOLLOW_H
#define TRACE_CONTROL_FOLLOW_H

#include "common/record.h"
#include "logmgr/trace/control/order.h"

/* ended is the time by which the chunk had all its events. */
typedef void chunk_handler(const char *chunk, int64_t ended, bool is_last, void *context);

/* Removes each chunk after its turn. Once the session is stopped and read, it ends it and returns 0. */
int follow_session(const struct order_place *place, int64_t interval, chunk_handler *handler, void *context,
                   struct cms_error *err);

/* Prints a JSON line. The context is unused. */
void follow_print(const struct record *record, void *context);
void follow_print_notice(int severity, const char *type, const char *message);
/* Prints a warning of the type trace.lost. */
void follow_print_loss(const char *cause);

#endif
