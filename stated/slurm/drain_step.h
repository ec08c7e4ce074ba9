/* drain_step.h - what to tell Slurm about one node, so that it drains for us and people keep the last word.
 * No I/O. */
#ifndef STATED_SLURM_DRAIN_STEP_H
#define STATED_SLURM_DRAIN_STEP_H

#include "stated/nodes/opinion.h"

/* A node as Slurm has it. The reason lies in the record that was read. */
struct slurm_view {
    bool is_drained;
    bool is_held; /* out of service in another way, for a reason that is not ours to overwrite */
    struct span reason;
};

/* record is one of "scontrol show node". */
struct slurm_view slurm_view_read(struct span record);

/* What is remembered of a node: a row of the table slurm_drain. Zeroed if there is none. */
struct drain_note {
    struct buffer seen;  /* our reason, as Slurm last had it */
    struct buffer asked; /* one that was about to be sent; it may or may not have arrived */
    int64_t as_of;       /* our drain stood for the opinions up to this time */
};

bool drain_note_is_empty(const struct drain_note *note);
void drain_note_release(struct drain_note *note);

enum drain_order {
    DRAIN_LEAVE,
    DRAIN_SET, /* with the reason note->asked */
    DRAIN_LIFT,
};

/* Whether somebody ended our drain in Slurm, and with it this opinion. Ask before drain_step(). */
bool drain_was_overruled(const struct drain_note *note, const struct slurm_view *view,
                         const struct opinion *opinion);

/* Brings the note up to date. It must be saved before the order is carried out. */
enum drain_order drain_step(struct drain_note *note, const struct slurm_view *view,
                            const struct opinion *opinions, size_t count);

#endif
