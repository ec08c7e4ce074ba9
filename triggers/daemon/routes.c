#include "triggers/daemon/routes.h"

#include "common/clock.h"
#include "common/timestamp.h"
#include "common/units.h"
#include "server/memory.h"
#include "triggers/daemon/followers.h"
#include "triggers/daemon/keeper.h"
#include "triggers/daemon/node_feed.h"
#include "triggers/daemon/notes.h"
#include "triggers/daemon/queue.h"

#include <errno.h>

#define LONGEST_MUTE (3650 * USEC_PER_DAY)

struct mute {
    const char *name, *nodes;
    int64_t until;
};

static void set_number(json_t *object, const char *key, uint64_t number)
{
    json_object_set_new(object, key, json_integer((json_int_t)number));
}

/* NULL for 0. */
static json_t *make_time(int64_t time)
{
    struct buffer stamp = { 0 };

    timestamp_add(&stamp, time);
    json_t *text = time ? json_clean_string(buffer_span(&stamp)) : NULL;
    buffer_release(&stamp);
    return text;
}

static void add_kinds(json_t *kinds, struct actions actions)
{
    for (size_t i = 0; i < actions.count; i++)
        json_array_append_new(kinds, json_string(action_kind_name(actions.items[i].kind)));
}

static json_t *list_kinds(const struct rule *rule)
{
    json_t *kinds = memory_require(json_array());

    add_kinds(kinds, rule->actions);
    for (size_t i = 0; i < rule->escalate.step_count; i++)
        add_kinds(kinds, rule->escalate.steps[i]);
    return kinds;
}

static json_t *list_mutes(const struct rule_status *status, struct span nodes)
{
    json_t *mutes = memory_require(json_array());

    if (status->muted_until)
        json_array_append_new(mutes, json_pack("{so}", "until", make_time(status->muted_until)));
    if (nodes.len)
        json_array_append_new(mutes, json_pack("{so so}", "nodes", json_clean_string(nodes), "until",
                                               make_time(status->nodes_muted_until)));
    return mutes;
}

static json_t *describe_rule(struct triggerd *daemon, size_t index)
{
    const struct rule *rule = rules_get(daemon->rules, index);
    const struct lane *lane = queue_lane(daemon->queue, rule->name);
    struct buffer muted = { 0 };
    struct rule_status status = engine_status(daemon->engine, index, clock_now(), &muted);
    json_t *row = memory_require(json_pack(
        "{ss so* so ss sb so so* so}", "name", rule->name, "description",
        *rule->description ? json_clean_string(span_of(rule->description)) : NULL, "file",
        json_clean_string(span_of(config_path_of(rule->setting))), "kind", rule_kind_name(rule->kind),
        "enabled", rule->enabled, "actions", list_kinds(rule), "last_fired", make_time(status.last_fired),
        "mutes", list_mutes(&status, buffer_span(&muted))));

    for (enum rule_counter counter = 0; counter < RULE_COUNTERS; counter++)
        set_number(row, rule_counter_name(counter), status.counters[counter]);
    set_number(row, "capped", status.counters[COUNT_LIMITED] + status.counters[COUNT_SITE_LIMITED]);
    set_number(row, "failed", (uint64_t)lane->failed);
    set_number(row, "keys", status.keys);
    set_number(row, "running", lane->running + lane->running_opinions);
    set_number(row, "waiting", lane->tasks - lane->running - lane->running_opinions);
    buffer_release(&muted);
    return row;
}

void route_triggers(struct http_request *request, void *state)
{
    struct triggerd *daemon = state;
    struct buffer lines = { 0 };

    if (http_refuse_params(request))
        return;
    pthread_mutex_lock(&daemon->lock);
    for (size_t i = 0; i < rules_count(daemon->rules); i++) {
        json_t *row = describe_rule(daemon, i);
        char *text = memory_require(json_dumps(row, JSON_COMPACT));
        buffer_printf(&lines, "%s\n", text);
        free(text);
        json_decref(row);
    }
    pthread_mutex_unlock(&daemon->lock);
    memory_require_buffer(&lines);
    http_write(request, buffer_span(&lines), 0);
    buffer_release(&lines);
}

void route_trigger_reloaded(struct http_request *request, void *state)
{
    struct triggerd *daemon = state;
    struct string_table files = { 0 };

    pthread_mutex_lock(&daemon->lock);
    size_t count = rules_count(daemon->rules);
    for (size_t i = 0; i < count; i++)
        memory_intern(&files, span_of(config_path_of(rules_get(daemon->rules, i)->setting)));
    pthread_mutex_unlock(&daemon->lock);
    http_reply(
        request, HTTP_STATUS_OK,
        memory_require(json_pack("{sI sI}", "rules", (json_int_t)count, "files", (json_int_t)files.count)));
    string_table_release(&files);
}

static int read_mute(json_t *body, struct mute *mute, struct cms_error *err)
{
    const char *length_text;
    json_error_t problem;
    int64_t length;

    if (!body)
        return cms_error_set(err, EINVAL, "the body is not a JSON object");
    if (json_unpack_ex(body, &problem, JSON_STRICT, "{ss ss s?s}", "name", &mute->name, "for", &length_text,
                       "nodes", &mute->nodes) < 0)
        return cms_error_set(err, EINVAL, "a mute takes the texts name, for and perhaps nodes: %s",
                             problem.text);
    if (units_parse_duration(length_text, &length, err) < 0)
        return -1;
    if (length > LONGEST_MUTE)
        return cms_error_set(err, EINVAL, "a mute lasts at most 3650d; to stop a rule, set enabled = false");
    mute->until = length ? clock_now() + length : 0;
    return 0;
}

