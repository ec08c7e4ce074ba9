#include "server/http_router.h"

#include "common/units.h"
#include "server/http_request.h"
#include "server/memory.h"

#include <stdio.h>
#include <strings.h>
#include <unistd.h>

#define API_PREFIX "/v1/"
#define BEARER "Bearer "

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
};

struct http_router *http_router_create(size_t max_running)
{
    struct http_router *router = memory_alloc(1, sizeof(*router));

    router->max_running = max_running;
    /* By default a steady flow of requests would keep a reload waiting for ever. */
    router->access_lock = (pthread_rwlock_t)PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
    return router;
}

void http_router_destroy(struct http_router *router)
{
    if (!router)
        return;
    access_destroy(router->access);
    pthread_rwlock_destroy(&router->access_lock);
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

void http_router_set_access(struct http_router *router, struct access *access)
{
    pthread_rwlock_wrlock(&router->access_lock);
    struct access *former = router->access;
    router->access = access;
    pthread_rwlock_unlock(&router->access_lock);
    access_destroy(former);
}

static bool identify_by_token(const struct access *access, struct http_request *request)
{
    const char *header = request->authorization;

    if (!header || strncasecmp(header, BEARER, strlen(BEARER)) != 0) {
        http_fail(request, HTTP_STATUS_UNAUTHORIZED,
                  "a token is needed on TCP: send Authorization: Bearer TOKEN");
        return false;
    }
    const char *token = header + strlen(BEARER);
    if (!access_identify_token(access, span_of(token + strspn(token, " ")), &request->identity)) {
        http_fail(request, HTTP_STATUS_UNAUTHORIZED, "the token is not known");
        return false;
    }
    snprintf(request->origin, sizeof(request->origin), "http:%s", request->peer_address);
    request->caller.host = request->peer_address;
    return true;
}

static bool identify_by_uid(const struct access *access, struct http_request *request)
{
    access_identify_user(access, (uid_t)request->peer_uid, &request->identity);
    snprintf(request->origin, sizeof(request->origin), "unix:%s", request->identity.name);
    gethostname(request->host, sizeof(request->host) - 1);
    request->caller.host = request->host;
    return true;
}

static bool identify(struct http_router *router, struct http_request *request)
{
    pthread_rwlock_rdlock(&router->access_lock);
    bool known = request->peer_uid < 0 ? identify_by_token(router->access, request)
                                       : identify_by_uid(router->access, request);
    pthread_rwlock_unlock(&router->access_lock);
    request->caller.role = request->identity.role;
    request->caller.name = request->identity.name;
    request->caller.uid = request->peer_uid;
    request->caller.origin = request->origin;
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

static void refuse_role(struct http_request *request, const char *action, enum role needed)
{
    const struct caller *caller = &request->caller;

    http_fail(request, HTTP_STATUS_FORBIDDEN, "permission denied: %s needs the role %s, and %s '%s' has %s%s",
              action, access_role_name(needed), caller->uid < 0 ? "token" : "user", caller->name,
              caller->role == ROLE_USER ? "" : "the role ",
              caller->role == ROLE_USER ? "none" : access_role_name(caller->role));
}

static bool speak_for(struct http_request *request, const char *name, const char *role, const char *uid)
{
    struct caller *caller = &request->caller;
    struct cms_error err;

    if (caller->role != ROLE_ADMIN) {
        refuse_role(request, "speaking for another caller", ROLE_ADMIN);
        return false;
    }
    caller->uid = -1;
    if (access_identify_as(name, role, &request->identity, &err) < 0 ||
        (uid && units_parse_number(uid, 0, UINT32_MAX, &caller->uid, &err) < 0)) {
        http_fail(request, HTTP_STATUS_BAD_REQUEST, "%s", err.text);
        return false;
    }
    caller->role = request->identity.role;
    caller->is_spoken_for = true;
    return true;
}

/* Handlers see neither the parameters nor the admin who sent them. */
static bool settle_caller(struct http_request *request)
{
    char *name = http_request_take_param(request, ACCESS_AS_NAME);
    char *role = http_request_take_param(request, ACCESS_AS_ROLE);
    char *uid = http_request_take_param(request, ACCESS_AS_UID);
    bool settled = (!name && !role && !uid) || speak_for(request, name, role, uid);

    free(name);
    free(role);
    free(uid);
    return settled;
}

static void run(const struct http_router *router, struct entry *entry, struct http_request *request)
{
    if (entry->running++ < router->max_running)
        entry->route->handle(request, entry->context);
    else
        http_fail(request, HTTP_STATUS_UNAVAILABLE, "too busy: %zu requests for %s are running already",
                  router->max_running, request->path);
    entry->running--;
}

void http_router_handle(struct http_router *router, struct http_request *request)
{
    struct entry *entry = find_entry(router, request);

    /* A stranger does not learn which routes exist. */
    if ((entry || span_starts_with(span_of(request->path), API_PREFIX)) && !identify(router, request))
        return;
    if (!entry)
        refuse_unrouted(request);
    else if (!http_request_read_params(request))
        http_fail(request, HTTP_STATUS_BAD_REQUEST, "a parameter's name holds a NUL");
    else if (!settle_caller(request))
        return;
    else if (request->caller.role < entry->route->role)
        refuse_role(request, request->path, entry->route->role);
    else
        run(router, entry, request);
}
