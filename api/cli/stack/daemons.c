#include "cli/stack/daemons.h"

#include "cli/command.h"
#include "cli/stack/agent.h"
#include "cli/stack/mariadb.h"
#include "cli/stack/probe.h"
#include "cli/stack/process.h"
#include "cli/stack/triggers.h"
#include "common/clock.h"

#include <errno.h>
#include <stdio.h>

enum {
    ANSWER_SECONDS = 120, /* enough for MariaDB to recover from a crash */
    CONNECT_SECONDS = 10,
};

struct daemon {
    char name[16], socket[32];
    int (*start)(const struct stack *stack, struct process *process, struct cms_error *err);
    enum probe_result (*probe)(const char *socket);
};

#define MIRROR_PREFIX "stated-"

static int start_own(const struct stack *stack, struct process *process, struct cms_error *err)
{
    char name[32], program[PATH_MAX];

    snprintf(name, sizeof(name), "cms-%s", process->name);
    if (process_find_program(name, program, err) < 0)
        return -1;
    return process_start(process, (const char *[]){ program, "--config", stack->config, NULL }, -1, err);
}

static int start_mirror(const struct stack *stack, struct process *process, struct cms_error *err)
{
    char program[PATH_MAX];
    const char *argv[] = {
        program, "--config", stack->config, "--mirror", process->name + strlen(MIRROR_PREFIX), NULL
    };

    if (process_find_program("cms-stated", program, err) < 0)
        return -1;
    return process_start(process, argv, -1, err);
}

static int start_agent(const struct stack *stack, struct process *process, struct cms_error *err)
{
    char program[PATH_MAX], config[sizeof(stack->dir) + sizeof(AGENT_CONFIG)];

    if (process_find_program("cms-agent", program, err) < 0)
        return -1;
    snprintf(config, sizeof(config), "%s/" AGENT_CONFIG, stack->dir);
    return process_start(process, (const char *[]){ program, "--config", config, NULL }, -1, err);
}

/* In the order of starting. The mirrors follow them. */
static const struct daemon singles[] = {
    { DAEMON_DATABASE, STACK_DATABASE_SOCKET, mariadb_start, probe_database },
    { DAEMON_MANAGER, STACK_MANAGER_SOCKET, start_own, probe_daemon },
};

/* These start last, and stop first. */
static const struct daemon trigger_daemon = { "triggerd", TRIGGERS_SOCKET, start_own, probe_daemon };
static const struct daemon agent = { "agent", AGENT_SOCKET, start_agent, probe_daemon };

enum {
    DAEMONS_MAX = ARRAY_SIZE(singles) + MIRRORS_MAX
};

static struct daemon daemon_at(size_t index)
{
    struct daemon mirror = { .start = start_mirror, .probe = probe_daemon };

    if (index < ARRAY_SIZE(singles))
        return singles[index];
    unsigned char number = (unsigned char)(index - ARRAY_SIZE(singles) + 1);
    snprintf(mirror.name, sizeof(mirror.name), MIRROR_PREFIX "%d", number);
    snprintf(mirror.socket, sizeof(mirror.socket), MIRROR_SOCKET("%d"), number);
    return mirror;
}

/* The daemon's pid; it is started if need be. One that ran before us may turn out to have been dying. */
static pid_t keep_running(const struct stack *stack, const struct daemon *daemon, struct process *process,
                          struct cms_error *err)
{
    if (process->pid > 0) {
        int ended = process_check(process, false, err);
        if (ended > 0)
            cms_error_set(err, ECHILD, "%s stopped before it answered", daemon->name);
        return ended ? -1 : process->pid;
    }
    pid_t pid = process_find(daemon->name, err);
    if (pid != 0)
        return pid;
    if (daemon->probe(daemon->socket) != PROBE_SILENT)
        return cms_error_set(err, EBUSY, "a %s that cms up did not start answers on %s; stop it first",
                             daemon->name, daemon->socket);
    return daemon->start(stack, process, err) < 0 ? -1 : process->pid;
}