/* A mute is also how an operator calls off the actions that still wait. */
static void drop_muted_tasks(struct triggerd *daemon, const struct mute *mute)
{
    struct nodeset *names = memory_require(nodeset_create());

    if (mute->nodes)
        inventory_expand(nodes_inventory(daemon->nodes), mute->nodes, names, names, NULL);
    for (struct task *task = daemon->queue->tasks; task; task = task->next)
        if (strcmp(task->lane->rule, mute->name) == 0 &&
            (!mute->nodes ||
             nodeset_contains(names, span_of(task->node ? task->node : json_text(task->plan, "host")))))
            task->drop = DROP_MUTED;
    nodeset_destroy(names);
}

/* A host outside the inventory can be muted too, but its name may be a typo. NULL if there is none. */
static json_t *list_unknown_nodes(struct triggerd *daemon, const char *nodes)
{
    const struct inventory *inventory = nodes_inventory(daemon->nodes);
    struct nodeset *known = memory_require(nodeset_create()), *unknown = memory_require(nodeset_create());
    struct buffer folded = { 0 };

    if (nodes && inventory && inventory_count(inventory))
        inventory_expand(inventory, nodes, known, unknown, NULL);
    nodeset_fold(unknown, &folded);
    json_t *list = buffer_len(&folded) ? json_clean_string(buffer_span(&folded)) : NULL;
    buffer_release(&folded);
    nodeset_destroy(known);
    nodeset_destroy(unknown);
    return list;
}

/* Returns the status of the answer. */
static int apply_mute(struct triggerd *daemon, const struct mute *mute, const char *by, struct cms_error *err)
{
    if (engine_mute(daemon->engine, mute->name, mute->nodes, mute->until, err) < 0)
        return rules_find(daemon->rules, span_of(mute->name)) < 0 ? HTTP_STATUS_NOT_FOUND
                                                                  : HTTP_STATUS_BAD_REQUEST;
    if (mute->until)
        drop_muted_tasks(daemon, mute);
    note_mute(daemon->outbox, mute->name, mute->nodes, mute->until, by);
    if (keeper_save_now(daemon->keeper, err) == 0)
        return HTTP_STATUS_OK;
    cms_error_set(err, errno, "it is in force, but would not survive a restart: %s", err->text);
    return HTTP_STATUS_UNAVAILABLE;
}

void route_trigger_mute(struct http_request *request, void *state)
{
    struct triggerd *daemon = state;
    struct span text = http_body(request);
    int status = HTTP_STATUS_BAD_REQUEST;
    struct mute mute = { 0 };
    struct cms_error err;

    if (http_refuse_params(request))
        return;
    json_t *body = json_loadb(text.data, text.len, 0, NULL), *unknown = NULL;
    if (read_mute(body, &mute, &err) == 0) {
        pthread_mutex_lock(&daemon->lock);
        status = apply_mute(daemon, &mute, http_caller(request)->name, &err);
        if (status == HTTP_STATUS_OK)
            unknown = list_unknown_nodes(daemon, mute.nodes);
        pthread_mutex_unlock(&daemon->lock);
    }
    if (status == HTTP_STATUS_OK)
        http_reply(request, status,
                   memory_require(json_pack("{ss ss* so* so*}", "name", mute.name, "nodes", mute.nodes,
                                            "until", make_time(mute.until), "unknown_nodes", unknown)));
    else
        http_fail(request, status, "%s", err.text);
    json_decref(body);
}

void routes_add_problem(json_t *problems, const struct outage *outage)
{
    struct cms_error cause;

    if (outage_get(outage, &cause))
        report_add_problem(problems, outage->subject, cause.text);
}

static void add_tasks(json_t *numbers, const struct queue *queue)
{
    size_t running = 0, waiting = 0;

    for (const struct task *task = queue->tasks; task; task = task->next)
        ++*(task->phase >= TASK_STARTING ? &running : &waiting);
    set_number(numbers, "running", running);
    set_number(numbers, "waiting", waiting);
}

void routes_add_status(void *state, json_t *status, json_t *problems)
{
    struct triggerd *daemon = state;
    json_t *numbers = memory_require(json_object());
    const struct outage *outage;

    pthread_mutex_lock(&daemon->lock);
    size_t node_count = inventory_count(nodes_inventory(daemon->nodes));
    set_number(numbers, "rules", rules_count(daemon->rules));
    set_number(numbers, "records", followers_records(daemon->followers));
    set_number(numbers, "lag_seconds", (uint64_t)(followers_lag(daemon->followers) / USEC_PER_SEC));
    set_number(numbers, "fired", daemon->firings);
    add_tasks(numbers, daemon->queue);
    set_number(numbers, "unlogged", outbox_count(daemon->outbox));
    set_number(numbers, "nodes", node_count);
    set_number(numbers, "nodes_out", nodes_count_out(daemon->nodes));
    set_number(numbers, "max_nodes_out", rules_max_nodes_out(daemon->rules, node_count));
    for (size_t i = 0; (outage = followers_outage(daemon->followers, i)); i++)
        routes_add_problem(problems, outage);
    routes_add_problem(problems, node_feed_outage(daemon->node_feed));
    routes_add_problem(problems, keeper_outage(daemon->keeper));
    routes_add_problem(problems, outbox_outage(daemon->outbox));
    pthread_mutex_unlock(&daemon->lock);
    json_object_set_new(status, "triggers", numbers);
}
