#include "triggers/daemon/triggerd.h"

#include "server/memory.h"
#include "triggers/daemon/followers.h"
#include "triggers/daemon/keeper.h"
#include "triggers/daemon/node_feed.h"
#include "triggers/daemon/notes.h"
#include "triggers/daemon/plan.h"
#include "triggers/daemon/queue.h"
#include "triggers/daemon/runner.h"

#include <inttypes.h>
#include <stdio.h>

static struct node_facts get_node(size_t node, void *context)
{
    return nodes_facts(((struct triggerd *)context)->nodes, node);
}

static size_t count_nodes_out(void *context)
{
    return nodes_count_out(((struct triggerd *)context)->nodes);
}

static void take_firing(const struct firing *firing, void *context)
{
    struct triggerd *daemon = context;
    char id[40];

    snprintf(id, sizeof(id), "%.12s-%" PRIu64, daemon->run_id, ++daemon->firings);
    json_t *plan = plan_make(firing, id, daemon->settings);
    outbox_add_line(daemon->outbox, span_of(json_text(plan, "record")));
    if (firing->action_count)
        queue_add(daemon->queue, plan);
    else
        json_decref(plan);
    keeper_save_soon(daemon->keeper);
}

static void take_notice(const struct record *record, void *context)
{
    struct triggerd *daemon = context;

    outbox_add(daemon->outbox, record);
    keeper_save_soon(daemon->keeper);
}

static struct engine *make_engine(struct triggerd *daemon, const struct rules *rules)
{
    daemon->world = (struct engine_world){ get_node, count_nodes_out, take_firing, take_notice, daemon };
    struct engine *engine = engine_create(rules, ENGINE_LIVE, &daemon->world);
    engine_use_inventory(engine, nodes_inventory(daemon->nodes));
    return engine;
}

static void wake_keeper(void *context)
{
    struct triggerd *daemon = context;

    pthread_mutex_lock(&daemon->lock);
    keeper_wake(daemon->keeper);
    pthread_mutex_unlock(&daemon->lock);
}

/* Whoever takes a rule away does not want its reboots to go on. */
static void drop_tasks_without_rule(struct triggerd *daemon)
{
    for (struct task *task = daemon->queue->tasks; task; task = task->next) {
        int index = rules_find(daemon->rules, span_of(task->lane->rule));
        if (index < 0 || !rules_get(daemon->rules, (size_t)index)->enabled)
            task->drop = DROP_RULE_GONE;
    }
    /* Its other counters have gone with it. */
    for (struct lane *lane = daemon->queue->lanes; lane; lane = lane->hh.next)
        if (rules_find(daemon->rules, span_of(lane->rule)) < 0)
            lane->failed = 0;
}

/* No error, since the directory service may only be slow to start, and most actions need no user. */
static void warn_of_user(const struct triggerd_settings *settings)
{
    struct cms_error err;

    if (program_check_user(settings->user, &err) < 0)
        report("programs and mail will fail: triggerd.user: %s", err.text);
}

static int open_parts(struct triggerd *daemon, struct cms_error *err)
{
    const struct triggerd_settings *settings = daemon->settings;

    if (webhook_prepare(err) < 0 || delivery_draw_id(daemon->run_id, err) < 0 ||
        !(daemon->rules = triggerd_settings_load_rules(settings, err)) ||
        !(daemon->cms = cms_open(settings->config_path, err)) ||
        folder_open(&daemon->folder, daemon->first_settings->state_dir, "the triggers' state", "cms-triggerd",
                    err) < 0 ||
        !(daemon->node_feed = node_feed_create(daemon, err)) ||
        !(daemon->outbox = outbox_create(daemon->cms, wake_keeper, daemon, err)))
        return -1;
    warn_of_user(settings);
    daemon->nodes = nodes_create();
    daemon->engine = make_engine(daemon, daemon->rules);
    daemon->queue = queue_create(daemon->nodes, daemon->outbox);
    daemon->runner = runner_create(daemon);
    daemon->followers = followers_create(daemon);
    daemon->keeper = keeper_create(daemon);
    return 0;
}

