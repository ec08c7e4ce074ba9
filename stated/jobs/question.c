#include "stated/jobs/question.h"

#include "common/ascii.h"
#include "common/take.h"
#include "common/text.h"
#include "server/job_owner.h"
#include "server/memory.h"
#include "stated/jobs/job_state.h"
#include "stated/nodes/nodes.h"

#include <errno.h>

enum {
    MAX_REPEATS = 1000
};

static struct span lower_name(struct span name, char room[BOOKING_NAME_MAX])
{
    return ascii_copy_lower(room, text_cut(name, BOOKING_NAME_MAX));
}

static int add_nodes(struct question *question, struct ledger *ledger, const char *expression,
                     struct cms_error *err)
{
    struct nodeset *sets[] = { memory_require(nodeset_create()), memory_require(nodeset_create()) };
    char room[BOOKING_NAME_MAX];

    ledger_lock(ledger);
    int result = inventory_expand(nodes_inventory(ledger_memory(ledger, &nodes_part)), expression, sets[0],
                                  sets[1], err);
    ledger_unlock(ledger);
    for (size_t set = 0; set < ARRAY_SIZE(sets); set++) {
        for (size_t i = 0; i < nodeset_count(sets[set]); i++)
            memory_intern(&question->nodes, lower_name(nodeset_name(sets[set], i), room));
        nodeset_destroy(sets[set]);
    }
    question->has_nodes = true;
    return result < 0 ? cms_error_set(err, EINVAL, "nodes: %s", err->text) : 0;
}

static void add_user(struct question *question, struct span user)
{
    memory_intern(&question->users, user);
}

/* A newer scheduler may have a word that we do not know. */
static void add_state(struct question *question, struct span word)
{
    const char *known = job_state_find(word);

    memory_intern(&question->states, known ? span_of(known) : word);
}

static int add_list(struct question *question, const struct http_param *param,
                    void (*add)(struct question *, struct span), struct cms_error *err)
{
    struct span list = param->value;

    do {
        struct span item = span_trim(take_until(&list, ','));
        if (!item.len)
            return cms_error_set(err, EINVAL, "a %s is empty", param->key);
        add(question, item);
    } while (take_char(&list, ','));
    return 0;
}

static int add_param(struct question *question, const struct http_param *param, struct ledger *ledger,
                     struct cms_error *err)
{
    if (!text_is_utf8(param->value))
        return cms_error_set(err, EINVAL, "%s: it is not UTF-8", param->key);
    if (strcmp(param->key, "user") == 0)
        return add_list(question, param, add_user, err);
    if (strcmp(param->key, "state") == 0)
        return add_list(question, param, add_state, err);
    return strcmp(param->key, "nodes") == 0 ? add_nodes(question, ledger, param->value.data, err) : 0;
}

int question_read(struct question *question, enum booking_kind kind, const struct answer *answer,
                  struct ledger *ledger, struct cms_error *err)
{
    const struct http_param *params;
    size_t count = http_params(answer->request, &params);

    *question = (struct question){ .kind = kind, .since = INT64_MIN, .until = INT64_MAX, .limit = INT64_MAX };
    question->caller = http_caller(answer->request);
    question->id = http_param(answer->request, "id");
    if (count > MAX_REPEATS)
        return cms_error_set(err, EINVAL, "there are over %d parameters", MAX_REPEATS);
    for (size_t i = 0; i < count; i++)
        if (add_param(question, &params[i], ledger, err) < 0)
            return -1;
    if (question->users.count + question->states.count > MAX_REPEATS)
        return cms_error_set(err, EINVAL, "there are over %d users and states", MAX_REPEATS);
    if (answer_read_time(answer, "since", &question->since, err) < 0 ||
        answer_read_time(answer, "until", &question->until, err) < 0 ||
        answer_read_number(answer, "limit", 0, INT64_MAX, &question->limit, err) < 0)
        return -1;
    return answer_read_switch(answer, "steps", &question->with_steps, err);
}

