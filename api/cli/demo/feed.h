/* feed.h - sends the simulated cluster's records to the open stack, and keeps its place in the plan.
 * Errors: -1 or NULL, with the cause in err. After one, the feed can only be closed. */
#ifndef CLI_DEMO_FEED_H
#define CLI_DEMO_FEED_H

#include "cli/demo/plan.h"

#include <cms/cms.h>

struct feed;

/* Borrows both. */
struct feed *feed_open(struct cms *cms, struct plan *plan, struct cms_error *err);
void feed_close(struct feed *feed);

/* Tells everything up to the present, or until the command is stopped. Of a long pause it fills in only the
 * end. */
int feed_catch_up(struct feed *feed, struct cms_error *err);
/* Waits until nodes and jobs reflect what that has told. */
int feed_settle(struct feed *feed, struct cms_error *err);

#endif
