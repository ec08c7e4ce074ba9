/* relp_repairs.h - works around faults in librelp 1.11's TLS, by standing in for functions that it calls.
 *
 * - It closes a session's socket, and then lets the TLS library write to that descriptor and close it again.
 *   By then the number may be another thread's connection, or a file of the journal.
 * - It never frees a GnuTLS session whose handshake fails at its first step, as that of a port scan does.
 * - It can permit any name only by a wildcard for each number of labels, and leaks all of them with each
 *   connection. */
#ifndef LOGMGR_INPUT_RELP_REPAIRS_H
#define LOGMGR_INPUT_RELP_REPAIRS_H

#include "common/error.h"

#include <stdbool.h>

#define RELP_ANY_NAME "any"

struct relp_repairs;

/* With any_name, every certificate seems to bear RELP_ANY_NAME. librelp still checks its chain first. */
struct relp_repairs *relp_repairs_create(bool any_name, struct cms_error *err);
/* NULL is fine. */
void relp_repairs_destroy(struct relp_repairs *repairs);
/* From now on they hold for this thread; NULL ends that. One thread at a time may use them. */
void relp_repairs_use(struct relp_repairs *repairs);
/* Says that this thread has accepted a connection. */
void relp_repairs_note_accept(void);

#endif
