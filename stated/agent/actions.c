#include "stated/agent/actions.h"

#include "common/clock.h"
#include "common/text.h"
#include "common/units.h"
#include "server/json_clean.h"
#include "server/memory.h"
#include "server/report.h"
#include "server/subprocess.h"
#include "server/switchboard_report.h"
#include "stated/agent/disk.h"

#include <errno.h>
#include <stdio.h>
#include <syslog.h>

/* {"NAME":{"times":[...],"running":{"by":...,"cause":...}}} */
#define STATE_FILE "actions.state"
#define REFLEX "reflex"

enum {
    OUTPUT_MAX = 4096,
    CAUSE_MAX = 1024
};

struct actions {
    int folder;
    const char *node;
    struct spool *spool;
    pthread_mutex_t lock; /* for the rest */
    struct action_list list;
    json_t *state;
};

/* What a run needs of its action, which a reload may take away meanwhile. */
struct run {
    const struct action_order *order;
    const char *by;
    struct buffer cause;
    char **argv;
    int64_t timeout;
};

struct story {
    const char *name, *by, *cause;
    const char *outcome; /* started, done, failed, timeout, interrupted or refused */
    const char *detail;  /* may be NULL */
    json_t *result;      /* may be NULL */
    json_t *marks;       /* may be NULL */
};

static void set_field(struct record *record, struct record_scratch *scratch, const char *key,
                      const char *value)
{
    if (value && *value)
        record_set_field(record, scratch, span_of(key), span_of(value));
}

void actions_set_fields(struct record *record, struct record_scratch *scratch, json_t *marks, json_t *result)
{
    const char *key;
    json_t *value;

    json_object_foreach (marks, key, value)
        if (span_starts_with(span_of(key), "trigger"))
            set_field(record, scratch, key, json_string_value(value));
    json_object_foreach (result, key, value) {
        char *number =
            json_is_string(value) ? NULL : json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(9));
        set_field(record, scratch, key, number ? number : json_string_value(value));
        free(number);
    }
}

static void record_outcome(struct actions *actions, const struct story *what)
{
    bool has_started = strcmp(what->outcome, "started") == 0;
    struct record_scratch scratch = { 0 };
    struct record record = RECORD_INIT;
    struct buffer message = { 0 };

    set_field(&record, &scratch, "action", what->name);
    set_field(&record, &scratch, "outcome", has_started ? NULL : what->outcome);
    set_field(&record, &scratch, "by", what->by);
    set_field(&record, &scratch, "cause", what->cause);
    actions_set_fields(&record, &scratch, what->marks, what->result);
    /* Without the cause, which may quote the very line that a rule waits for. */
    buffer_printf(&message, "action %s by %s: %s%s%s", what->name, what->by, what->outcome,
                  what->detail ? ": " : "", what->detail ? what->detail : "");
    record.source = SOURCE_MONITOR;
    record.priority =
        LOG_DAEMON | (has_started || strcmp(what->outcome, "done") == 0 ? LOG_NOTICE : LOG_WARNING);
    record.program = span_of("cms-agent");
    record.type = span_of(has_started ? "agent.action.start" : "agent.action");
    record.message = buffer_span(&message);
    spool_add_record(actions->spool, &record);
    record_scratch_release(&scratch);
    buffer_release(&message);
}

static void save_or_report(struct actions *actions)
{
    struct cms_error err;

    if (disk_save(actions->folder, STATE_FILE, actions->state, &err) < 0)
        report("%s", err.text);
}

struct actions *actions_open(int folder, const char *node, struct spool *spool, struct cms_error *err)
{
    json_t *state = disk_load(folder, STATE_FILE, err), *entry;
    const char *name;

    if (!state)
        return NULL;
    struct actions *actions = memory_alloc(1, sizeof(*actions));
    *actions = (struct actions){ folder, node, spool, PTHREAD_MUTEX_INITIALIZER, .state = state };
    json_object_foreach (state, name, entry) {
        const json_t *running = json_object_get(entry, "running");
        if (!json_text(running, "by"))
            continue;
        record_outcome(actions, &(struct story){ name, json_text(running, "by"), json_text(running, "cause"),
                                                 "interrupted", "the agent ended while it ran", NULL,
                                                 json_object_get(running, "marks") });
        json_object_del(entry, "running");
        save_or_report(actions);
    }
    return actions;
}

void actions_close(struct actions *actions)
{
    if (actions)
        json_decref(actions->state);
    free(actions);
}

void actions_use(struct actions *actions, struct action_list list)
{
    pthread_mutex_lock(&actions->lock);
    actions->list = list;
    pthread_mutex_unlock(&actions->lock);
}

json_t *actions_find_reflexes(struct actions *actions, const struct check_change *change)
{
    json_t *names = memory_require(json_array());

    pthread_mutex_lock(&actions->lock);
    for (size_t i = 0; i < actions->list.count; i++)
        if (action_is_reflex_to(&actions->list.items[i], change))
            json_array_append_new(names, json_string(actions->list.items[i].name));
    pthread_mutex_unlock(&actions->lock);
    return names;
}

static int refuse_over_limit(const struct action *action, struct cms_error *err)
{
    struct buffer within = { 0 };

    units_add_duration(&within, action->limit_within);
    cms_error_set(err, EAGAIN, "'%s' has reached its limit of %d in %s", action->name,
                  (int)action->limit_count, buffer_text(&within));
    buffer_release(&within);
    return -1;
}

/* A run that seems to lie ahead, as the clock was wrong at one of the two times, counts from now. */
static json_t *recent_times(const struct action *action, json_t *times, int64_t now)
{
    json_t *recent = memory_require(json_array()), *time;
    size_t i;

    json_array_foreach (times, i, time) {
        if (json_integer_value(time) > now)
            json_integer_set(time, now);
        if (json_integer_value(time) > now - action->limit_within)
            json_array_append(recent, time);
    }
    return recent;
}

