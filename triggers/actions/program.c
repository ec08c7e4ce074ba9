/* program.c - running a rule's program, as its user and with nothing of the daemon's environment. */
#include "triggers/actions/action.h"

#include "common/text.h"
#include "server/access_account.h"
#include "server/memory.h"
#include "server/subprocess.h"
#include "triggers/language/program_path.h"

#include <errno.h>
#include <unistd.h>

static int find_user(const char *name, struct account *account, struct cms_error *err)
{
    if (!name && geteuid() != 0) {
        account_find(geteuid(), account);
        return 0;
    }
    name = name ? name : "nobody";
    account_find_by_name(name, account);
    if (!account->name)
        return cms_error_set(err, ENOENT, "there is no user '%s'", name);
    if (geteuid() != 0 && account->uid != geteuid())
        return cms_error_set(err, EPERM, "only a daemon that runs as root can run a program as '%s'", name);
    return 0;
}

int program_check_user(const char *name, struct cms_error *err)
{
    struct account account = { 0 };
    int result = find_user(name, &account, err);

    account_release(&account);
    return result;
}

static void add_variable(json_t *environment, const char *name, const char *value)
{
    struct buffer entry = { 0 };

    if (!value)
        return;
    buffer_printf(&entry, "%s=%s", name, value);
    json_array_append_new(environment, memory_require(json_string_nocheck(buffer_text(&entry))));
    buffer_release(&entry);
}

static json_t *make_environment(const struct attempt *attempt, const struct account *account)
{
    json_t *environment = memory_require(json_array()), *value;
    const char *name;

    add_variable(environment, "PATH", PROGRAM_SEARCH_PATH);
    add_variable(environment, "LANG", "C.UTF-8");
    add_variable(environment, "USER", account->name);
    add_variable(environment, "LOGNAME", account->name);
    add_variable(environment, "HOME", account->home);
    add_variable(environment, "CMS_CONFIG", json_text(attempt->step, "config"));
    json_object_foreach (json_object_get(attempt->firing, "environment"), name, value)
        add_variable(environment, name, json_string_value(value));
    return environment;
}

static const char **make_vector(const json_t *texts)
{
    const char **vector = memory_alloc(json_array_size(texts) + 1, sizeof(*vector));

    for (size_t i = 0; i < json_array_size(texts); i++)
        vector[i] = json_string_value(json_array_get(texts, i));
    return vector;
}

static void run(const struct subprocess *subprocess, struct outcome *outcome)
{
    struct subprocess_result result = { 0 };
    struct cms_error err;

    if (subprocess_run(subprocess, &result, &err) < 0)
        outcome_set(outcome,
                    errno == ETIMEDOUT   ? ATTEMPT_TIMEOUT
                    : errno == ECANCELED ? ATTEMPT_INTERRUPTED
                                         : ATTEMPT_FAILED,
                    err.text);
    outcome->exit_code = result.exit_code;
    outcome->signal = result.signal;
    /* Errors say more than output, so they are the last to be cut. */
    size_t room = subprocess->max_output - buffer_len(&result.errors);
    buffer_add_span(&outcome->output, text_cut(buffer_span(&result.output), room));
    buffer_add_span(&outcome->output, buffer_span(&result.errors));
    subprocess_result_release(&result);
}

static void run_as(const struct attempt *attempt, struct subprocess subprocess, struct account *account,
                   struct outcome *outcome)
{
    json_t *environment = make_environment(attempt, account);
    const char **variables = make_vector(environment);

    if (account->name && account->uid != geteuid()) {
        account_load_groups(account);
        subprocess.user = account;
    }
    subprocess.environment = variables;
    run(&subprocess, outcome);
    free(variables);
    json_decref(environment);
}

void program_run(const struct attempt *attempt, const json_t *arguments, struct span input,
                 struct outcome *outcome)
{
    const char **argv = make_vector(arguments);
    struct subprocess subprocess = { .argv = argv,
                                     .input = input,
                                     .timeout = json_whole(attempt->step, "timeout"),
                                     .max_output = (size_t)json_whole(attempt->step, "max_output"),
                                     .cancelled = attempt->cancelled,
                                     .dies_with_us = true };
    struct account account = { 0 };
    struct cms_error err;

    if (find_user(json_text(attempt->step, "user"), &account, &err) < 0)
        outcome_set(outcome, ATTEMPT_FAILED, err.text);
    else
        run_as(attempt, subprocess, &account, outcome);
    account_release(&account);
    free(argv);
}

static void run_exec(const struct attempt *attempt, struct outcome *outcome)
{
    json_t *arguments = memory_require(json_deep_copy(json_object_get(attempt->step, "arguments")));
    struct buffer path = { 0 };

    program_path_find(span_of(json_string_value(json_array_get(arguments, 0))),
                      json_text(attempt->step, "folder"), &path);
    json_array_set_new(arguments, 0, memory_require(json_string_nocheck(buffer_text(&path))));
    program_run(attempt, arguments, span_of(json_text(attempt->firing, "input")), outcome);
    json_decref(arguments);
    buffer_release(&path);
    outcome->may_retry = outcome->result != ATTEMPT_INTERRUPTED; /* it has retries only if its rule asks */
}

static void plan_exec(const struct firing *firing, const struct action *action, json_t *step)
{
    json_t *arguments = memory_require(json_array());

    for (size_t i = 0; i < action->exec.argument_count; i++)
        json_array_append_new(arguments, action_expand(firing, action->exec.arguments[i]));
    json_object_set_new(step, "arguments", arguments);
    json_object_set_new(step, "folder", json_clean_string(span_of(config_folder(action->exec.setting))));
    if (action->exec.user)
        json_object_set_new(step, "user", json_clean_string(span_of(action->exec.user)));
}

const struct action_type exec_action = { .plan = plan_exec, .run = run_exec };
