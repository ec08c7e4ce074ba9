#include "logmgr/tokens.h"

#include "common/clock.h"
#include "common/text.h"
#include "common/timestamp.h"
#include "common/units.h"
#include "lib/call.h"
#include "logmgr/manager.h"
#include "server/memory.h"
#include "server/token_set.h"

#include <errno.h>
#include <stdio.h>

#include <openssl/rand.h>

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-"

enum {
    MAX_NAME_LEN = 40,
    MAX_NODE_LEN = ACCESS_NAME_SIZE - MAX_NAME_LEN - 2,
    MAX_NODES = 100000,
    SECRET_BYTES = 32,
    STATEMENT_BYTES = 256 << 10,
    HTTP_STATUS_CONFLICT = 409
};

enum {
    NAME,
    NODE,
    ROLE,
    CREATED_BY,
    CREATED,
    EXPIRES
};

struct order {
    struct http_request *request;
    const char *name;
    int64_t now;
    struct roster *roster;
    struct nodeset *nodes; /* canonical names, and those that the inventory lacks; NULL if none are named */
    struct database_connection *connection;
    struct buffer out, sql;
    struct string_table found; /* the nodes of the rows that were shown */
};

static bool is_plain_name(const char *text, size_t max_len)
{
    return text && *text && *text != '.' && strlen(text) <= max_len && !text[strspn(text, NAME_CHARACTERS)];
}

static int check_params(const struct http_request *request, const char *const *known, struct cms_error *err)
{
    const struct http_param *params;
    size_t count = http_params(request, &params);

    for (size_t i = 0; i < count; i++) {
        const char *const *key = known;
        while (*key && strcmp(*key, params[i].key) != 0)
            key++;
        if (!*key && strcmp(params[i].key, "tz") != 0)
            return cms_error_set(err, EINVAL, "unknown parameter '%.60s'", params[i].key);
        if (!text_is_clean(params[i].value))
            return cms_error_set(err, EINVAL, "%s: it is not UTF-8 text", params[i].key);
    }
    return 0;
}

/* A node may get its token before the inventory knows it. */
static int read_nodes(struct order *order, struct cms_error *err)
{
    const struct http_param *params;
    size_t count = http_params(order->request, &params);

    for (size_t i = 0; i < count; i++) {
        if (strcmp(params[i].key, "nodes") != 0)
            continue;
        order->nodes = order->nodes ? order->nodes : memory_require(nodeset_create());
        if (inventory_expand(order->roster->inventory, params[i].value.data, order->nodes, order->nodes,
                             err) < 0)
            return cms_error_set(err, EINVAL, "nodes: %s", err->text);
    }
    return 0;
}

static int run(struct order *order, const char *sql, struct cms_error *err)
{
    return database_run(order->connection, sql, NULL, 0, err) < 0 ? -1 : 0;
}

/* Every change writes the one version row, so that changes queue up, or under Galera conflict. */
static int begin_change(struct order *order, struct cms_error *err)
{
    uint64_t stamp;

    if (!is_plain_name(order->name, MAX_NAME_LEN))
        return cms_error_set(err, EINVAL,
                             "a token's name has 1 to %d letters, digits, dots, dashes or underscores",
                             MAX_NAME_LEN);
    if (RAND_bytes((unsigned char *)&stamp, sizeof(stamp)) != 1)
        return cms_error_set(err, EIO, "there are no random numbers");
    if (run(order, "START TRANSACTION", err) < 0 ||
        database_run(order->connection, "UPDATE token_version SET stamp = ?",
                     DB_VALUES(DB_NUMBER(stamp >> 1 | 1)), err) < 0)
        return -1;
    return 0;
}

static int commit_change(struct order *order, struct cms_error *err)
{
    if (run(order, "COMMIT", err) < 0)
        return errno == EAGAIN
                   ? cms_error_set(err, EAGAIN, "another change of the tokens came between: try again")
                   : cms_error_set(err, ETIMEDOUT, CALL_DOUBT "have been made: %s", err->text);
    http_refresh_tokens(order->request);
    return 0;
}

static void add_member(struct buffer *out, const char *key, struct span value)
{
    if (!value.len)
        return;
    buffer_printf(out, ",\"%s\":", key);
    text_add_json(out, value);
}

static void add_time(struct buffer *out, const char *key, int64_t time)
{
    buffer_printf(out, ",\"%s\":\"", key);
    timestamp_add_seconds(out, time);
    buffer_add_char(out, '"');
}

