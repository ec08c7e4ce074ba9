/* daemons.h - the messages of schedulers and of Cray's supervisory system, by whatever input they came.
 * Each call returns whether the record is now an event. Wordings count only at the start of a message, so
 * that a user's text, quoted in another line, is never taken for one. */
#ifndef LOGMGR_RECOGNISE_DAEMONS_H
#define LOGMGR_RECOGNISE_DAEMONS_H

#include "logmgr/recognise/finding.h"

/* Slurm gives a node's reason on one line and its state on the next. Zeroed at first. */
struct pending_reason {
    struct buffer node, reason;
};

void pending_reason_release(struct pending_reason *pending);

/* A line that is no event still gets the job that it names. pending may be NULL. */
bool recognise_slurmctld(struct finding *finding, struct pending_reason *pending);
/* aprun and apsys. */
bool recognise_aprun(struct finding *finding);
bool recognise_apsched(struct finding *finding);
bool recognise_hss(struct finding *finding);

/* c0-0c1s8n2 */
bool is_cray_node(struct span word);

#endif
