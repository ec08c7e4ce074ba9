#include "logmgr/input/inputs.h"

#include "logmgr/input/input.h"
#include "server/memory.h"

/* The entries of one configuration. running[i] serves settings[i], or is NULL. */
struct lineup {
    struct input_settings **settings;
    struct input **running;
    size_t count;
};

struct inputs {
    pthread_mutex_t lock; /* cms status may come during a reload */
    struct journal *journal;
    struct lineup lineup;
};

static void lineup_release(struct lineup *lineup)
{
    for (size_t i = 0; i < lineup->count; i++)
        input_ask_to_stop(lineup->running[i]);
    for (size_t i = 0; i < lineup->count; i++) {
        input_stop(lineup->running[i]);
        input_settings_destroy(lineup->settings[i]);
    }
    free(lineup->running);
    free(lineup->settings);
}

/* The caller releases the lineup, also after an error. */
static int lineup_read(struct lineup *lineup, const config_setting_t *list, struct cms_error *err)
{
    size_t count = list ? (size_t)config_setting_length(list) : 0;

    *lineup = (struct lineup){ .settings = memory_alloc(count + 1, sizeof(*lineup->settings)),
                               .running = memory_alloc(count + 1, sizeof(*lineup->running)) };
    for (size_t i = 0; i < count; i++) {
        lineup->settings[i] = input_settings_read(config_setting_get_elem(list, i), lineup->settings, i, err);
        if (!lineup->settings[i])
            return -1;
        lineup->count++;
    }
    return 0;
}

/* The index of the entry with the same identity, or -1. */
static ssize_t find_twin(const struct lineup *lineup, const struct input_settings *settings)
{
    for (size_t i = 0; i < lineup->count; i++)
        if (span_equal(buffer_span(&lineup->settings[i]->identity), buffer_span(&settings->identity)))
            return (ssize_t)i;
    return -1;
}

static bool clashes(const struct lineup *lineup, const struct input_settings *settings)
{
    for (size_t i = 0; i < lineup->count; i++)
        if (input_settings_clash(lineup->settings[i], settings))
            return true;
    return false;
}

static void make_way(struct lineup *old, const struct lineup *new, const struct input_settings *settings)
{
    for (size_t i = 0; i < old->count; i++) {
        if (find_twin(new, old->settings[i]) < 0 && input_settings_clash(old->settings[i], settings)) {
            input_stop(old->running[i]);
            old->running[i] = NULL;
        }
    }
}

/* Starts either the new entries that replace an old input, or the others. */
static int start_entries(struct inputs *inputs, struct lineup *new, bool replacing, struct cms_error *err)
{
    struct lineup *old = &inputs->lineup;

    for (size_t i = 0; i < new->count; i++) {
        ssize_t twin = find_twin(old, new->settings[i]);
        if ((twin >= 0 && old->running[twin]) || clashes(old, new->settings[i]) != replacing)
            continue;
        make_way(old, new, new->settings[i]);
        if (!(new->running[i] = input_start(new->settings[i], inputs->journal, err)))
            return -1;
    }
    return 0;
}

/* Each unchanged input moves to the new lineup, with the settings that it borrows. */
static void carry_over(struct lineup *old, struct lineup *new)
{
    for (size_t i = 0; i < new->count; i++) {
        if (new->running[i])
            continue;
        struct input_settings *fresh = new->settings[i];
        ssize_t twin = find_twin(old, fresh);
        new->running[i] = old->running[twin];
        new->settings[i] = old->settings[twin];
        old->running[twin] = NULL;
        old->settings[twin] = fresh;
        input_renew_tls(new->running[i], fresh->tls_context);
    }
}

static void restart_stopped(struct inputs *inputs)
{
    struct lineup *lineup = &inputs->lineup;
    struct cms_error err;

    for (size_t i = 0; i < lineup->count; i++)
        if (!lineup->running[i] &&
            !(lineup->running[i] = input_start(lineup->settings[i], inputs->journal, &err)))
            report("%s", err.text);
}

int inputs_reload(struct inputs *inputs, const config_setting_t *list, struct cms_error *err)
{
    struct lineup lineup;
    int result = -1;

    pthread_mutex_lock(&inputs->lock);
    /* Replacements come last, so that most failures happen before any old input has stopped. */
    if (lineup_read(&lineup, list, err) == 0 && start_entries(inputs, &lineup, false, err) == 0 &&
        start_entries(inputs, &lineup, true, err) == 0) {
        carry_over(&inputs->lineup, &lineup);
        lineup_release(&inputs->lineup);
        inputs->lineup = lineup;
        result = 0;
    } else {
        lineup_release(&lineup);
        restart_stopped(inputs);
    }
    pthread_mutex_unlock(&inputs->lock);
    return result;
}

int inputs_check(const config_setting_t *list, struct cms_error *err)
{
    struct lineup lineup;
    int result = lineup_read(&lineup, list, err);

    lineup_release(&lineup);
    return result;
}

struct inputs *inputs_start(const config_setting_t *list, struct journal *journal, struct cms_error *err)
{
    struct inputs *inputs = memory_alloc(1, sizeof(*inputs));

    pthread_mutex_init(&inputs->lock, NULL);
    inputs->journal = journal;
    if (inputs_reload(inputs, list, err) == 0)
        return inputs;
    inputs_stop(inputs);
    return NULL;
}

void inputs_stop(struct inputs *inputs)
{
    if (!inputs)
        return;
    lineup_release(&inputs->lineup);
    pthread_mutex_destroy(&inputs->lock);
    free(inputs);
}

json_t *inputs_status(struct inputs *inputs, json_t *problems)
{
    const struct lineup *lineup = &inputs->lineup;
    json_t *status = json_array();

    pthread_mutex_lock(&inputs->lock);
    for (size_t i = 0; i < lineup->count; i++) {
        if (lineup->running[i])
            json_array_append_new(status, input_status(lineup->running[i], problems));
        else
            json_array_append_new(problems,
                                  json_sprintf("%s input %s did not start again after a failed reload",
                                               lineup->settings[i]->type_name, lineup->settings[i]->place));
    }
    pthread_mutex_unlock(&inputs->lock);
    return status;
}