static void begin_line(struct buffer *out, struct span name, struct span role, struct span node)
{
    buffer_add_text(out, "{\"name\":");
    text_add_json(out, name);
    add_member(out, "role", role);
    add_member(out, "node", node);
}

static void show_row(const struct span *columns, void *context)
{
    struct order *order = context;
    int64_t expires = columns[EXPIRES].data ? strtoll(columns[EXPIRES].data, NULL, 10) : INT64_MAX;

    if (order->nodes && !nodeset_contains(order->nodes, roster_name(order->roster, columns[NODE])))
        return;
    memory_intern(&order->found, columns[NODE]);
    begin_line(&order->out, columns[NAME], columns[ROLE], columns[NODE]);
    add_time(&order->out, "created", strtoll(columns[CREATED].data, NULL, 10));
    add_member(&order->out, "created_by", columns[CREATED_BY]);
    if (expires != INT64_MAX)
        add_time(&order->out, "expires", expires);
    buffer_add_text(&order->out, expires <= order->now ? ",\"expired\":true}\n" : "}\n");
}

static int list(struct order *order, struct cms_error *err)
{
    int64_t rows = database_query(order->connection,
                                  "SELECT name, node, role, created_by, created, expires FROM token "
                                  "WHERE name = ? OR ? ORDER BY name, role, created, node",
                                  DB_VALUES(DB_TEXT(span_of(order->name)), DB_NUMBER(!order->name)), show_row,
                                  order, err);

    return rows < 0 ? -1 : 0;
}

static int withdraw(struct order *order, struct cms_error *err)
{
    if (begin_change(order, err) < 0 || list(order, err) < 0)
        return -1;
    if (!order->found.count)
        return cms_error_set(err, ESRCH, "there is no token '%s'%s", order->name,
                             order->nodes ? " for those nodes" : "");
    for (size_t i = 0; i < order->found.count; i++)
        if (database_run(
                order->connection, "DELETE FROM token WHERE name = ? AND node = ?",
                DB_VALUES(DB_TEXT(span_of(order->name)), DB_TEXT(string_table_get(&order->found, i))),
                err) < 0)
            return -1;
    return commit_change(order, err);
}

/* An age counts forwards here. */
static int read_expiry(const struct http_request *request, int64_t *expires, struct cms_error *err)
{
    const char *text = http_param(request, "expires");
    int64_t now = clock_now(), age;

    *expires = INT64_MAX;
    if (!text)
        return 0;
    struct zone *zone = zone_open(http_param(request, "tz"), err);
    int result = zone ? 0 : -1;
    if (units_parse_duration(text, &age, NULL) == 0 && age < INT64_MAX - now)
        *expires = now + age;
    else if (zone)
        result = timestamp_parse(text, now, zone, expires, err);
    zone_close(zone);
    if (result < 0)
        return cms_error_set(err, EINVAL, "expires: %s", err->text);
    return *expires > now ? 0 : cms_error_set(err, EINVAL, "expires: '%.60s' is not in the future", text);
}

static int make_secret(char secret[sizeof(TOKEN_PREFIX) + 2 * SECRET_BYTES], struct cms_error *err)
{
    unsigned char bytes[SECRET_BYTES];
    char *end = stpcpy(secret, TOKEN_PREFIX);

    if (RAND_priv_bytes(bytes, sizeof(bytes)) != 1)
        return cms_error_set(err, EIO, "there are no random numbers");
    for (size_t i = 0; i < sizeof(bytes); i++)
        snprintf(end + 2 * i, 3, "%02x", bytes[i]);
    return 0;
}

/* node may be NULL. */
static int add_token(struct order *order, const char *role, const char *node, int64_t expires,
                     struct cms_error *err)
{
    char secret[sizeof(TOKEN_PREFIX) + 2 * SECRET_BYTES], digest[ACCESS_DIGEST_SIZE];
    struct identity checked;

