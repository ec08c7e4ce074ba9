/* drain_reason.h - the reason that a drain of ours has in Slurm: "bad DIMM (cms admin)". No I/O. */
#ifndef STATED_SLURM_DRAIN_REASON_H
#define STATED_SLURM_DRAIN_REASON_H

#include "stated/nodes/opinion.h"

#define SOURCE_SCHEDULER "scheduler"

/* Whether this opinion is one for which Slurm should drain the node. */
bool drain_is_wanted_by(const struct opinion *opinion);
bool drain_is_wanted(const struct opinion *opinions, size_t count);

/* Appends a reason that scontrol prints back unchanged, whatever the opinion's own holds. */
void drain_reason_add(struct buffer *out, const struct opinion *opinion);
/* Whether Slurm's reason is the one that we gave it, which may be empty and is then never so. */
bool drain_reason_is(struct span in_slurm, struct span given);

/* Whether a reason that Slurm had at this time only repeats what another source thinks of the node, or
 * thought a moment before. memory is that of nodes_part. */
bool drain_reason_is_echo(const void *memory, struct span name, struct span reason, int64_t time);

#endif
