#include "server/daemon_guard.h"

#include "common/record_json.h"
#include "lib/handle.h"
#include "lib/sender.h"
#include "server/memory.h"

enum {
    LAST_FLUSH_MS = 500
};

struct daemon_guard {
    struct cms *cms; /* NULL if the daemon has means of its own for everything */
    struct token_keeper *tokens;
    struct audit *audit;
};

static int send_to_manager(void *cms, struct record *record)
{
    struct sender *sender = handle_sender(cms, NULL);
    struct buffer line = { 0 };

    record_add_json_line(&line, record);
    memory_require_buffer(&line);
    int result = sender ? sender_add(sender, buffer_span(&line), false, NULL) : -1;
    buffer_release(&line);
    return result;
}

static bool listens_on_tcp(struct endpoints listen)
{
    for (size_t i = 0; i < listen.count; i++)
        if (!listen.items[i].is_unix)
            return true;
    return false;
}

static void review_tokens(void *router)
{
    http_router_review(router, false);
}

static int start_tokens(struct daemon_guard *guard, const struct daemon_means *means,
                        const struct daemon_config *config, struct http_router *router, struct cms_error *err)
{
    static const struct http_route route = { "GET", "/v1/token/digests", ROLE_AGENT, route_token_digests };
    struct token_source source = {
        .table = means->tokens, .dir = means->dir, .after_look = review_tokens, .context = router
    };

    if (!means->tokens && !listens_on_tcp(config->listen))
        return 0; /* nobody will show it a token */
    if (!means->tokens)
        source.upstream = means->upstream ? means->upstream : &guard->cms->mirrors;
    else if (!(source.database = means->tokens->open(
                   config_setting_get_member(config_file_root(config->file), "database"), err)))
        return -1;
    guard->tokens = token_keeper_start(&source);
    http_router_add(router, &route, 1, guard->tokens);
    return 0;
}

struct daemon_guard *daemon_guard_start(const struct daemon_type *type, void *state, const char *config_path,
                                        const struct daemon_config *config, struct http_router *router,
                                        struct cms_error *err)
{
    struct daemon_guard *guard = memory_alloc(1, sizeof(*guard));
    struct daemon_means means = { 0 };

    if (type->offer_means)
        type->offer_means(state, &means);
    bool is_client = !means.record || (!means.tokens && !means.upstream);
    if ((is_client && !(guard->cms = cms_open(config_path, err))) ||
        start_tokens(guard, &means, config, router, err) < 0) {
        daemon_guard_stop(guard);
        return NULL;
    }
    guard->audit = means.record ? audit_start(type->name, means.host, means.record, state)
                                : audit_start(type->name, means.host, send_to_manager, guard->cms);
    http_router_set_guards(router, guard->tokens, guard->audit);
    return guard;
}

void daemon_guard_stop(struct daemon_guard *guard)
{
    if (!guard)
        return;
    token_keeper_stop(guard->tokens);
    audit_stop(guard->audit);
    if (guard->cms)
        cms_set_timeout(guard->cms, LAST_FLUSH_MS);
    cms_close(guard->cms);
    free(guard);
}

void daemon_guard_add_status(struct daemon_guard *guard, json_t *status, json_t *problems)
{
    json_t *figures = memory_require(json_object());

    if (guard->tokens)
        token_keeper_add_status(guard->tokens, figures, problems);
    audit_add_status(guard->audit, figures);
    json_object_set_new(status, "access", figures);
}