static int check_some_job_has(struct database *database, struct span state, struct cms_error *err)
{
    struct database_connection *connection = database_acquire(database, err);
    int64_t one;
    int found = connection
                    ? database_query_number(connection, "SELECT 1 FROM job_run WHERE state = ? LIMIT 1",
                                            DB_VALUES(DB_TEXT(state)), &one, err)
                    : -1;

    database_release(connection);
    if (found == 0)
        return cms_error_set(err, EINVAL,
                             "unknown job state '%.*s' (use Slurm's words, such as RUNNING or FAILED)",
                             (int)text_cut(state, 60).len, state.data);
    return found < 0 ? -1 : 0;
}

int question_check_states(const struct question *question, struct database *database, struct cms_error *err)
{
    for (size_t i = 0; i < question->states.count; i++) {
        struct span state = string_table_get(&question->states, i);
        if (!job_state_find(state) && check_some_job_has(database, state, err) < 0)
            return -1;
    }
    return 0;
}

void question_release(struct question *question)
{
    string_table_release(&question->users);
    string_table_release(&question->states);
    string_table_release(&question->nodes);
}

bool question_may_want_steps(const struct question *question)
{
    return question->with_steps || (question->id && strchr(question->id, '.'));
}

static bool wants_node(const struct question *question, const struct inventory *inventory, struct span name)
{
    int node = inventory_find(inventory, name);
    char room[BOOKING_NAME_MAX];

    return string_table_find(
               &question->nodes,
               lower_name(node < 0 ? name : inventory_names(inventory, (size_t)node).name, room)) >= 0;
}

static bool matches_nodes(const struct question *question, const struct inventory *inventory,
                          const char *nodes)
{
    struct nodeset *set = memory_require(nodeset_create());
    bool is_wanted = false;

    nodeset_add(set, nodes ? nodes : "", NULL);
    for (size_t i = 0; !is_wanted && i < nodeset_count(set); i++)
        is_wanted = wants_node(question, inventory, nodeset_name(set, i));
    nodeset_destroy(set);
    return is_wanted;
}

/* An array's id stands for its tasks, and a batch job's for its ALPS applications. */
static bool matches_id(const char *id, const struct booking *job)
{
    struct span array_id = span_of(job->texts[BOOKING_ARRAY_ID]);

    return *id && (booking_has(job, BOOKING_ID, id) || span_is(array_id, id) ||
                   booking_has(job, BOOKING_BATCH_ID, id) ||
                   (span_starts_with(array_id, id) && array_id.data[strlen(id)] == '_'));
}

static bool is_listed(const struct string_table *words, const char *word)
{
    return word && string_table_find(words, span_of(word)) >= 0;
}

bool question_matches(const struct question *question, const struct inventory *inventory,
                      const struct booking *booking)
{
    return booking->until >= question->since && booking->from < question->until &&
           job_owner_may_know(question->caller, booking->texts[BOOKING_USER], booking->texts[BOOKING_UID]) &&
           (!question->id || matches_id(question->id, booking)) &&
           (!question->states.count || is_listed(&question->states, booking->texts[BOOKING_STATE])) &&
           (!question->users.count || is_listed(&question->users, booking->texts[BOOKING_USER]) ||
            is_listed(&question->users, booking->texts[BOOKING_UID])) &&
           (!question->has_nodes || matches_nodes(question, inventory, booking->texts[BOOKING_NODES]));
}

void condition_add(struct condition *condition, const char *sql, struct database_value value)
{
    buffer_add_text(&condition->sql, sql);
    condition->values = memory_grow(condition->values, condition->count, &condition->capacity, sizeof(value));
    condition->values[condition->count++] = value;
}

void condition_release(struct condition *condition)
{
    buffer_release(&condition->sql);
    buffer_release(&condition->nodes);
    free(condition->values);
}

static void add_choices(struct condition *condition, const char *sql, const struct string_table *words)
{
    for (size_t i = 0; i < words->count; i++)
        condition_add(condition, sql, DB_TEXT(string_table_get(words, i)));
}