static int await_answer(const struct stack *stack, const struct daemon *daemon, struct process *process,
                        struct cms_error *err)
{
    int64_t deadline = clock_steady() + ANSWER_SECONDS * USEC_PER_SEC;

    do {
        pid_t pid = keep_running(stack, daemon, process, err);
        if (pid < 0)
            return -1;
        if (daemon->probe(daemon->socket) != PROBE_SILENT)
            return process_publish(daemon->name, pid, err);
        process_pause();
    } while (clock_steady() < deadline);
    return cms_error_set(err, ETIMEDOUT, "%s does not answer on %s after %d seconds", daemon->name,
                         daemon->socket, ANSWER_SECONDS);
}

/* So that the tables exist when we return. A daemon works without its database, so this is no failure. */
static void await_database(const struct daemon *daemon)
{
    int64_t deadline = clock_steady() + CONNECT_SECONDS * USEC_PER_SEC;
    enum probe_result result;

    while ((result = daemon->probe(daemon->socket)) == PROBE_NO_DATABASE) {
        if (clock_steady() > deadline) {
            command_warn("%s has not reached its database yet; cms status says why", daemon->name);
            return;
        }
        process_pause();
    }
    if (result == PROBE_SCHEMA_TOO_NEW)
        command_warn("the database's schema is newer than this %s; cms status says more", daemon->name);
}

static int start_one(const struct stack *stack, const struct daemon *daemon, struct process *process)
{
    struct cms_error err;

    *process = (struct process){ .name = daemon->name };
    if (await_answer(stack, daemon, process, &err) == 0)
        return 0;
    command_warn("%s", err.text);
    if (process->pid > 0)
        process_show_log(process, stack->dir);
    return -1;
}

static int stop_one(const char *name)
{
    struct cms_error err;
    int result = process_stop(name, &err);

    if (result < 0)
        command_warn("%s", err.text);
    return result;
}

static void undo(const struct process *processes, size_t count)
{
    while (count-- > 0)
        if (processes[count].pid > 0)
            process_stop(processes[count].name, NULL);
}

/* Stops the daemons from this index on, the last first. */
static int stop_from(size_t first)
{
    int stopped = 0;

    for (size_t i = DAEMONS_MAX; i-- > first;) {
        int result = stop_one(daemon_at(i).name);
        if (result < 0)
            return -1;
        stopped += result;
    }
    return stopped;
}

int daemons_start(const struct stack *stack, const struct mirrors *mirrors)
{
    size_t count = ARRAY_SIZE(singles) + (size_t)mirrors->count;
    struct daemon daemons[DAEMONS_MAX];
    struct process processes[DAEMONS_MAX];
    int started = 0;

    /* These read where the mirrors are only when they start. */
    if (mirrors->changed && (stop_one(trigger_daemon.name) < 0 || stop_one(DAEMON_MANAGER) < 0))
        return -1;
    for (size_t i = 0; i < count; i++) {
        daemons[i] = daemon_at(i);
        if (start_one(stack, &daemons[i], &processes[i]) < 0) {
            undo(processes, i + 1);
            return -1;
        }
        await_database(&daemons[i]);
        started += processes[i].pid > 0;
    }
    return stop_from(count) < 0 ? -1 : started;
}

static int start_alone(const struct stack *stack, const struct daemon *daemon)
{
    struct process process;

    if (start_one(stack, daemon, &process) == 0)
        return process.pid > 0;
    undo(&process, 1);
    return -1;
}

int daemons_start_triggers(const struct stack *stack)
{
    return start_alone(stack, &trigger_daemon);
}

int daemons_start_agent(const struct stack *stack)
{
    return start_alone(stack, &agent);
}

int daemons_stop(void)
{
    const char *const clients[] = { DAEMON_SIMULATOR, agent.name, trigger_daemon.name };
    int stopped = 0;

    for (size_t i = 0; i <= ARRAY_SIZE(clients); i++) {
        int result = i < ARRAY_SIZE(clients) ? stop_one(clients[i]) : stop_from(0);
        if (result < 0)
            return -1;
        stopped += result;
    }
    return stopped;
}
