/* plan.h - what decides a simulated cluster, and how far it has been told: the open stack's file
 * "simulation". Errors: -1, with the cause in err. */
#ifndef CLI_DEMO_PLAN_H
#define CLI_DEMO_PLAN_H

#include "common/error.h"

#include <stdint.h>

enum {
    PLAN_MIN_NODES = 64,
    PLAN_USUAL_NODES = 576,
    PLAN_MAX_NODES = 100000,
    MINUTE = 60,
    HOUR = 60 * MINUTE,
    DAY = 24 * HOUR,
};

/* The simulation counts whole seconds from its epoch, so its past is negative. */
struct plan {
    int64_t nodes, seed;
    int64_t epoch;    /* in seconds since 1970: when cms demo first ran */
    int64_t midnight; /* the last one before the epoch, in that user's zone */
    int64_t told;     /* the last second that is safely in the log */
};

/* Nothing of it has been told. */
int plan_make(struct plan *plan, int64_t nodes, int64_t seed, struct cms_error *err);
/* The first second. Large clusters get a shorter past, so that filling it in stays quick. */
int64_t plan_start(const struct plan *plan);
/* The last second that has wholly passed. */
int64_t plan_present(const struct plan *plan);

int plan_load(struct plan *plan, struct cms_error *err);
int plan_save(const struct plan *plan, struct cms_error *err);

#endif
