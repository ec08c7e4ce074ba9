#include "server/http_identify.h"

#include "common/units.h"
#include "server/token_keeper.h"

#include <errno.h>
#include <stdio.h>
#include <strings.h>
#include <unistd.h>

/* What follows the scheme of the Authorization header, or NULL if it has another. */
static const char *find_proof(const struct http_request *request, const char *scheme)
{
    const char *header = request->authorization;
    size_t len = strlen(scheme);

    if (!header || strncasecmp(header, scheme, len) != 0 || header[len] != ' ')
        return NULL;
    return header + len + strspn(header + len, " ");
}

static int identify_local(const struct access *access, struct http_request *request)
{
    access_identify_user(access, (uid_t)request->peer_uid, &request->identity);
    snprintf(request->origin, sizeof(request->origin), "unix:%s", request->identity.name);
    gethostname(request->host, sizeof(request->host) - 1);
    request->caller.host = request->host;
    return 0;
}

int http_identify_token(const struct access *access, struct token_keeper *tokens, const char *digest,
                        bool may_be_new, struct identity *identity, struct cms_error *err)
{
    if (access_identify_token(access, digest, identity, err) == 0)
        return 0;
    return tokens ? token_keeper_identify(tokens, digest, may_be_new, identity, err) : -1;
}

static int identify_remote(const struct access *access, struct http_request *request, struct cms_error *err)
{
    const char *token = find_proof(request, "Bearer"), *credential = find_proof(request, "MUNGE");
    struct identity *identity = &request->identity;

    snprintf(request->origin, sizeof(request->origin), "http:%s", request->peer_address);
    request->caller.host = request->peer_address;
    if (token) {
        access_digest(span_of(token), request->sender_digest);
        return http_identify_token(access, request->tokens, request->sender_digest,
                                   span_starts_with(span_of(token), TOKEN_PREFIX), identity, err);
    }
    if (credential) {
        if (access_identify_munge(access, credential, request->method, request->path, identity, err) < 0)
            return -1;
        snprintf(request->origin, sizeof(request->origin), "munge:%s@%s", identity->name,
                 request->peer_address);
        return 0;
    }
    if (request->certificate && !request->authorization)
        return access_identify_certificate(access, request->certificate, identity, err);
    return cms_error_set(err, EACCES, "a token is needed on TCP: send Authorization: Bearer TOKEN%s",
                         access_takes_munge(access) ? ", or MUNGE CREDENTIAL" : "");
}

static void adopt_identity(struct http_request *request)
{
    const struct identity *identity = &request->identity;
    struct caller *caller = &request->caller;

    caller->role = identity->role;
    caller->name = identity->name;
    caller->uid = identity->uid;
    caller->origin = request->origin;
    caller->node = identity->role == ROLE_AGENT ? identity->node : NULL;
    if (caller->node) {
        caller->host = caller->node;
        snprintf(request->origin, sizeof(request->origin), "agent:%s", caller->node);
    }
}

bool http_identify(const struct access *access, struct http_request *request)
{
    struct cms_error err;

    if ((request->peer_uid < 0 ? identify_remote(access, request, &err) : identify_local(access, request)) <
        0) {
        http_fail(request, errno == EACCES ? HTTP_STATUS_UNAUTHORIZED : HTTP_STATUS_UNAVAILABLE, "%s",
                  err.text);
        return false;
    }
    adopt_identity(request);
    request->sender_role = request->identity.role;
    request->sender_uid = request->identity.uid;
    return true;
}

bool http_sender_keeps_role(const struct access *access, const struct http_request *request,
                            bool checks_users)
{
    struct identity now = { .role = request->sender_role };

    if (request->sender_digest[0] &&
        http_identify_token(access, request->tokens, request->sender_digest, false, &now, NULL) < 0)
        return false;
    if (request->sender_uid >= 0 && checks_users)
        access_identify_user(access, (uid_t)request->sender_uid, &now);
    return now.role == request->sender_role;
}

bool http_require_role(struct http_request *request, const char *action, enum role needed)
{
    const struct caller *caller = &request->caller;

    if (access_permits(caller->role, needed))
        return true;
    http_fail(request, HTTP_STATUS_FORBIDDEN, "permission denied: %s needs the role %s, and %s '%s' has %s%s",
              action, access_role_name(needed == ROLE_USER ? ROLE_READER : needed), request->identity.kind,
              caller->name, caller->role == ROLE_USER ? "" : "the role ",
              caller->role == ROLE_USER ? "none" : access_role_name(caller->role));
    return false;
}

static bool speak_for(struct http_request *request, const char *name, const char *role, const char *uid)
{
    bool passes_on_agent = request->caller.role == ROLE_RELAY && span_is(span_of(role), "agent") && !uid;
    struct identity other;
    struct cms_error err;

    if (!passes_on_agent && !http_require_role(request, "speaking for another caller", ROLE_ADMIN))
        return false;
    if (access_identify_as(name, role, &other, &err) < 0 ||
        (uid && units_parse_number(uid, 0, UINT32_MAX, &other.uid, &err) < 0)) {
        http_fail(request, HTTP_STATUS_BAD_REQUEST, "%s", err.text);
        return false;
    }
    other.kind = uid ? "user" : other.kind;
    memcpy(request->spokesman, request->identity.name, sizeof(request->spokesman));
    request->identity = other;
    adopt_identity(request);
    request->caller.is_spoken_for = true;
    return true;
}

bool http_settle_caller(struct http_request *request)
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
