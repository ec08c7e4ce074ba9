/* slurm_text.h - what Slurm's commands print: scontrol's records, node states and reasons.
 * Nothing is allocated: results lie in the text that was given, or are constants. Thread-safe. */
#ifndef COMMON_SLURM_TEXT_H
#define COMMON_SLURM_TEXT_H

#include "common/span.h"

/* Takes the next record of "scontrol show node", "reservation" or "job", in either layout, off *rest. A
 * record runs from a line that starts with NodeName=, ReservationName= or JobId= to the next such line or an
 * empty one. Other lines between records, such as "No jobs in the system", are skipped. */
bool slurm_take_record(struct span *rest, struct span *record);

/* Takes the next Key=value off *rest, which starts as a record. Values are unquoted and may hold spaces and
 * '=': one ends with its line, or before the next word that is a capitalised Key=. In free text (a reason,
 * comment, job name or path) only a key that Slurm prints after it counts. "(null)" gives the empty span. */
bool slurm_take_field(struct span *rest, struct span *key, struct span *value);

/* The first value of a key; empty if there is none. */
struct span slurm_field(struct span record, const char *key);

/* Our word (up, suspect, drain, down or maint) for a node state as scontrol or sinfo prints it, in any letter
 * case: IDLE+DRAIN, drng, down*, mixed$. The worst of its parts wins. A part that we do not know changes
 * nothing if it is a flag, and is suspect if it comes first; either way *known (may be NULL) becomes false,
 * and the caller keeps Slurm's word. */
const char *slurm_node_state(struct span word, bool *known);

/* Splits 4127.0 or 4127_3.batch at the dot. False for any other id, such as PBS's 4127.server. */
bool slurm_split_step(struct span id, struct span *job, struct span *step);

struct slurm_reason {
    struct span text; /* empty for "none" */
    struct span who;
    struct span when; /* as printed: 2026-12-25T03:51:08, in the cluster's zone */
};

/* Splits "bad DIMM [root@2026-12-25T03:51:08]". Without such an ending, all is text. */
struct slurm_reason slurm_split_reason(struct span reason);

/* Whether a reason's time is when the node came into this state of ours. */
static inline bool slurm_reason_dates(const char *state)
{
    return strcmp(state, "drain") == 0 || strcmp(state, "down") == 0;
}

#endif
