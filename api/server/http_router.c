#include "server/http_router.h"

#include "server/http_identify.h"
#include "server/memory.h"

#include <stdio.h>

#include <utlist.h>

#define API_PREFIX "/v1/"

struct entry {
    const struct http_route *route;
    void *context;
    atomic_size_t running;
};

struct http_router {
    struct entry *entries;
    size_t count, capacity, max_running;
    pthread_rwlock_t access_lock;
    struct access *access;
    struct token_keeper *tokens;
    struct audit *audit;
    http_file_server *serve_file;
    pthread_mutex_t running_lock;
    struct http_request *running;
};

struct http_router *http_router_create(size_t max_running)
{
    struct http_router *router = memory_alloc(1, sizeof(*router));

    router->max_running = max_running;
    /* By default a steady flow of requests would keep a reload waiting for ever. */
    router->access_lock = (pthread_rwlock_t)PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
    pthread_mutex_init(&router->running_lock, NULL);
    return router;
}

void http_router_destroy(struct http_router *router)
{
    if (!router)
        return;
    access_destroy(router->access);
    pthread_rwlock_destroy(&router->access_lock);
    pthread_mutex_destroy(&router->running_lock);
    free(router->entries);
    free(router);
}

void http_router_add(struct http_router *router, const struct http_route *routes, size_t count, void *context)
{
    for (size_t i = 0; i < count; i++) {
        router->entries =
            memory_grow(router->entries, router->count, &router->capacity, sizeof(struct entry));
        router->entries[router->count++] = (struct entry){ .route = &routes[i], .context = context };
    }
}

void http_router_set_files(struct http_router *router, http_file_server *serve_file)
{
    router->serve_file = serve_file;
}

void http_router_set_access(struct http_router *router, struct access *access)
{
    pthread_rwlock_wrlock(&router->access_lock);
    struct access *former = router->access;
    router->access = access;
    pthread_rwlock_unlock(&router->access_lock);
    access_destroy(former);
    http_router_review(router, true);
}

void http_router_set_guards(struct http_router *router, struct token_keeper *tokens, struct audit *audit)
{
    router->tokens = tokens;
    router->audit = audit;
}

void http_router_review(struct http_router *router, bool checks_users)
{
    pthread_rwlock_rdlock(&router->access_lock);
    pthread_mutex_lock(&router->running_lock);
    for (struct http_request *request = router->running; request; request = request->next)
        if (!http_sender_keeps_role(router->access, request, checks_users))
            http_request_abandon(request);
    pthread_mutex_unlock(&router->running_lock);
    pthread_rwlock_unlock(&router->access_lock);
}

bool http_router_knows_token(struct http_router *router, struct span token)
{
    char digest[ACCESS_DIGEST_SIZE];
    struct identity identity;

    if (pthread_rwlock_tryrdlock(&router->access_lock) != 0)
        return false;
    access_digest(token, digest);
    bool is_known = http_identify_token(router->access, router->tokens, digest, false, &identity, NULL) == 0;
    pthread_rwlock_unlock(&router->access_lock);
    return is_known;
}

void route_routes(struct http_request *request, void *context)
{
    const struct http_router *router = context;
    struct buffer lines = { 0 };

    if (http_refuse_params(request))
        return;
    for (size_t i = 0; i < router->count; i++) {
        const struct http_route *route = router->entries[i].route;
        buffer_printf(&lines, "{\"method\":\"%s\",\"path\":\"%s\",\"role\":\"%s\"}\n", route->method,
                      route->path, access_role_name(route->role));
    }
    http_write(request, buffer_span(&lines), 0);
    buffer_release(&lines);
}

static bool identify(struct http_router *router, struct http_request *request)
{
    pthread_rwlock_rdlock(&router->access_lock);
    bool known = http_identify(router->access, request);
    request->audits_storage = access_audits_storage(router->access);
    pthread_rwlock_unlock(&router->access_lock);
    return known;
}

/* Without a match, leaves the path's other methods in the request. */
static struct entry *find_entry(struct http_router *router, struct http_request *request)
{
    char *allowed = request->allowed_methods;

