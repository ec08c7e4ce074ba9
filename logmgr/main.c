/* main.c - cms-logmgrd: the manager's routes, on the common daemon skeleton. */
#include "logmgr/dry_run.h"
#include "logmgr/input/routes.h"
#include "logmgr/manager.h"
#include "logmgr/page.h"
#include "logmgr/schema_only.h"
#include "logmgr/tokens.h"
#include "server/access.h"
#include "server/daemon.h"

#include <malloc.h>

static void handle_log(struct http_request *request, void *context)
{
    struct manager *manager = context;

    route_log(manager->journal, query_service_rosters(manager->queries), request);
}

static void handle_import(struct http_request *request, void *context)
{
    route_import(((struct manager *)context)->journal, request);
}

static void handle_relay(struct http_request *request, void *context)
{
    http_skip_audit(request);
    downstream_serve(((struct manager *)context)->downstream, request);
}

/* Whether this manager has a database. A relay answers the request with where to ask. */
static bool is_head(const struct manager *manager, struct http_request *request)
{
    if (!manager->store)
        http_fail(
            request, HTTP_STATUS_MISDIRECTED,
            "this is a relay, which has no database: searches, nodes, jobs and tokens belong to the head "
            "(its parent is %s)",
            manager->started_with->parents.items[0].text);
    return manager->store != NULL;
}

static void handle_search(struct http_request *request, void *context)
{
    if (is_head(context, request))
        query_search(((struct manager *)context)->queries, request);
}

static void handle_tail(struct http_request *request, void *context)
{
    query_tail(((struct manager *)context)->queries, request);
}

static void handle_job(struct http_request *request, void *context)
{
    if (is_head(context, request))
        query_job(((struct manager *)context)->queries, request);
}

static void handle_silent(struct http_request *request, void *context)
{
    if (is_head(context, request))
        query_silent(((struct manager *)context)->queries, request);
}

static bool caller_is_gone(const void *request)
{
    return http_is_gone(request);
}

static void handle_compact(struct http_request *request, void *context)
{
    struct manager *manager = context;
    struct cms_error err;

    if (!is_head(manager, request) || http_refuse_params(request))
        return;
    http_note_storage_change(request);
    json_t *figures = store_compact(manager->store, (struct cancel){ caller_is_gone, request }, &err);
    if (figures)
        http_reply(request, HTTP_STATUS_OK, figures);
    else
        http_fail(request, HTTP_STATUS_UNAVAILABLE, "%s", err.text);
}

static void handle_state(struct http_request *request, void *context)
{
    if (is_head(context, request))
        forward_request(((struct manager *)context)->forwarder, request);
}

static void handle_tokens(struct http_request *request, void *context)
{
    if (is_head(context, request))
        route_tokens(request, context);
}

static void handle_token_create(struct http_request *request, void *context)
{
    if (is_head(context, request))
        route_token_create(request, context);
}

static void handle_token_revoke(struct http_request *request, void *context)
{
    if (is_head(context, request))
        route_token_revoke(request, context);
}

static void handle_agents(struct http_request *request, void *context)
{
    struct manager *manager = context;
    struct roster *roster = roster_acquire(query_service_rosters(manager->queries), false);

    hop_serve(manager->hop, roster->inventory, request);
    roster_release(roster);
}

static void handle_whoami(struct http_request *request, void *context)
{
    const struct caller *caller = http_caller(request);

    (void)context;
    if (!http_refuse_params(request))
        http_reply(request, HTTP_STATUS_OK,
                   json_pack("{s:s*, s:s, s:o*}", "name", caller->name, "role",
                             access_role_name(caller->role), "uid",
                             caller->uid < 0 ? NULL : json_integer(caller->uid)));
}

static const struct http_route routes[] = {
    { "GET", "/v1/whoami", ROLE_ANYONE, handle_whoami },
    { "POST", "/v1/log", ROLE_ANYONE, handle_log },
    { "POST", "/v1/import", ROLE_WRITER, handle_import },
    { "POST", "/v1/agents", ROLE_AGENT, handle_agents },
    { "POST", "/v1/relay", ROLE_RELAY, handle_relay },
    { "GET", "/v1/search", ROLE_USER, handle_search },
    { "GET", "/v1/tail", ROLE_USER, handle_tail },
    { "GET", "/v1/job", ROLE_USER, handle_job },
    { "GET", "/v1/silent", ROLE_READER, handle_silent },
    { "POST", "/v1/compact", ROLE_ADMIN, handle_compact },
    { "GET", "/v1/tokens", ROLE_ADMIN, handle_tokens },
    { "POST", "/v1/token/create", ROLE_ADMIN, handle_token_create },
    { "POST", "/v1/token/revoke", ROLE_ADMIN, handle_token_revoke },
    { "GET", "/v1/nodes", ROLE_READER, handle_state },
    { "GET", "/v1/node/history", ROLE_READER, handle_state },
    { "POST", "/v1/node/set", ROLE_OPERATOR, handle_state },
    { "POST", "/v1/node/clear", ROLE_OPERATOR, handle_state },
    { "POST", "/v1/node/note", ROLE_OPERATOR, handle_state },
    { "POST", "/v1/node/task", ROLE_OPERATOR, handle_state },
    { "POST", "/v1/node/import", ROLE_ADMIN, handle_state },
    { "GET", "/v1/watch", ROLE_READER, handle_state },
    { "GET", "/v1/jobs", ROLE_USER, handle_state },
    { "GET", "/v1/reservations", ROLE_READER, handle_state },
    { "GET", "/v1/sync", ROLE_WRITER, handle_state },
};

static const struct daemon_type logmgrd = {
    .name = "logmgrd",
    .summary = "Receives a cluster's logs, stores them, and answers searches and tails.",
    .more_usage = DRY_RUN_USAGE SCHEMA_ONLY_USAGE,
    .routes = routes,
    .route_count = ARRAY_SIZE(routes),
    .serve_file = page_serve,
    .settings_size = sizeof(struct manager_settings),
    .read_settings = manager_settings_read,
    .start = manager_start,
    .offer_means = manager_offer_means,
    .reload = manager_reload,
    .add_status = manager_add_status,
    .stop_intake = manager_stop_inputs,
    .unblock = manager_unblock,
    .stop = manager_stop,
};

int main(int argc, char **argv)
{
    /* Left alone, glibc raises both with each large free, and every thread's heap then keeps its peak. */
    mallopt(M_MMAP_THRESHOLD, 1 << 20);
    mallopt(M_TRIM_THRESHOLD, 1 << 20);
    if (argc > 1 && strcmp(argv[1], "--parse") == 0)
        return dry_run_main(argc, argv);
    if (argc > 1 && strcmp(argv[1], "--migrate") == 0)
        return schema_only_main(argc, argv);
    return daemon_main(&logmgrd, argc, argv);
}
