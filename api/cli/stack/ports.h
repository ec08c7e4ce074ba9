/* ports.h - the three ports of a stack: picking free ones, and reading and changing those in its cms.conf.
 * Errors: -1, with the cause in err. */
#ifndef CLI_STACK_PORTS_H
#define CLI_STACK_PORTS_H

#include "cli/stack/stack.h"

enum port_kind {
    PORT_SYSLOG,
    PORT_RELP,
    PORT_HTTP,
    PORT_KINDS
};

struct ports {
    int number[PORT_KINDS]; /* 0: none */
};

/* Fills in the missing ones with ports that are free now: the well-known ones first, if asked. */
int ports_pick(struct ports *ports, bool prefer_usual, struct cms_error *err);

/* Makes the open stack's cms.conf use the ports that are given, changing nothing else in it, and fills in the
 * others from it. A change is refused while the manager runs. */
int ports_reconcile(const struct stack *stack, struct ports *ports, struct cms_error *err);

#endif
