/* triggers.h - which rules a stack's trigger daemon has: changing that in its cms.conf.
 * Errors: -1, with the cause in err. */
#ifndef CLI_STACK_TRIGGERS_H
#define CLI_STACK_TRIGGERS_H

#include "cli/stack/stack.h"
#include "common/buffer.h"

#define TRIGGERS_SOCKET "run/triggerd.sock"

struct triggers {
    struct buffer rules; /* the wanted item of triggerd.rules, or empty to leave it */
    bool are_configured; /* set by triggers_reconcile(): cms.conf has a section for the daemon */
};

/* Sets rules to a file or folder, by its absolute path. Call it before entering the stack. */
int triggers_choose(struct triggers *triggers, const char *path, struct cms_error *err);
int triggers_reconcile(const struct stack *stack, struct triggers *triggers, struct cms_error *err);

#endif
