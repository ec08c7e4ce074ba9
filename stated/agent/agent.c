#include "stated/agent/agent.h"

#include "common/clock.h"
#include "lib/handle.h"
#include "server/memory.h"
#include "server/report.h"
#include "server/switchboard_report.h"
#include "stated/agent/courier.h"
#include "stated/agent/hardware.h"
#include "stated/agent/kmsg.h"
#include "stated/agent/tasks.h"
#include "stated/agent/tracing/tracing.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#define SURVEY_EVERY (3600 * USEC_PER_SEC)
/* Between heartbeats until the monitors have all answered once. */
#define STARTING_WAIT USEC_PER_SEC

/* Under the lock. Returns whether the opinion has changed. */
static bool update_verdict(struct agent *agent)
{
    struct buffer reason = { 0 };
    enum node_state state = agent->monitors ? monitors_verdict(agent->monitors, &reason) : NODE_UNKNOWN;
    bool differs = state != NODE_UNKNOWN &&
                   (state != agent->state || !span_equal(buffer_span(&reason), buffer_span(&agent->reason)));

    if (differs) {
        agent->state = state;
        buffer_clear(&agent->reason);
        buffer_add_span(&agent->reason, buffer_span(&reason));
    }
    buffer_release(&reason);
    return differs;
}

static int64_t prepare_beat(void *context, const struct uplink_news *news)
{
    struct agent *agent = context;
    int64_t now = clock_steady();

    if (now - agent->surveyed >= SURVEY_EVERY) {
        json_decref(agent->hardware);
        agent->hardware = hardware_survey(agent->root);
        agent->surveyed = now;
    }
    agent->clock_offset = news->clock_offset;
    if (news->interval)
        json_object_set_new(agent->hardware, "clock_offset_ms",
                            json_sprintf("%" PRId64, news->clock_offset / USEC_PER_MSEC));
    pthread_mutex_lock(&agent->lock);
    update_verdict(agent);
    bool is_starting = agent->state == NODE_UNKNOWN;
    json_t *beat =
        json_pack("{ss ss so* sO}", "agent", agent->id, "state", node_state_name(agent->state), "reason",
                  json_string(buffer_text(&agent->reason)), "inventory", agent->hardware);
    pthread_mutex_unlock(&agent->lock);
    uplink_queue_add_beat(agent->queue, agent->settings->name, memory_require(beat), clock_steady());
    json_decref(beat);
    return is_starting ? deadline_min(STARTING_WAIT, news->interval) : news->interval;
}

static void on_task(void *context, json_t *task)
{
    tasks_take(((struct agent *)context)->tasks, task);
}

void agent_hurry(struct agent *agent)
{
    pthread_mutex_lock(&agent->lock);
    if (agent->uplink)
        uplink_hurry(agent->uplink);
    pthread_mutex_unlock(&agent->lock);
}

static void on_record(void *context, const struct record *record)
{
    spool_add_record(((struct agent *)context)->spool, record);
}

static void on_change(void *context, const struct check_change *change)
{
    struct agent *agent = context;

    pthread_mutex_lock(&agent->lock);
    bool is_news = update_verdict(agent);
    pthread_mutex_unlock(&agent->lock);
    if (is_news)
        agent_hurry(agent);
    tasks_start_reflexes(agent->tasks, change);
}

/* monitors may be NULL. The old ones may call us until they are destroyed, so that is not under the lock. */
static void replace_monitors(struct agent *agent, struct monitors *monitors)
{
    pthread_mutex_lock(&agent->lock);
    struct monitors *old = agent->monitors;
    agent->monitors = NULL;
    pthread_mutex_unlock(&agent->lock);
    monitors_destroy(old);
    pthread_mutex_lock(&agent->lock);
    agent->monitors = monitors;
    if (monitors)
        monitors_start(monitors, agent->settings->dir,
                       &(struct monitors_hooks){ on_record, on_change, agent });
    pthread_mutex_unlock(&agent->lock);
}

static int apply_settings(struct agent *agent, const struct agent_settings *settings, struct cms_error *err)
{
    struct monitors *monitors = monitors_create(settings->monitors, err);
    struct action_list actions;

    if (!monitors || action_list_read(settings->actions, &actions, err) < 0) {
        monitors_destroy(monitors);
        return -1;
    }
    actions_use(agent->actions, actions);
    replace_monitors(agent, monitors);
    return 0;
}