static int start_threads(struct triggerd *daemon, struct cms_error *err)
{
    pthread_mutex_lock(&daemon->lock);
    int result = keeper_load(daemon->keeper, err);
    if (result == 0) {
        drop_tasks_without_rule(daemon);
        node_feed_start(daemon->node_feed);
        keeper_start(daemon->keeper);
        followers_start(daemon->followers);
        /* Once it answers, not even a crash makes it miss a record. A failure shows in the status. */
        keeper_save_now(daemon->keeper, err);
    }
    pthread_mutex_unlock(&daemon->lock);
    return result;
}

struct triggerd *triggerd_start(const struct triggerd_settings *first_settings,
                                const struct triggerd_settings *settings, struct share *share,
                                struct cms_error *err)
{
    struct triggerd *daemon = memory_alloc(1, sizeof(*daemon));

    pthread_mutex_init(&daemon->lock, NULL);
    pthread_cond_init(&daemon->moved, NULL);
    daemon->first_settings = first_settings;
    daemon->settings = settings;
    daemon->share = share;
    if (open_parts(daemon, err) == 0 && start_threads(daemon, err) == 0)
        return daemon;
    triggerd_stop(daemon);
    return NULL;
}

static void stop_threads(struct triggerd *daemon)
{
    struct cms_error err;

    pthread_mutex_lock(&daemon->lock);
    daemon->stopping = true;
    pthread_cond_broadcast(&daemon->moved);
    /* Steps that are being saved as started then start, before the runner is halted. */
    if (daemon->queue->tasks)
        keeper_save_now(daemon->keeper, &err);
    pthread_mutex_unlock(&daemon->lock);
    followers_stop(daemon->followers);
    node_feed_stop(daemon->node_feed);
    runner_halt(daemon->runner);
    keeper_stop(daemon->keeper);
}

void triggerd_stop(struct triggerd *daemon)
{
    if (daemon->keeper) {
        stop_threads(daemon);
        runner_destroy(daemon->runner);
        outbox_destroy(daemon->outbox);
        keeper_destroy(daemon->keeper);
        followers_destroy(daemon->followers);
        queue_destroy(daemon->queue);
        engine_destroy(daemon->engine);
        nodes_destroy(daemon->nodes);
    }
    node_feed_destroy(daemon->node_feed);
    folder_close(&daemon->folder);
    cms_close(daemon->cms);
    if (daemon->rules)
        rules_destroy(daemon->rules);
    free(daemon);
}

/* Leaves in *rules those that are no longer in use. */
static int swap_rules(struct triggerd *daemon, struct rules **rules, struct cms_error *err)
{
    struct engine *engine = make_engine(daemon, *rules);
    struct rules *old = daemon->rules;
    struct buffer saved = { 0 };

    engine_save(daemon->engine, &saved);
    memory_require_buffer(&saved);
    int result = engine_restore(engine, buffer_span(&saved), err);
    buffer_release(&saved);
    engine_destroy(result < 0 ? engine : daemon->engine);
    if (result < 0)
        return -1;
    daemon->engine = engine;
    daemon->rules = *rules;
    *rules = old;
    drop_tasks_without_rule(daemon);
    return 0;
}

int triggerd_reload(struct triggerd *daemon, const struct triggerd_settings *settings, struct cms_error *err)
{
    struct rules *rules = triggerd_settings_load_rules(settings, err);

    pthread_mutex_lock(&daemon->lock);
    int result = rules ? swap_rules(daemon, &rules, err) : -1;
    if (result == 0) {
        daemon->settings = settings;
        followers_note_rules(daemon->followers);
        note_reload(daemon->outbox, rules_count(daemon->rules));
    } else {
        note_error(daemon->outbox, "the reload failed, so the old rules stay", err->text);
    }
    keeper_save_anew(daemon->keeper);
    pthread_mutex_unlock(&daemon->lock);
    if (rules)
        rules_destroy(rules);
    warn_of_user(settings);
    return result;
}
