/* route_task.c - POST /v1/node/task: gives a task to the agents of a node set, and passes their results on.
 */
#include "common/clock.h"
#include "common/units.h"
#include "lib/delivery.h"
#include "server/memory.h"
#include "stated/beats/private.h"

#include <errno.h>

#include <utlist.h>

#define DEFAULT_TIMEOUT (60 * USEC_PER_SEC)
/* A beat may still be on its way to this mirror. */
#define BEAT_PATIENCE (2 * USEC_PER_SEC)
#define POLL_TIME (200 * USEC_PER_MSEC)

enum {
    ARGS_MAX = 16 << 10,
    KIND_MAX = 64
};

struct target {
    char *name;
    enum {
        TARGET_UNSENT,
        TARGET_SENT,
        TARGET_DONE
    } stage;
    char *spelling; /* the agent's, once sent */
    UT_hash_handle hh;
};

struct errand {
    char id[DELIVERY_ID_SIZE];
    json_t *task; /* what all targets share */
    int64_t began, deadline;
    struct target *targets, *by_spelling;
    size_t count, unsent, open;
    struct buffer lines; /* not yet sent to the caller */
    pthread_cond_t answered;
    struct errand *prev, *next;
};

/* Takes over the reference to outcome, an object with "ok". */
static void settle(struct errand *errand, struct target *target, json_t *outcome)
{
    json_t *line = memory_require(json_pack("{ss}", "name", target->name));

    json_object_update_new(line, outcome);
    char *text = memory_require(json_dumps(line, JSON_COMPACT | JSON_REAL_PRECISION(15)));
    buffer_printf(&errand->lines, "%s\n", text);
    free(text);
    json_decref(line);
    errand->unsent -= target->stage == TARGET_UNSENT;
    errand->open--;
    target->stage = TARGET_DONE;
}

void errands_take_result(void *context, json_t *line)
{
    const char *node = json_text(line, "node"), *error = json_text(line, "error");
    struct beats *beats = context;
    struct target *target = NULL;

    pthread_mutex_lock(&beats->lock);
    struct errand *errand = beats->errands;
    while (errand && strcmp(errand->id, json_text(line, "task")) != 0)
        errand = errand->next;
    if (errand)
        HASH_FIND_STR(errand->by_spelling, node, target);
    if (target && target->stage == TARGET_SENT) {
        settle(errand, target,
               json_pack("{sb ss* sO*}", "ok", !error, "cause", error, "result",
                         json_object_get(line, "result")));
        pthread_cond_signal(&errand->answered);
    }
    pthread_mutex_unlock(&beats->lock);
}

static void send_to(struct beats *beats, struct errand *errand, struct target *target,
                    const struct beat *beat)
{
    json_object_set_new(errand->task, "node", json_string(beat->node));
    json_object_set_new(errand->task, "agent", json_string(beat->agent));
    if (!switchboard_post(beats->board, errand->task))
        return;
    target->stage = TARGET_SENT;
    target->spelling = memory_copy_text(beat->node);
    HASH_ADD_STR(errand->by_spelling, spelling, target);
    errand->unsent--;
}

static void send_unsent(struct beats *beats, struct errand *errand, int64_t now)
{
    struct ledger *ledger = beats->mirror->ledger;

    json_object_set_new(errand->task, "ttl_ms", json_integer((errand->deadline - now) / USEC_PER_MSEC));
    ledger_lock(ledger);
    const struct inventory *inventory = nodes_inventory(ledger_memory(ledger, &nodes_part));
    struct beat **latest = roll_by_number(&beats->roll, inventory);
    for (struct target *target = errand->targets; target < errand->targets + errand->count; target++) {
        int number = target->stage == TARGET_UNSENT ? inventory_find(inventory, span_of(target->name)) : -1;
        if (number >= 0 && roll_is_fresh(&beats->roll, latest[number], now))
            send_to(beats, errand, target, latest[number]);
    }
    ledger_unlock(ledger);
    free(latest);
}

static void give_up(struct errand *errand, bool on_all)
{
    for (struct target *target = errand->targets; target < errand->targets + errand->count; target++) {
        if (target->stage == TARGET_UNSENT)
            settle(errand, target,
                   json_pack("{sbss}", "ok", false, "cause", "its agent has not been heard from"));
        else if (target->stage == TARGET_SENT && on_all)
            settle(errand, target,
                   json_pack("{sbsssb}", "ok", false, "cause",
                             "no answer in time; it may have run, or still be running", "in_doubt", true));
    }
}

/* Under the lock. Waits for a moment at most. */
static void advance(struct beats *beats, struct errand *errand)
{
    int64_t now = clock_steady();

    if (errand->unsent && now < errand->deadline)
        send_unsent(beats, errand, now);
    if (now >= errand->deadline || (errand->unsent && now >= errand->began + BEAT_PATIENCE))
        give_up(errand, now >= errand->deadline);
    if (!buffer_len(&errand->lines) && errand->open)
        clock_wait(&errand->answered, &beats->lock, deadline_min(errand->deadline, now + POLL_TIME));
}

