#include "cli/demo/plan.h"

#include "cli/stack/stack.h"
#include "common/clock.h"
#include "common/config.h"
#include "common/timestamp.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/param.h>

enum {
    LONGEST_PAST = DAY + 2 * HOUR, /* reaches into yesterday at any hour */
    SHORTEST_PAST = 6 * HOUR,      /* holds every story */
    NODE_HOURS = 60000,
};

#define LAST_SECOND INT64_C(9999999999)

int plan_make(struct plan *plan, int64_t nodes, int64_t seed, struct cms_error *err)
{
    int64_t now = clock_now(), midnight = 0;
    struct zone *zone = zone_open(NULL, err);
    int result = zone ? timestamp_parse("today", now, zone, &midnight, err) : -1;

    zone_close(zone);
    *plan = (struct plan){ .nodes = nodes, .seed = seed, .epoch = now / USEC_PER_SEC / MINUTE * MINUTE };
    plan->midnight = midnight / USEC_PER_SEC - plan->epoch;
    plan->told = plan_start(plan) - 1;
    return result;
}

int64_t plan_start(const struct plan *plan)
{
    return -MAX(SHORTEST_PAST, MIN(LONGEST_PAST, NODE_HOURS / plan->nodes * HOUR));
}

int64_t plan_present(const struct plan *plan)
{
    return clock_now() / USEC_PER_SEC - plan->epoch - 1;
}

int plan_load(struct plan *plan, struct cms_error *err)
{
    const struct {
        const char *name;
        int64_t *value, min, max;
    } numbers[] = {
        { "nodes", &plan->nodes, PLAN_MIN_NODES, PLAN_MAX_NODES },
        { "seed", &plan->seed, 0, INT32_MAX },
        { "epoch", &plan->epoch, 0, LAST_SECOND },
        { "midnight", &plan->midnight, -LONGEST_PAST, 0 },
        { "told", &plan->told, -LONGEST_PAST - 1, LAST_SECOND },
    };
    struct config_file *file = config_file_load(STACK_SIMULATION, err);
    int result = file ? 0 : -1;

    for (size_t i = 0; result == 0 && i < ARRAY_SIZE(numbers); i++) {
        long long value;
        if (config_setting_lookup_int64(config_file_root(file), numbers[i].name, &value) &&
            value >= numbers[i].min && value <= numbers[i].max)
            *numbers[i].value = value;
        else
            result = cms_error_set(err, EINVAL, "the stack's file " STACK_SIMULATION " has no valid '%s'",
                                   numbers[i].name);
    }
    config_file_destroy(file);
    return result;
}

int plan_save(const struct plan *plan, struct cms_error *err)
{
    char text[256];

    snprintf(text, sizeof(text),
             "# This stack holds the simulated cluster of cms demo, which keeps its place here.\n"
             "nodes = %" PRId64 ";\nseed = %" PRId64 ";\nepoch = %" PRId64 "L;\nmidnight = %" PRId64
             ";\ntold = %" PRId64 "L;\n",
             plan->nodes, plan->seed, plan->epoch, plan->midnight, plan->told);
    return stack_write(STACK_SIMULATION, span_of(text), 0644, err);
}
