/* daemons.h - the daemons of the open stack. Failures are printed, since their cause spans lines of a log. */
#ifndef CLI_STACK_DAEMONS_H
#define CLI_STACK_DAEMONS_H

#include "cli/stack/mirrors.h"

#define DAEMON_DATABASE "mariadbd"
#define DAEMON_MANAGER "logmgrd"
#define DAEMON_SIMULATOR "simulator" /* cms demo starts it */

/* Starts those that are not running, and returns how many once all answer. If one fails, those that it
 * started are stopped again and it returns -1. Mirrors beyond the count are stopped. */
int daemons_start(const struct stack *stack, const struct mirrors *mirrors);
/* The same for the trigger daemon alone, so that a bad rule file keeps no log from being stored. */
int daemons_start_triggers(const struct stack *stack);
int daemons_start_agent(const struct stack *stack);

/* Returns how many were running, or -1. */
int daemons_stop(void);

#endif