static int open_folders(struct agent *agent, struct cms_error *err)
{
    const struct agent_settings *settings = agent->settings;

    if (folder_open(&agent->folder, settings->dir, "the agent's folder", "cms-agent", err) < 0)
        return -1;
    if (access(settings->dir, W_OK) < 0)
        return cms_error_set(err, errno, "cannot write to the agent's folder %s: %m", settings->dir);
    if ((agent->root = open(settings->root, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) < 0)
        return cms_error_set(err, errno, "cannot use agent.root %s: %m", settings->root);
    return 0;
}

static int start_kmsg(struct agent *agent, struct cms_error *err)
{
    const char *boot_id = json_text(agent->hardware, "boot_id"), *root = agent->settings->root;

    if (!agent->settings->kmsg)
        return 0;
    if (!boot_id)
        return cms_error_set(err, ENOENT,
                             "cannot tell this boot's kernel messages from the last one's without "
                             "/proc/sys/kernel/random/boot_id; mount /proc, or set agent.kmsg = false");
    buffer_printf(&agent->kmsg_path, "%s/dev/kmsg", strcmp(root, "/") == 0 ? "" : root);
    agent->kmsg = kmsg_start(buffer_text(&agent->kmsg_path), boot_id, agent->spool, err);
    return agent->kmsg ? 0 : -1;
}

static int start(struct agent *agent, struct cms_error *err)
{
    const struct agent_settings *settings = agent->settings;

    if (delivery_draw_id(agent->id, err) < 0 || open_folders(agent, err) < 0 ||
        !(agent->cms = cms_open(settings->config_path, err)) ||
        !(agent->spool = spool_open(agent->folder.fd, settings->name, settings->spool_size, err)) ||
        !(agent->actions = actions_open(agent->folder.fd, settings->name, agent->spool, err)))
        return -1;
    agent->hardware = hardware_survey(agent->root);
    agent->surveyed = clock_steady();
    if (start_kmsg(agent, err) < 0 ||
        !(agent->courier = courier_start(agent->spool, &agent->cms->managers, err)) ||
        apply_settings(agent, settings, err) < 0 || !(agent->tracing = tracing_start(agent, err)))
        return -1;
    const struct uplink_plan plan = {
        &agent->cms->managers, NULL, agent->queue, prepare_beat, on_task, agent
    };
    pthread_mutex_lock(&agent->lock);
    agent->uplink = uplink_start(&plan, err);
    pthread_mutex_unlock(&agent->lock);
    return agent->uplink ? 0 : -1;
}

void *agent_start(const void *first_settings, struct cms_error *err)
{
    struct agent *agent = memory_alloc(1, sizeof(*agent));

    agent->settings = first_settings;
    agent->root = -1;
    agent->queue = uplink_queue_create();
    agent->tasks = tasks_create(agent);
    pthread_mutex_init(&agent->lock, NULL);
    if (start(agent, err) == 0)
        return agent;
    agent_stop(agent);
    return NULL;
}

int agent_reload(void *state, const void *new_settings, json_t *fixed, struct cms_error *err)
{
    struct agent *agent = state;
    const struct agent_settings *now = agent->settings, *wanted = new_settings;
    const struct {
        const char *name;
        bool is_same;
    } settings[] = {
        { "agent.name", strcmp(now->name, wanted->name) == 0 },
        { "agent.dir", strcmp(now->dir, wanted->dir) == 0 },
        { "agent.root", strcmp(now->root, wanted->root) == 0 },
        { "agent.kmsg", now->kmsg == wanted->kmsg },
        { "agent.spool_size", now->spool_size == wanted->spool_size },
        { "agent.tracing", config_is_same(now->tracing.place, wanted->tracing.place) },
        { "client", config_is_same(now->client, wanted->client) },
    };

    for (size_t i = 0; i < ARRAY_SIZE(settings); i++)
        if (!settings[i].is_same)
            json_array_append_new(fixed, json_string(settings[i].name));
    return apply_settings(agent, wanted, err);
}

void agent_add_status(void *state, json_t *status, json_t *problems)
{
    struct agent *agent = state;
    struct cms_error cause;

    json_object_set_new(status, "node", json_string(agent->settings->name));
    pthread_mutex_lock(&agent->lock);
    json_object_set_new(status, "state", json_string(node_state_name(agent->state)));
    if (buffer_len(&agent->reason))
        json_object_set_new(status, "reason", json_string(buffer_text(&agent->reason)));
    if (uplink_is_failing(agent->uplink, &cause))
        report_add_problem(problems, "heartbeats are not sent", cause.text);
    pthread_mutex_unlock(&agent->lock);
    spool_add_status(agent->spool, status, problems);
    courier_add_problems(agent->courier, problems);
    kmsg_add_problems(agent->kmsg, problems);
    tracing_add_problems(agent->tracing, problems);
}

/* The uplink outlasts the tasks, and the courier all that makes records, so that their last words get out. */
void agent_stop(void *state)
{
    struct agent *agent = state;

    replace_monitors(agent, NULL);
    tasks_finish(agent->tasks);
    tracing_stop(agent->tracing);
    kmsg_stop(agent->kmsg);
    courier_stop(agent->courier);
    uplink_stop(agent->uplink);
    tasks_destroy(agent->tasks);
    actions_close(agent->actions);
    spool_close(agent->spool);
    uplink_queue_destroy(agent->queue);
    cms_close(agent->cms);
    json_decref(agent->hardware);
    buffer_release(&agent->reason);
    buffer_release(&agent->kmsg_path);
    folder_close(&agent->folder);
    if (agent->root >= 0)
        close(agent->root);
    pthread_mutex_destroy(&agent->lock);
    free(agent);
}
