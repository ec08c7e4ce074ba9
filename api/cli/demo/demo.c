/* demo.c - cms demo: a private stack with a simulated cluster in it. */
#include "cli/command.h"
#include "cli/demo/simulator.h"
#include "cli/shell_word.h"
#include "cli/stack/launch.h"
#include "cli/stack/page_link.h"
#include "common/config.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

enum {
    OPTION_DIR = OPTION_FIRST,
    OPTION_NODES,
    OPTION_SEED,
    OPTION_HTTP_PORT,
    OPTION_SIMULATE,
    NOT_GIVEN = -1,
    USUAL_SEED = 1,
};

static const struct option options[] = {
    { "dir", required_argument, NULL, OPTION_DIR },
    { "nodes", required_argument, NULL, OPTION_NODES },
    { "seed", required_argument, NULL, OPTION_SEED },
    { "http-port", required_argument, NULL, OPTION_HTTP_PORT },
    { SIMULATOR_OPTION, no_argument, NULL, OPTION_SIMULATE },
    { 0 },
};

static const struct command_syntax syntax = {
    .help = "Usage: cms demo [OPTION]...\n"
            "Start a private stack with a simulated cluster in it: a past with jobs and a few faults,\n"
            "and new ones until cms down. Run again, it goes on where it stopped. It never adds to a\n"
            "stack that holds real data.\n\n"
            "  --dir DIR      the stack's folder (default: ~/.local/state/cms or, if that is a real\n"
            "                 stack, ~/.local/state/cms-demo)\n"
            "  --nodes N      from 64 to 100000 (default 576)\n"
            "  --seed N       other jobs and chatter around the same faults (default 1)\n"
            "  --http-port N  for the web page and the HTTP API\n\n"
            "Example: cms demo --dir /tmp/large --nodes 10000\n",
    .options = options,
};

struct wishes {
    const char *dir;
    int64_t nodes, seed;
    struct launch launch;
};

/* Even an empty stack counts, since its settings may lead to a site's daemons or database. */
static bool is_for_real_data(const char *dir)
{
    return !stack_dir_has(dir, STACK_SIMULATION) &&
           (stack_dir_has(dir, STACK_CONFIG) || stack_dir_has(dir, "db/data"));
}

static int choose_dir(struct buffer *dir, struct cms_error *err)
{
    char *chosen = stack_usual_dir(err);

    if (chosen && is_for_real_data(chosen)) {
        free(chosen);
        chosen = config_default_stack_dir(err);
    }
    if (!chosen)
        return -1;
    buffer_printf(dir, "%s%s", chosen, is_for_real_data(chosen) ? "-demo" : "");
    free(chosen);
    return 0;
}

static int refuse_real(const char *dir, struct cms_error *err)
{
    if (!is_for_real_data(dir))
        return 0;
    return cms_error_set(err, EEXIST,
                         "simulated data is not mixed with real; give --dir a new folder, not %s", dir);
}

static int enter_stack(struct stack *stack, const char *given, struct cms_error *err)
{
    struct buffer chosen = { 0 };
    int result = given ? 0 : choose_dir(&chosen, err);
    const char *dir = given ? given : buffer_text(&chosen);

    /* Once so as to make nothing there, and again under the lock, for a cms up that came between. */
    if (result < 0 || refuse_real(dir, err) < 0 || stack_create(stack, dir, err) < 0 ||
        refuse_real(stack->dir, err) < 0)
        result = -1;
    buffer_release(&chosen);
    return result;
}

static int settle_plan(struct plan *plan, const struct wishes *wishes)
{
    struct cms_error err;

    if (!stack_has(STACK_SIMULATION)) {
        if (plan_make(plan, wishes->nodes == NOT_GIVEN ? PLAN_USUAL_NODES : wishes->nodes,
                      wishes->seed == NOT_GIVEN ? USUAL_SEED : wishes->seed, &err) < 0 ||
            plan_save(plan, &err) < 0)
            return command_fail("%s", err.text);
    } else if (plan_load(plan, &err) < 0) {
        return command_fail("%s", err.text);
    }
    if ((wishes->nodes != NOT_GIVEN && wishes->nodes != plan->nodes) ||
        (wishes->seed != NOT_GIVEN && wishes->seed != plan->seed))
        return command_fail("this stack's cluster has %" PRId64 " nodes and the seed %" PRId64
                            "; for another, give --dir a new folder",
                            plan->nodes, plan->seed);
    return stack_has(STACK_CONFIG) ? EXIT_DONE : simulator_write_rules();
}

/* How to call this program on this stack from any folder. */
static void add_command(struct buffer *out, const struct stack *stack)
{
    char program[PATH_MAX];
    bool is_on_path = !strchr(program_invocation_name, '/');

    shell_word_add(out,
                   !is_on_path && realpath("/proc/self/exe", program) ? program : program_invocation_name);
    if (!stack->is_current || command_config()) {
        buffer_add_text(out, " --config ");
        shell_word_add(out, stack->config);
    }
}

static void suggest(const struct stack *stack, const struct launch *launch)
{
    static const char *const suggestions[] = {
        "nodes", "job 4127", "search -p err --by pattern -n 5", "nodes --silent 1h", "trigger history",
    };
    struct buffer command = { 0 };

    add_command(&command, stack);
    puts("\nTry:");
    for (size_t i = 0; i < ARRAY_SIZE(suggestions); i++)
        printf("  %s %s\n", buffer_text(&command), suggestions[i]);
    printf("\nIt runs until: %s down\n", buffer_text(&command));
    page_link_print(stack, launch->ports.number[PORT_HTTP]);
    buffer_release(&command);
}

static int run(struct wishes *wishes)
{
    struct stack stack;
    struct plan plan;
    struct cms_error err;

    if (enter_stack(&stack, wishes->dir, &err) < 0)
        return command_fail("%s", err.text);
    if (settle_plan(&plan, wishes) != EXIT_DONE)
        return EXIT_TROUBLE;
    printf("A SIMULATED cluster of %" PRId64
           " nodes, in %s.\nIts nodes, jobs, users and messages are made up.\n",
           plan.nodes, stack.dir);
    fflush(stdout);
    if (launch_stack(&stack, &wishes->launch) != EXIT_DONE || simulator_start(&plan) != EXIT_DONE)
        return EXIT_TROUBLE;
    suggest(&stack, &wishes->launch);
    return EXIT_DONE;
}

int command_demo(int argc, char **argv)
{
    struct wishes wishes = { .nodes = NOT_GIVEN, .seed = NOT_GIVEN };

    for (int code; (code = command_next_option(argc, argv, &syntax)) != -1;) {
        if (code == OPTION_SIMULATE)
            return simulator_run();
        if (code == OPTION_DIR)
            wishes.dir = optarg;
        else if (code == OPTION_NODES)
            wishes.nodes = command_number("--nodes", PLAN_MIN_NODES, PLAN_MAX_NODES);
        else if (code == OPTION_SEED)
            wishes.seed = command_number("--seed", 0, INT32_MAX);
        else
            wishes.launch.ports.number[PORT_HTTP] = (int)command_number("--http-port", 1, UINT16_MAX);
    }
    if (optind < argc)
        return command_misuse("unexpected argument '%s'", argv[optind]);
    return run(&wishes);
}
