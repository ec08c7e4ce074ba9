/* machine.h - the simulated cluster's nodes: their names, their places, and the parts that they play. */
#ifndef CLI_DEMO_MACHINE_H
#define CLI_DEMO_MACHINE_H

#include "cli/demo/plan.h"
#include "common/buffer.h"

/* The hosts that are no nodes. */
#define MACHINE_SCHEDULER "sim-sched"
#define MACHINE_FILE_SERVER "sim-oss1"

/* Node numbers in a cluster of the usual size; machine_node() gives them for any other. They lie far enough
 * apart to differ in the smallest. */
enum machine_part {
    NODE_BAD_DIMM = 17,
    NODE_FIRST_GPU = 64,
    NODE_GPU_JOB = 96,
    NODE_LOST_GPU = 103,
    NODE_AFTER_GPU_JOB = 112,
    NODE_AFTER_GPUS = 192,
    NODE_FIRST_WRONG_CLOCK = 192,
    NODE_AFTER_WRONG_CLOCKS = 208,
    NODE_SILENT = 230,
    NODE_OOM_JOB = 288,
    NODE_OOM = 301,
    NODE_AFTER_OOM_JOB = 320,
    NODE_SLOW_FAN = 350,
    NODE_SEES_STORM_FIRST = 417,
    NODE_PANIC = 468,
    NODE_FIRST_RESERVED = 496,
    NODE_AFTER_RESERVED = 512,
    NODE_FIRST_IN_REPAIR = 540,
    NODE_AFTER_IN_REPAIR = 544,
};

struct node_range {
    int first, count;
};

struct machine_name {
    char text[32];
};

int machine_node(const struct plan *plan, enum machine_part part);
/* At least one node. */
struct node_range machine_range(const struct plan *plan, enum machine_part first, enum machine_part after);
bool machine_has_gpus(const struct plan *plan, int node);

/* nid00017, and nid[00016-00019] */
struct machine_name machine_name(int node);
struct machine_name machine_names(struct node_range range);

/* As CSV. Every node has the attribute simulated=true. */
void machine_add_inventory(struct buffer *out, const struct plan *plan);

#endif