static int book(struct actions *actions, const struct action *action, struct run *run, struct cms_error *err)
{
    json_t *entry = json_object_get(actions->state, action->name);
    int64_t now = clock_now();

    if (json_object_get(entry, "running"))
        return cms_error_set(err, EBUSY, "'%s' is running already", action->name);
    json_t *times = recent_times(action, json_object_get(entry, "times"), now);
    entry = memory_require(json_pack("{so}", "times", times));
    json_object_set_new(actions->state, action->name, entry);
    if ((int64_t)json_array_size(times) >= action->limit_count)
        return refuse_over_limit(action, err);
    json_array_append_new(times, json_integer(now));
    json_object_set_new(entry, "running",
                        json_pack("{ss ss so*}", "by", run->by, "cause", buffer_text(&run->cause), "marks",
                                  json_deep_copy(run->order->marks)));
    if (disk_save(actions->folder, STATE_FILE, actions->state, err) == 0)
        return 0;
    json_array_remove(times, json_array_size(times) - 1);
    json_object_del(entry, "running");
    return -1;
}

/* Under the lock. */
static int admit(struct actions *actions, struct run *run, struct cms_error *err)
{
    const struct action *action = action_list_find(actions->list, run->order->name);

    if (!action)
        return cms_error_set(err, ENOENT, "the agent's configuration names no action '%.64s'",
                             run->order->name);
    if (run->order->by && !action->remote)
        return cms_error_set(err, EPERM, "'%s' is only a reflex", action->name);
    if (book(actions, action, run, err) < 0)
        return -1;
    run->timeout = action->timeout;
    run->argv = memory_alloc(action->exec.count + 1, sizeof(*run->argv));
    for (size_t i = 0; i < action->exec.count; i++)
        run->argv[i] = memory_copy_text(action->exec.items[i]);
    return 0;
}

static json_t *describe(const struct subprocess_result *ended, int64_t duration)
{
    json_t *result = memory_require(json_object());
    int64_t milliseconds = duration / USEC_PER_MSEC;

    if (ended->signal)
        json_object_set_new(result, "signal", json_integer(ended->signal));
    else if (ended->exit_code >= 0)
        json_object_set_new(result, "exit_code", json_integer(ended->exit_code));
    json_object_set_new(result, "seconds", json_real((double)milliseconds / 1000));
    if (buffer_len(&ended->output))
        json_object_set_new(result, "output", json_clean_string(buffer_span(&ended->output)));
    if (buffer_len(&ended->errors))
        json_object_set_new(result, "errors", json_clean_string(buffer_span(&ended->errors)));
    if (ended->is_cut)
        json_object_set_new(result, "cut", json_true());
    return result;
}

/* Returns the outcome. Nothing that the asker wrote reaches the arguments. */
static const char *execute(const struct actions *actions, struct run *run, json_t **result,
                           struct cms_error *err)
{
    const char *const settings[][2] = {
        { "PATH", "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin" },
        { "CMS_NODE", actions->node },
        { "CMS_ACTION", run->order->name },
        { "CMS_BY", run->by },
        { "CMS_CAUSE", buffer_text(&run->cause) },
    };
    char *environment[ARRAY_SIZE(settings) + 1] = { 0 };
    struct subprocess_result ended = { .exit_code = -1 };
    int64_t began = clock_steady();

    for (size_t i = 0; i < ARRAY_SIZE(settings); i++)
        if (asprintf(&environment[i], "%s=%s", settings[i][0], settings[i][1]) < 0)
            memory_require(NULL);
    const struct subprocess subprocess = { .argv = (const char *const *)run->argv,
                                           .environment = (const char *const *)environment,
                                           .timeout = run->timeout,
                                           .max_output = OUTPUT_MAX,
                                           .cancelled = run->order->cancelled };
    int cause = subprocess_run(&subprocess, &ended, err) < 0 ? errno : 0;
    *result = describe(&ended, clock_steady() - began);
    subprocess_result_release(&ended);
    for (size_t i = 0; i < ARRAY_SIZE(settings); i++)
        free(environment[i]);
    return !cause ? "done" : cause == ETIMEDOUT ? "timeout" : cause == ECANCELED ? "interrupted" : "failed";
}

int actions_run(struct actions *actions, const struct action_order *order, json_t **result,
                struct cms_error *err)
{
    struct run run = { .order = order, .by = order->by ? order->by : REFLEX };

    text_add_clean(&run.cause, text_cut(span_of(order->cause), CAUSE_MAX));
    struct story story = {
        order->name, run.by, buffer_text(&run.cause), "refused", NULL, NULL, order->marks
    };
    pthread_mutex_lock(&actions->lock);
    bool is_admitted = admit(actions, &run, err) == 0;
    pthread_mutex_unlock(&actions->lock);
    if (is_admitted) {
        record_outcome(actions, &(struct story){ order->name, run.by, story.cause, "started", NULL, NULL,
                                                 order->marks });
        story.outcome = execute(actions, &run, &story.result, err);
    }
    bool is_done = strcmp(story.outcome, "done") == 0;
    story.detail = is_done ? NULL : err->text;
    record_outcome(actions, &story);
    if (is_admitted) {
        pthread_mutex_lock(&actions->lock);
        json_object_del(json_object_get(actions->state, order->name), "running");
        save_or_report(actions);
        pthread_mutex_unlock(&actions->lock);
    }
    for (size_t i = 0; run.argv && run.argv[i]; i++)
        free(run.argv[i]);
    free(run.argv);
    buffer_release(&run.cause);
    *result = story.result;
    return is_done ? 0 : -1;
}
