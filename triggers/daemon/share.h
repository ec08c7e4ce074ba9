/* share.h - the lease and the saved state that daemons with one triggerd.lease share, through the mirrors.
 * Threads: the lease is claimed by one thread; another may save or load meanwhile. */
#ifndef TRIGGERS_DAEMON_SHARE_H
#define TRIGGERS_DAEMON_SHARE_H

#include "common/buffer.h"
#include "lib/waiter.h"

#include <cms/cms.h>

struct share {
    struct cms *cms;
    const char *name;
    char holder[256];
    int64_t fence;  /* of this daemon's tenure, or 0. It does not change while the rules run. */
    int64_t serial; /* of the last save */
};

/* Prolongs or takes the lease. Returns the fencing number; 0 if another has it, whom err then names; or -1.
 */
int64_t share_claim(const struct share *share, struct waiter *waiter, struct cms_error *err);
/* Lets another take over at once. Waits only briefly. */
void share_resign(const struct share *share);

/* Adds an entry, as to a checkpoint file. It fails once another daemon has taken the lease. */
int share_save(struct share *share, struct span entry, bool is_whole, struct cms_error *err);
/* As checkpoint_load(). */
int share_load(const struct share *share, struct buffer *entries, struct cms_error *err);

#endif