static void add_id_condition(struct condition *condition, const struct question *question)
{
    struct span id = span_of(question->id);
    const char *dot = strrchr(question->id, '.');

    buffer_add_text(&condition->sql, question->with_steps ? " AND ((" : " AND (step = '' AND (");
    condition_add(condition, "id = ?", DB_TEXT(id));
    condition_add(condition, " OR array_id = ?", DB_TEXT(id));
    condition_add(condition, " OR batch_id = ?", DB_TEXT(id));
    /* A backquote follows the underscore in the character set. */
    condition_add(condition, " OR array_id > CONCAT(?, '_')", DB_TEXT(id));
    condition_add(condition, " AND array_id < CONCAT(?, '`'))", DB_TEXT(id));
    if (dot && dot[1]) {
        struct span job = span_make(id.data, (size_t)(dot - id.data));
        condition_add(condition, " OR step = ?", DB_TEXT(span_of(dot + 1)));
        condition_add(condition, " AND (id = ?", DB_TEXT(job));
        condition_add(condition, " OR array_id = ?)", DB_TEXT(job));
    }
    buffer_add_char(&condition->sql, ')');
}

static void take_name(const struct span *columns, void *names)
{
    memory_intern(names, columns[0]);
}

/* Which of the schedulers' spellings are meant is decided here, by today's inventory. */
static int add_nodes_condition(struct condition *condition, const struct question *question,
                               struct database_connection *connection, struct ledger *ledger,
                               struct cms_error *err)
{
    struct string_table spellings = { 0 };
    int64_t rows = database_query(connection, "SELECT DISTINCT node FROM node_list", NULL, 0, take_name,
                                  &spellings, err);

    buffer_add_char(&condition->nodes, '[');
    ledger_lock(ledger);
    const struct inventory *inventory = nodes_inventory(ledger_memory(ledger, &nodes_part));
    for (size_t i = 0; i < spellings.count; i++) {
        if (!wants_node(question, inventory, string_table_get(&spellings, i)))
            continue;
        buffer_add_text(&condition->nodes, buffer_len(&condition->nodes) > 1 ? "," : "");
        text_add_json(&condition->nodes, string_table_get(&spellings, i));
    }
    ledger_unlock(ledger);
    buffer_add_char(&condition->nodes, ']');
    string_table_release(&spellings);
    condition_add(
        condition,
        " AND node_list IN (SELECT l.node_list FROM JSON_TABLE(?, '$[*]' COLUMNS (node VARCHAR(255)"
        " CHARACTER SET utf8mb4 COLLATE utf8mb4_bin PATH '$')) w JOIN node_list l ON l.node = w.node)",
        DB_TEXT(buffer_span(&condition->nodes)));
    return rows < 0 ? -1 : 0;
}

int question_make_condition(const struct question *question, struct database_connection *connection,
                            struct ledger *ledger, struct condition *condition, struct cms_error *err)
{
    condition_add(condition, "until_time >= ?", DB_NUMBER(question->since));
    condition_add(condition, " AND from_time < ?", DB_NUMBER(question->until));
    if (question->id)
        add_id_condition(condition, question);
    else if (question->kind == BOOKING_JOB && !question->with_steps)
        buffer_add_text(&condition->sql, " AND step = ''");
    buffer_add_text(&condition->sql, question->states.count ? " AND (FALSE" : " AND (TRUE");
    add_choices(condition, " OR state = ?", &question->states);
    buffer_add_text(&condition->sql, question->users.count ? ") AND (FALSE" : ") AND (TRUE");
    add_choices(condition, " OR user = ?", &question->users);
    add_choices(condition, " OR CAST(uid AS CHAR) = ?", &question->users);
    buffer_add_text(&condition->sql, ") AND ");
    if (question_may_want_steps(question))
        job_owner_add_test_with_steps(&condition->sql, question->caller);
    else
        job_owner_add_test(&condition->sql, question->caller, "job_run");
    return question->has_nodes ? add_nodes_condition(condition, question, connection, ledger, err) : 0;
}
