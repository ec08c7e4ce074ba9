/* drain_plan.h - drain_step() for all of Slurm's nodes, as one change that also saves the notes. */
#ifndef STATED_SLURM_DRAIN_PLAN_H
#define STATED_SLURM_DRAIN_PLAN_H

#include "stated/ledger/ledger.h"

struct drain_plan {
    struct span nodes; /* what "scontrol show node" printed; the caller zeroes the rest */

    /* By the reason to give, or "" to lift the drain: an object from Slurm's name of each node to the reason
     * that it had. */
    json_t *orders;
    bool has_notes;
};

/* The build of a change_plan, whose context is a struct drain_plan. The caller releases the orders. */
int drain_plan_build(struct change *change, void *context, struct cms_error *err);

#endif
