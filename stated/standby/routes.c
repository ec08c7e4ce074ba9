#include "stated/standby/routes.h"

#include "common/clock.h"
#include "common/text.h"
#include "stated/answer.h"
#include "stated/mirror.h"

#include <errno.h>
#include <stdio.h>
#include <sys/param.h>

/* Longer than a Galera cluster stalls when it loses a node. */
#define LEASE_DURATION (10 * USEC_PER_SEC)

enum {
    NAME_MAX_BYTES = 64,
    HOLDER_MAX_BYTES = 255,
    PART_BYTES = 512 << 10,
    CONFLICT_TRIES = 20,
};

struct order {
    struct answer answer; /* only its request and its output are in use */
    struct database_connection *connection;
    char lease[sizeof("triggers:") + NAME_MAX_BYTES];
    int64_t fence;
};

#define LEASE(order) DB_BYTES(span_of((order)->lease))

static int read_order(struct order *order, const char *const *params, struct cms_error *err)
{
    static const char *const common[] = { "name", "fence", NULL };
    const char *name = http_param(order->answer.request, "name");

    if (answer_check_params(order->answer.request, params, common, err) < 0)
        return -1;
    if (!name || !*name || strlen(name) > NAME_MAX_BYTES)
        return cms_error_set(err, EINVAL, "name: a lease's name has 1 to %d bytes", NAME_MAX_BYTES);
    snprintf(order->lease, sizeof(order->lease), "triggers:%s", name);
    return answer_read_number(&order->answer, "fence", 0, INT64_MAX, &order->fence, err);
}

/* Each act may be repeated, which a renewal and a save that meet on two Galera nodes need. */
static void serve(struct http_request *request, struct mirror *mirror, const char *const *params,
                  int (*act)(struct order *order, struct cms_error *err))
{
    struct order order = { .answer.request = request };
    struct cms_error err;
    int result = read_order(&order, params, &err);

    for (int tries = 0; result == 0 || (tries && tries < CONFLICT_TRIES && errno == EAGAIN); tries++) {
        order.connection = database_acquire(mirror->database, &err);
        result = order.connection ? act(&order, &err) : -1;
        database_release(order.connection);
        if (result == 0) {
            http_skip_audit(request);
            break;
        }
    }
    answer_end(&order.answer, result, &err);
}

static void add_holder(const struct span *columns, void *out)
{
    buffer_add_text(out, ",\"holder\":");
    text_add_json(out, columns[0]);
}

static int claim(struct order *order, struct cms_error *err)
{
    const struct lease_claim claim = { order->lease, http_param(order->answer.request, "holder"),
                                       order->fence, LEASE_DURATION };
    struct buffer *out = &order->answer.out;
    bool resigns = false;

    if (!claim.holder || !*claim.holder || strlen(claim.holder) > HOLDER_MAX_BYTES)
        return cms_error_set(err, EINVAL, "holder: it has 1 to %d bytes", HOLDER_MAX_BYTES);
    if (answer_read_switch(&order->answer, "resign", &resigns, err) < 0)
        return -1;
    int64_t fence = resigns ? lease_give_up(order->connection, order->lease, order->fence, err)
                            : lease_take(order->connection, &claim, err);
    if (fence < 0)
        return -1;
    buffer_printf(out, "{\"fence\":%lld", (long long)fence);
    if (!fence) /* it is only for people, so it may fail */
        database_query(order->connection, "SELECT holder FROM lease WHERE name = ?", DB_VALUES(LEASE(order)),
                       add_holder, out, NULL);
    buffer_add_text(out, "}\n");
    return 0;
}

void route_trigger_lease(struct http_request *request, void *context)
{
    serve(request, context, (const char *const[]){ "holder", "resign", NULL }, claim);
}

/* An entry is ordered by its fence and serial, so one that comes late or twice spoils nothing. */
static int save(struct order *order, struct cms_error *err)
{
    struct database_connection *connection = order->connection;
    struct span rest = http_body(order->answer.request);
    int64_t serial = 0, format = 0;
    bool is_whole = false;

    if (answer_read_number(&order->answer, "serial", 0, INT64_MAX, &serial, err) < 0 ||
        answer_read_number(&order->answer, "format", 0, INT32_MAX, &format, err) < 0 ||
        answer_read_switch(&order->answer, "whole", &is_whole, err) < 0 ||
        database_run(connection, "START TRANSACTION", NULL, 0, err) < 0)
        return -1;
    for (int64_t part = 0; rest.len; part++) {
        struct span bytes = span_make(rest.data, MIN(rest.len, (size_t)PART_BYTES));
        if (database_run(connection, "REPLACE INTO trigger_state VALUES (?, ?, ?, ?, ?, ?, ?)",
                         DB_VALUES(LEASE(order), DB_NUMBER(order->fence), DB_NUMBER(serial), DB_NUMBER(part),
                                   DB_NUMBER(is_whole), DB_NUMBER(format), DB_BYTES(bytes)),
                         err) < 0)
            return -1;
        rest = span_after(rest, bytes.len);
    }
    if ((is_whole &&
         database_run(connection, "DELETE FROM trigger_state WHERE lease = ? AND (fence <> ? OR serial < ?)",
                      DB_VALUES(LEASE(order), DB_NUMBER(order->fence), DB_NUMBER(serial)), err) < 0) ||
        lease_check(connection, order->lease, order->fence, err) < 0 ||
        database_run(connection, "COMMIT", NULL, 0, err) < 0)
        return -1;
    buffer_add_text(&order->answer.out, "{\"saved\":true}\n");
    return 0;
}

void route_trigger_state_save(struct http_request *request, void *context)
{
    serve(request, context, (const char *const[]){ "serial", "format", "whole", NULL }, save);
}

static void add_part(const struct span *columns, void *context)
{
    struct answer *answer = context;

    buffer_printf(&answer->out, "{\"part\":%s,\"whole\":%s,\"format\":%s,\"hex\":\"%s\"}\n", columns[0].data,
                  columns[1].data, columns[2].data, columns[3].data);
    answer_flush_if_full(answer);
}

static int load(struct order *order, struct cms_error *err)
{
    if (database_query(order->connection,
                       "SELECT part, whole, format, HEX(bytes) FROM trigger_state WHERE lease = ? ORDER BY "
                       "fence, serial, part",
                       DB_VALUES(LEASE(order)), add_part, &order->answer, err) >= 0)
        return 0;
    errno = EIO; /* some rows may have gone out, so it is not repeated */
    return -1;
}

void route_trigger_state_load(struct http_request *request, void *context)
{
    serve(request, context, (const char *const[]){ NULL }, load);
}
