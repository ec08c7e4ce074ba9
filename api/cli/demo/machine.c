#include "cli/demo/machine.h"

#include <stdio.h>
#include <sys/param.h>

/* As in a Cray XC. */
enum {
    NODES_A_SLOT = 4,
    SLOTS_A_CHASSIS = 16,
    CHASSIS_A_CABINET = 3,
    CABINETS_A_ROW = 12,
};

int machine_node(const struct plan *plan, enum machine_part part)
{
    return (int)(part * plan->nodes / PLAN_USUAL_NODES);
}

struct node_range machine_range(const struct plan *plan, enum machine_part first, enum machine_part after)
{
    int node = machine_node(plan, first);

    return (struct node_range){ node, MAX(1, machine_node(plan, after) - node) };
}

bool machine_has_gpus(const struct plan *plan, int node)
{
    return node >= machine_node(plan, NODE_FIRST_GPU) && node < machine_node(plan, NODE_AFTER_GPUS);
}

struct machine_name machine_name(int node)
{
    struct machine_name name;

    snprintf(name.text, sizeof(name.text), "nid%05d", node);
    return name;
}

struct machine_name machine_names(struct node_range range)
{
    struct machine_name name = machine_name(range.first);

    if (range.count > 1)
        snprintf(name.text, sizeof(name.text), "nid[%05d-%05d]", range.first, range.first + range.count - 1);
    return name;
}

void machine_add_inventory(struct buffer *out, const struct plan *plan)
{
    buffer_add_text(out, "name,cname,type,cpu_type,cpu_mhz,memory_mb,gpus,simulated\n");
    for (int node = 0; node < plan->nodes; node++) {
        int slot = node / NODES_A_SLOT, chassis = slot / SLOTS_A_CHASSIS;
        int cabinet = chassis / CHASSIS_A_CABINET;
        buffer_printf(out, "%s,c%d-%dc%ds%dn%d,%s,true\n", machine_name(node).text, cabinet % CABINETS_A_ROW,
                      cabinet / CABINETS_A_ROW, chassis % CHASSIS_A_CABINET, slot % SLOTS_A_CHASSIS,
                      node % NODES_A_SLOT,
                      machine_has_gpus(plan, node) ? "gpu,EPYC 7713,2000,524288,4"
                                                   : "compute,EPYC 7763,2450,262144,");
    }
}