    if (node && !is_plain_name(node, MAX_NODE_LEN))
        return cms_error_set(err, EINVAL, "'%.100s' is not a node's name", node);
    if (access_identify_holder(order->name, role, node, &checked, err) < 0 || make_secret(secret, err) < 0)
        return -1;
    access_digest(span_of(secret), digest);
    const struct database_value values[] = {
        DB_TEXT(span_of(order->name)),
        DB_TEXT(span_of(node)),
        DB_TEXT(span_of(role)),
        DB_TEXT(span_of(http_caller(order->request)->name)),
        DB_NUMBER(order->now),
        expires == INT64_MAX ? (struct database_value){ .kind = DATABASE_NULL } : DB_NUMBER(expires),
        DB_TEXT(span_of(digest)),
    };
    buffer_add_text(
        &order->sql,
        buffer_len(&order->sql)
            ? ", "
            : "INSERT INTO token (name, node, role, created_by, created, expires, digest) VALUES ");
    for (size_t i = 0; i < ARRAY_SIZE(values); i++) {
        buffer_add_char(&order->sql, i ? ',' : '(');
        database_add_literal(&order->sql, &values[i]);
    }
    buffer_add_char(&order->sql, ')');
    begin_line(&order->out, span_of(order->name), span_of(role), span_of(node));
    if (expires != INT64_MAX)
        add_time(&order->out, "expires", expires);
    buffer_printf(&order->out, ",\"token\":\"%s\"}\n", secret);
    return 0;
}

static int insert_gathered(struct order *order, struct cms_error *err)
{
    memory_require_buffer(&order->sql);
    if (run(order, buffer_text(&order->sql), err) < 0)
        return errno != EEXIST
                   ? -1
                   : cms_error_set(err, EEXIST,
                                   "there is a token '%s'%s already; revoke it, or choose another name",
                                   order->name, order->nodes ? " for one of those nodes" : "");
    buffer_clear(&order->sql);
    return 0;
}

static int create(struct order *order, struct cms_error *err)
{
    const char *role = http_param(order->request, "role");
    size_t count = order->nodes ? nodeset_count(order->nodes) : 1;
    int64_t expires;

    if (!role && !order->nodes)
        return cms_error_set(err, EINVAL, "give the token a role, or the nodes of agents");
    if (!count || count > MAX_NODES)
        return cms_error_set(err, EINVAL, "nodes: name 1 to %d of them, not %zu", MAX_NODES, count);
    if (read_expiry(order->request, &expires, err) < 0 || begin_change(order, err) < 0)
        return -1;
    for (size_t i = 0; i < count; i++) {
        const char *node = order->nodes ? nodeset_name(order->nodes, i).data : NULL;
        if (add_token(order, role ? role : "agent", node, expires, err) < 0 ||
            ((i + 1 == count || buffer_len(&order->sql) > STATEMENT_BYTES) &&
             insert_gathered(order, err) < 0))
            return -1;
    }
    return commit_change(order, err);
}

static int status_of(int cause)
{
    return cause == EINVAL      ? HTTP_STATUS_BAD_REQUEST
           : cause == ESRCH     ? HTTP_STATUS_NOT_FOUND
           : cause == EEXIST    ? HTTP_STATUS_CONFLICT
           : cause == ETIMEDOUT ? HTTP_STATUS_BAD_GATEWAY
                                : HTTP_STATUS_UNAVAILABLE;
}

static void serve(struct http_request *request, struct manager *manager, const char *const *params,
                  int (*act)(struct order *order, struct cms_error *err))
{
    struct order order = { .request = request, .name = http_param(request, "name"), .now = clock_now() };
    struct cms_error err;

    order.roster = roster_acquire(query_service_rosters(manager->queries), true);
    if (check_params(request, params, &err) < 0 || read_nodes(&order, &err) < 0 ||
        !(order.connection = database_acquire(manager->database, &err)) || act(&order, &err) < 0) {
        http_fail(request, status_of(errno), "%s", err.text);
    } else {
        memory_require_buffer(&order.out);
        http_write(request, buffer_span(&order.out), 0);
    }
    database_release(order.connection);
    roster_release(order.roster);
    nodeset_destroy(order.nodes);
    string_table_release(&order.found);
    buffer_release(&order.out);
    buffer_release(&order.sql);
}

static const char *const choosing_params[] = { "name", "nodes", NULL };

void route_tokens(struct http_request *request, void *context)
{
    serve(request, context, choosing_params, list);
}

void route_token_revoke(struct http_request *request, void *context)
{
    serve(request, context, choosing_params, withdraw);
}

void route_token_create(struct http_request *request, void *context)
{
    static const char *const params[] = { "name", "nodes", "role", "expires", NULL };

    serve(request, context, params, create);
}
