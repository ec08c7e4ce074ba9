#include "cli/demo/simulator.h"

#include "cli/command.h"
#include "cli/demo/feed.h"
#include "cli/demo/guard.h"
#include "cli/demo/machine.h"
#include "cli/session.h"
#include "cli/stack/daemons.h"
#include "cli/stack/process.h"
#include "common/clock.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

enum {
    TIMEOUT_SECONDS = 45, /* outlasts a restart of the manager, but not the patience of cms down */
    GUARD_SECONDS = 5,
};

#define RULES_FILE "rules/demo.conf"

static const char rules[] =
    "# The rules of cms demo. After a change, run cms trigger reload.\n"
    "triggers = (\n"
    "  { name = \"gpu-lost\";\n"
    "    description = \"drains a node whose GPU has fallen off the bus\";\n"
    "    match = { program = \"kernel\"; text = \"fallen off the bus\"; };\n"
    "    per = \"host\";\n"
    "    severity = \"err\";\n"
    "    actions = ( { state = \"drain\"; reason = \"GPU has fallen off the bus\"; } );\n"
    "    recovery = { within = \"15m\"; actions = ( { clear = true; } ); }; },\n"
    "  { name = \"lustre-storm\";\n"
    "    description = \"20 nodes lose a Lustre target within a minute\";\n"
    "    match = { type = \"lustre.connection_lost\"; };\n"
    "    threshold = { count = 20; within = \"1m\"; distinct = \"host\"; };\n"
    "    suppress = \"30m\"; },\n"
    "  { name = \"odd-fan\";\n"
    "    description = \"suspects a node whose fan is unlike its peers'\";\n"
    "    match = { type = \"monitor.anomaly\"; text = \"Fan\"; };\n"
    "    per = \"host\";\n"
    "    suppress = \"1d\";\n"
    "    actions = ( { state = \"suspect\"; reason = \"a fan is far slower than its peers\"; } ); }\n"
    ");\n";

int simulator_write_rules(void)
{
    struct cms_error err;

    return stack_write(RULES_FILE, span_of(rules), 0644, &err) < 0 ? command_fail("%s", err.text) : EXIT_DONE;
}

/* What an administrator would have done. It may be repeated. */
static int furnish(struct cms *cms, const struct plan *plan, struct cms_error *err)
{
    struct node_range in_repair = machine_range(plan, NODE_FIRST_IN_REPAIR, NODE_AFTER_IN_REPAIR);
    struct cms_change *change = cms_change_open(cms, err);
    struct buffer inventory = { 0 };
    int result = -1;

    machine_add_inventory(&inventory, plan);
    if (inventory.failed)
        cms_error_set(err, ENOMEM, "out of memory");
    else if (change && cms_node_import(change, buffer_data(&inventory), buffer_len(&inventory), err))
        result = cms_node_set_state(cms, machine_names(in_repair).text, CMS_NODE_MAINT, "new blade", err);
    cms_change_close(change);
    buffer_release(&inventory);
    return result;
}

/* So that the first cms nodes shows what the rules did. */
static void await_rule(struct cms *cms, const struct plan *plan, enum machine_part part)
{
    int64_t deadline = clock_steady() + TIMEOUT_SECONDS * USEC_PER_SEC;
    struct machine_name node = machine_name(machine_node(plan, part));
    enum cms_node_state state;

    while (cms_node_get_state(cms, node.text, &state, NULL) == 0 && state == CMS_NODE_UP &&
           clock_steady() < deadline && !session_is_stopped())
        process_pause();
}

static int fill_in(struct cms *cms, struct plan *plan, struct cms_error *err)
{
    bool is_new = plan->told < plan_start(plan);
    int found = guard_find_real_data(cms, plan, NULL, err);

    if (found > 0)
        return cms_error_set(err, EEXIST, "%s, so nothing simulated is added; name another with --dir",
                             err->text);
    if (found < 0 || (is_new && furnish(cms, plan, err) < 0))
        return -1;
    struct feed *feed = feed_open(cms, plan, err);
    session_catch_stops(NULL);
    int result = feed ? feed_catch_up(feed, err) : -1;
    if (result == 0 && !session_is_stopped())
        result = feed_settle(feed, err);
    feed_close(feed);
    if (result == 0 && is_new)
        await_rule(cms, plan, NODE_LOST_GPU);
    return result;
}

static struct cms *open_stack(struct cms_error *err)
{
    struct cms *cms = cms_open(STACK_CONFIG, err);

    if (cms)
        cms_set_timeout(cms, TIMEOUT_SECONDS * 1000);
    return cms;
}

/* The child takes its lock a moment after the fork, and until then cms down would miss it. */
static int leave_running(struct cms_error *err)
{
    struct process process = { .name = DAEMON_SIMULATOR };
    char program[PATH_MAX];

    if (!realpath("/proc/self/exe", program))
        return cms_error_set(err, errno, "cannot find this program: %m");
    if (process_start(&process, (const char *[]){ program, "demo", "--" SIMULATOR_OPTION, NULL }, -1, err) <
        0)
        return -1;
    while (process_find(process.name, NULL) == 0) {
        if (process_check(&process, false, NULL) != 0)
            return cms_error_set(err, ECHILD, "the simulator did not start; see log/%s.log", process.name);
        process_pause();
    }
    return process_publish(process.name, process.pid, err);
}

int simulator_start(struct plan *plan)
{
    struct cms_error err;
    pid_t running = process_find(DAEMON_SIMULATOR, &err);

    if (running > 0)
        return EXIT_DONE;
    struct cms *cms = running == 0 && plan_load(plan, &err) == 0 ? open_stack(&err) : NULL;
    int result = cms ? fill_in(cms, plan, &err) : -1;
    cms_close(cms);
    if (result == 0 && session_is_stopped())
        return EXIT_TROUBLE;
    return result < 0 || leave_running(&err) < 0 ? command_fail("%s", err.text) : EXIT_DONE;
}

/* A search that fails, as while the database is away, is made up for by the next. */
static int stream(struct cms *cms, struct feed *feed, const struct plan *plan, struct cms_error *err)
{
    for (int64_t checked = 0; !session_is_stopped();) {
        int64_t now = clock_now() / USEC_PER_SEC;
        if (now - checked >= GUARD_SECONDS) {
            char since[32];
            snprintf(since, sizeof(since), "@%lld", (long long)checked - 1);
            int found = guard_find_real_data(cms, plan, checked ? since : NULL, err);
            if (found > 0) {
                cms_error_set(err, EEXIST, "%s, so the simulation has stopped", err->text);
                cms_log(cms, LOG_WARNING, "cms-demo", err->text, NULL);
                return -1;
            }
            checked = found == 0 ? now : checked;
        }
        if (feed_catch_up(feed, err) < 0)
            return -1;
        usleep((useconds_t)(USEC_PER_SEC - clock_now() % USEC_PER_SEC));
    }
    return 0;
}

int simulator_run(void)
{
    struct cms_error err;
    struct plan plan;

    if (!stack_has(STACK_SIMULATION) || !process_is_us(DAEMON_SIMULATOR))
        return command_misuse("--" SIMULATOR_OPTION " is only for cms demo's own use");
    struct cms *cms = plan_load(&plan, &err) == 0 ? open_stack(&err) : NULL;
    struct feed *feed = cms ? feed_open(cms, &plan, &err) : NULL;
    session_catch_stops(NULL);
    int result = feed ? stream(cms, feed, &plan, &err) : -1;
    feed_close(feed);
    cms_close(cms);
    return result < 0 ? command_fail("%s", err.text) : EXIT_DONE;
}