static void run_errand(struct beats *beats, struct errand *errand, struct http_request *request)
{
    pthread_mutex_lock(&beats->lock);
    DL_APPEND(beats->errands, errand);
    while ((errand->open || buffer_len(&errand->lines)) && !http_is_gone(request)) {
        advance(beats, errand);
        struct buffer lines = errand->lines;
        errand->lines = (struct buffer){ 0 };
        pthread_mutex_unlock(&beats->lock);
        memory_require_buffer(&lines);
        if (buffer_len(&lines))
            http_write(request, buffer_span(&lines), 0);
        buffer_release(&lines);
        pthread_mutex_lock(&beats->lock);
    }
    DL_DELETE(beats->errands, errand);
    pthread_mutex_unlock(&beats->lock);
    /* A 503 would promise that nothing was done, and have the task sent to another mirror. */
    if (errand->open)
        http_fail(request, HTTP_STATUS_BAD_GATEWAY, CALL_DOUBT "have been made: the mirror is stopping");
}

static int find_targets(struct errand *errand, struct ledger *ledger, const char *nodes,
                        struct cms_error *err)
{
    struct nodeset *names = memory_require(nodeset_create());

    /* A stale inventory will do: nodes may need a restart while the database is away. */
    ledger_refresh(ledger, &(struct cms_error){ "" });
    ledger_lock(ledger);
    const void *memory = ledger_memory(ledger, &nodes_part);
    int result = memory ? inventory_expand_known(nodes_inventory(memory), nodes, names, err)
                        : cms_error_set(err, EAGAIN, "the mirror has not yet read the database");
    ledger_unlock(ledger);
    if (memory && result < 0)
        errno = EINVAL;
    else if (result == 0 && !nodeset_count(names))
        result = cms_error_set(err, EINVAL, "'%.100s' holds no node", nodes);
    errand->count = errand->unsent = errand->open = result < 0 ? 0 : nodeset_count(names);
    errand->targets = memory_alloc(errand->count + 1, sizeof(*errand->targets));
    for (size_t i = 0; i < errand->count; i++)
        errand->targets[i].name = memory_copy_text(nodeset_name(names, i).data);
    nodeset_destroy(names);
    return result;
}

static int read_order(struct errand *errand, json_t *order, const char *caller, struct cms_error *err)
{
    const char *nodes, *kind, *timeout_text = NULL;
    int64_t timeout = DEFAULT_TIMEOUT;
    json_error_t problem;
    json_t *args = NULL;

    if (json_unpack_ex(order, &problem, JSON_STRICT, "{ss ss s?o s?s}", "nodes", &nodes, "kind", &kind,
                       "args", &args, "timeout", &timeout_text) < 0)
        return cms_error_set(err, EINVAL, "a task has nodes, kind, and perhaps args and timeout: %s",
                             problem.text);
    if (!*kind || strlen(kind) > KIND_MAX)
        return cms_error_set(err, EINVAL, "a task's kind has 1 to %d bytes", KIND_MAX);
    if (args && (!json_is_object(args) || json_dumpb(args, NULL, 0, JSON_COMPACT) > ARGS_MAX))
        return cms_error_set(err, EINVAL, "args must be an object of at most %d KiB", ARGS_MAX >> 10);
    if (timeout_text && (units_parse_duration(timeout_text, &timeout, NULL) < 0 || timeout < USEC_PER_SEC ||
                         timeout > USEC_PER_DAY))
        return cms_error_set(err, EINVAL, "the timeout must be from 1s to 1d, not '%.40s'", timeout_text);
    if (delivery_draw_id(errand->id, err) < 0)
        return -1;
    errand->began = clock_steady();
    errand->deadline = errand->began + timeout;
    errand->task = json_pack("{ss ss so ss}", "task", errand->id, "kind", kind, "args",
                             args ? json_incref(args) : json_object(), "by", caller);
    return errand->task ? 0 : cms_error_set(err, EINVAL, "the caller's name is not UTF-8");
}

static int prepare(struct errand *errand, struct beats *beats, struct http_request *request,
                   struct cms_error *err)
{
    struct span body = http_body(request);
    json_error_t problem;
    json_t *order = json_loadb(body.len ? body.data : "", body.len, JSON_REJECT_DUPLICATES, &problem);
    int result = order ? read_order(errand, order, http_caller(request)->name, err)
                       : cms_error_set(err, EINVAL, "the body is not JSON: %s", problem.text);

    if (result == 0)
        result = find_targets(errand, beats->mirror->ledger, json_text(order, "nodes"), err);
    json_decref(order);
    return result;
}

void route_node_task(struct http_request *request, void *context)
{
    struct beats *beats = ((struct mirror *)context)->beats;
    struct errand errand = { .answered = PTHREAD_COND_INITIALIZER };
    struct cms_error err;

    if (http_refuse_params(request))
        return;
    if (prepare(&errand, beats, request, &err) < 0)
        http_fail(request, errno == EINVAL ? HTTP_STATUS_BAD_REQUEST : HTTP_STATUS_UNAVAILABLE, "%s",
                  err.text);
    else
        run_errand(beats, &errand, request);
    HASH_CLEAR(hh, errand.by_spelling);
    for (size_t i = 0; i < errand.count; i++) {
        free(errand.targets[i].name);
        free(errand.targets[i].spelling);
    }
    free(errand.targets);
    json_decref(errand.task);
    buffer_release(&errand.lines);
    pthread_cond_destroy(&errand.answered);
}
