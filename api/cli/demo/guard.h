/* guard.h - notices real data in the stack of a demo, to which nothing simulated may then be added. */
#ifndef CLI_DEMO_GUARD_H
#define CLI_DEMO_GUARD_H

#include "cli/demo/plan.h"

#include <cms/cms.h>

/* Looks for nodes that are not simulated, and for syslog and console lines that the simulation did not write.
 * A line from cms log is somebody trying things out, and does not count. Only what arrived since that TIME is
 * read, unless it is NULL. Returns 0, or 1 with what it found in err, or -1. */
int guard_find_real_data(struct cms *cms, const struct plan *plan, const char *since, struct cms_error *err);

#endif