    for (size_t i = 0; i < router->count; i++) {
        const struct http_route *route = router->entries[i].route;
        if (strcmp(route->path, request->path) != 0)
            continue;
        if (strcmp(route->method, request->method) == 0)
            return &router->entries[i];
        size_t len = strlen(allowed);
        snprintf(allowed + len, sizeof(request->allowed_methods) - len, "%s%s", len ? ", " : "",
                 route->method);
    }
    return NULL;
}

static void refuse_unrouted(struct http_request *request)
{
    if (*request->allowed_methods)
        http_fail(request, HTTP_STATUS_BAD_METHOD, "%s takes %s, not %s", request->path,
                  request->allowed_methods, request->method);
    else
        http_fail(request, HTTP_STATUS_NOT_FOUND, "there is no %.200s", request->path);
}

/* Only a GET can run for days, and it can be cut off without leaving a change in doubt. */
static void call_handler(struct http_router *router, struct entry *entry, struct http_request *request)
{
    bool is_reviewed = strcmp(request->method, "GET") == 0;

    if (is_reviewed) {
        pthread_mutex_lock(&router->running_lock);
        DL_APPEND(router->running, request);
        pthread_mutex_unlock(&router->running_lock);
    }
    entry->route->handle(request, entry->context);
    if (is_reviewed) {
        pthread_mutex_lock(&router->running_lock);
        DL_DELETE(router->running, request);
        pthread_mutex_unlock(&router->running_lock);
    }
}

static void run(struct http_router *router, struct entry *entry, struct http_request *request)
{
    /* Users without a role must not crowd out the daemons' own tails. */
    size_t limit = request->caller.role == ROLE_USER ? router->max_running / 2 : router->max_running;

    if (entry->running++ < limit)
        call_handler(router, entry, request);
    else
        http_fail(request, HTTP_STATUS_UNAVAILABLE, "too busy: %zu requests for %s are running already",
                  limit, request->path);
    entry->running--;
}

/* A browser lets any site post to a forwarded socket, or with its user's certificate. It then adds Origin. */
static bool is_change_by_a_web_site(const struct http_request *request)
{
    bool is_known_by_connection = request->peer_uid >= 0 || !request->authorization;

    return request->page_origin && is_known_by_connection && strcmp(request->method, "GET") != 0;
}

/* A site can point its own name at a forwarded socket, and a browser then lets it read. Nobody on the
 * Internet owns an address, a name without a dot or one under localhost. */
static bool is_socket_under_a_site_name(const struct http_request *request)
{
    const char *name = request->authority ? request->authority : "";
    size_t len = strcspn(name, ":");
    const char *dot = memrchr(name, '.', len);

    if (request->peer_uid < 0 || !dot || strspn(name, "0123456789.") == len)
        return false;
    return !span_is(span_make(dot, (size_t)(name + len - dot)), ".localhost");
}

static void answer(struct http_router *router, struct entry *entry, struct http_request *request)
{
    bool is_api = entry || span_starts_with(span_of(request->path), API_PREFIX);

    /* A stranger does not learn which routes exist. */
    if (is_api ? !identify(router, request) : router->serve_file && router->serve_file(request))
        return;
    if (!entry)
        refuse_unrouted(request);
    else if (is_change_by_a_web_site(request))
        http_fail(request, HTTP_STATUS_FORBIDDEN,
                  "permission denied: a web page needs a token, on TCP, to %s", request->method);
    else if (is_socket_under_a_site_name(request))
        http_fail(request, HTTP_STATUS_FORBIDDEN,
                  "permission denied: on a socket, the URL's host must be localhost, an address or a name "
                  "without a dot");
    else if (!http_request_read_params(request))
        http_fail(request, HTTP_STATUS_BAD_REQUEST, "a parameter's name holds a NUL");
    else if (http_settle_caller(request) && http_require_role(request, request->path, entry->route->role))
        run(router, entry, request);
}

void http_router_handle(struct http_router *router, struct http_request *request)
{
    struct entry *entry = find_entry(router, request);

    request->tokens = router->tokens;
    answer(router, entry, request);
    if (router->audit)
        audit_request(router->audit, request,
                      entry && entry->route->role >= ROLE_OPERATOR && strcmp(request->method, "GET") != 0);
}
