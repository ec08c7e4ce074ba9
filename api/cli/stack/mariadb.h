/* mariadb.h - the private MariaDB of the open stack. It has no TCP port, and its socket lies in a folder that
 * only the stack's owner can enter; that is why its one account needs no password.
 * Errors: -1, with the cause in err. */
#ifndef CLI_STACK_MARIADB_H
#define CLI_STACK_MARIADB_H

#include "cli/stack/process.h"
#include "cli/stack/stack.h"

#define MARIADB_DATABASE "cms"
#define MARIADB_USER "root"

/* Starts the server, after writing its options and making its data folder if they are missing. */
int mariadb_start(const struct stack *stack, struct process *process, struct cms_error *err);

#endif
