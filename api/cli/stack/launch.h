/* launch.h - bringing the open stack up: its missing files first, then whichever daemons are not running. */
#ifndef CLI_STACK_LAUNCH_H
#define CLI_STACK_LAUNCH_H

#include "cli/stack/mirrors.h"
#include "cli/stack/ports.h"
#include "cli/stack/triggers.h"

/* What is left zero stays as the stack has it saved, and ports and mirrors are filled in. */
struct launch {
    const char *inventory, *rules; /* paths, as the user gave them */
    struct span inventory_text;
    bool agent;
    struct ports ports;
    struct mirrors mirrors;
    struct triggers triggers;

    bool is_up; /* may hold in spite of a failure: that of the inventory */
    int started;
};

/* Returns an exit status, having said what went wrong. */
int launch_stack(const struct stack *stack, struct launch *wishes);

#endif
