/* simulator.h - the simulated cluster in the open stack. Each returns an exit status, having said what went
 * wrong. */
#ifndef CLI_DEMO_SIMULATOR_H
#define CLI_DEMO_SIMULATOR_H

#include "cli/demo/plan.h"

/* The option with which cms demo runs itself in the background. */
#define SIMULATOR_OPTION "simulate"

/* Before the stack first starts. */
int simulator_write_rules(void);

/* Fills in what is missing of the past, and leaves a process to go on. Does nothing if one is running. */
int simulator_start(struct plan *plan);

/* That process, which goes on until it is stopped or finds real data. */
int simulator_run(void);

#endif
