#include "server/access.h"

#include "common/text.h"
#include "server/access_account.h"
#include "server/access_munge.h"
#include "server/memory.h"
#include "server/tls.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include <openssl/sha.h>

struct grant {
    char *who; /* a user's name or uid, @GROUP, or * */
    enum role role;
};

struct token {
    char digest[ACCESS_DIGEST_SIZE];
    struct identity identity;
};

struct access {
    struct grant *grants; /* the highest role first */
    size_t grant_count, grant_capacity;
    struct token *tokens;
    size_t token_count;
    char *relays; /* from tls_patterns_join() */
    bool takes_munge, audits_storage;
    char *munge_socket;
};

struct access_group {
    struct config_texts holders[ROLE_ADMIN + 1];
    const config_setting_t *tokens, *tls;
    bool munge, audit_storage;
    const char *munge_socket;
};

struct token_group {
    const char *name, *file, *role, *node;
};

#define HOLDERS(role) .kind = SETTING_TEXTS, .offset = offsetof(struct access_group, holders[role])
static const struct config_key access_keys[] = {
    { .name = "admins", HOLDERS(ROLE_ADMIN) },
    { .name = "operators", HOLDERS(ROLE_OPERATOR) },
    { .name = "writers", HOLDERS(ROLE_WRITER) },
    { .name = "readers", HOLDERS(ROLE_READER) },
    { .name = "relays", HOLDERS(ROLE_RELAY) },
    { .name = "tls", .kind = SETTING_GROUP, .offset = offsetof(struct access_group, tls) },
    { .name = "munge", .kind = SETTING_BOOL, .offset = offsetof(struct access_group, munge) },
    { .name = "munge_socket", .kind = SETTING_PATH, .offset = offsetof(struct access_group, munge_socket) },
    { .name = "audit_storage", .kind = SETTING_BOOL, .offset = offsetof(struct access_group, audit_storage) },
    { .name = "tokens", .kind = SETTING_GROUPS, .offset = offsetof(struct access_group, tokens) },
};

static const struct config_key token_keys[] = {
    { .name = "name", .kind = SETTING_TEXT, .offset = offsetof(struct token_group, name), .required = true },
    { .name = "file", .kind = SETTING_PATH, .offset = offsetof(struct token_group, file), .required = true },
    { .name = "role", .kind = SETTING_TEXT, .offset = offsetof(struct token_group, role), .required = true },
    { .name = "node", .kind = SETTING_TEXT, .offset = offsetof(struct token_group, node) },
};

/* A name of a token, user or node. */
static bool is_name(const char *text)
{
    return text && *text && strlen(text) < ACCESS_NAME_SIZE && text_is_clean(span_of(text));
}

int access_identify_holder(const char *name, const char *role, const char *node, struct identity *identity,
                           struct cms_error *err)
{
    *identity = (struct identity){ .kind = "token", .uid = -1 };
    if (!access_find_role(role, &identity->role) || identity->role == ROLE_USER)
        return cms_error_set(
            err, EINVAL,
            "unknown role '%.40s'; the roles are reader, writer, operator, admin, agent and relay",
            role ? role : "");
    if (!is_name(name))
        return cms_error_set(err, EINVAL, "a token's name has 1 to %d characters", ACCESS_NAME_SIZE - 1);
    if (identity->role == ROLE_AGENT && !is_name(node))
        return cms_error_set(err, EINVAL, "an agent's token needs the name of its node");
    if (identity->role != ROLE_AGENT && node)
        return cms_error_set(err, EINVAL, "only an agent's token is bound to a node, not one of the role %s",
                             role);
    snprintf(identity->name, sizeof(identity->name), "%s", name);
    snprintf(identity->node, sizeof(identity->node), "%s", node ? node : "");
    return 0;
}

static int read_token(const config_setting_t *group, struct token *token, struct cms_error *err)
{
    struct token_group given = { 0 };
    struct cms_error cause;

    if (config_read_group(group, token_keys, ARRAY_SIZE(token_keys), &given, err) < 0)
        return -1;
    if (access_identify_holder(given.name, given.role, given.node, &token->identity, &cause) < 0)
        return config_fail(config_locate(group, "role"), err, "%s", cause.text);
    char *secret = config_read_token(given.file, &cause);
    if (!secret)
        return config_fail(config_locate(group, "file"), err, "%s", cause.text);
    access_digest(span_of(secret), token->digest);
    free(secret);
    return 0;
}

static int add_token(struct access *access, const config_setting_t *group, struct cms_error *err)
{
    struct token *token = &access->tokens[access->token_count++];

    if (read_token(group, token, err) < 0)
        return -1;
    for (const struct token *other = access->tokens; other < token; other++) {
        if (strcmp(other->identity.name, token->identity.name) == 0)
            return config_fail(group, err, "two tokens are named '%s'", token->identity.name);
        if (memcmp(other->digest, token->digest, sizeof(token->digest)) == 0)
            return config_fail(group, err, "the tokens '%s' and '%s' are the same", other->identity.name,
                               token->identity.name);
    }
    return 0;
}

static void add_grants(struct access *access, struct config_texts holders, enum role role)
{
    for (size_t i = 0; i < holders.count; i++) {
        access->grants =
            memory_grow(access->grants, access->grant_count, &access->grant_capacity, sizeof(struct grant));
        access->grants[access->grant_count++] = (struct grant){ memory_copy_text(holders.items[i]), role };
    }
}

struct access *access_create(const config_setting_t *group, struct cms_error *err)
{
    struct access_group given = { .audit_storage = true };

    if (config_read_group(group, access_keys, ARRAY_SIZE(access_keys), &given, err) < 0)
        return NULL;
    struct access *access = memory_alloc(1, sizeof(*access));
    for (enum role role = ROLE_ADMIN; role >= ROLE_READER; role--)
        add_grants(access, given.holders[role], role);
    access->relays = tls_patterns_join(given.holders[ROLE_RELAY]);
    access->takes_munge = given.munge || given.munge_socket;
    access->audits_storage = given.audit_storage;
    access->munge_socket = memory_copy_text(given.munge_socket);

    unsigned token_count = given.tokens ? (unsigned)config_setting_length(given.tokens) : 0;
    access->tokens = memory_alloc(token_count, sizeof(*access->tokens));
    for (unsigned i = 0; i < token_count; i++) {
        if (add_token(access, config_setting_get_elem(given.tokens, i), err) < 0) {
            access_destroy(access);
            return NULL;
        }
    }
    return access;
}

void access_destroy(struct access *access)
{
    if (!access)
        return;
    for (size_t i = 0; i < access->grant_count; i++)
        free(access->grants[i].who);
    free(access->grants);
    free(access->tokens);
    free(access->relays);
    free(access->munge_socket);
    free(access);
}

static bool covers(const char *who, struct account *account, const char *uid)
{
    if (*who == '@')
        return account_is_in_group(account, who + 1);
    return strcmp(who, "*") == 0 || strcmp(who, uid) == 0 ||
           (account->name && strcmp(who, account->name) == 0);
}

void access_identify_user(const struct access *access, uid_t uid, struct identity *identity)
{
    struct account account;
    char number[16];

    *identity = (struct identity){ .kind = "user", .uid = uid };
    account_find(uid, &account);
    snprintf(number, sizeof(number), "%u", uid);
    snprintf(identity->name, sizeof(identity->name), "%s", account.name ? account.name : number);
    identity->role = uid == 0 || uid == geteuid() ? ROLE_ADMIN : ROLE_USER;
    for (size_t i = 0; i < access->grant_count && identity->role == ROLE_USER; i++)
        if (covers(access->grants[i].who, &account, number))
            identity->role = access->grants[i].role;
    account_release(&account);
}

void access_digest(struct span token, char digest[ACCESS_DIGEST_SIZE])
{
    unsigned char bytes[SHA256_DIGEST_LENGTH];

    memory_require(SHA256((const unsigned char *)token.data, token.len, bytes));
    for (size_t i = 0; i < ACCESS_DIGEST_SIZE - 1; i++)
        digest[i] = "0123456789abcdef"[bytes[i / 2] >> (i % 2 ? 0 : 4) & 15];
    digest[ACCESS_DIGEST_SIZE - 1] = '\0';
}

int access_identify_token(const struct access *access, const char *digest, struct identity *identity,
                          struct cms_error *err)
{
    for (size_t i = 0; i < access->token_count; i++) {
        if (strcmp(digest, access->tokens[i].digest) == 0) {
            *identity = access->tokens[i].identity;
            return 0;
        }
    }
    return cms_error_set(err, EACCES, "the token is not known");
}

bool access_audits_storage(const struct access *access)
{
    return access->audits_storage;
}

bool access_takes_munge(const struct access *access)
{
    return access->takes_munge;
}

int access_identify_munge(const struct access *access, const char *credential, const char *method,
                          const char *path, struct identity *identity, struct cms_error *err)
{
    uid_t uid;

    if (!access->takes_munge)
        return cms_error_set(err, EACCES, "the daemon takes no MUNGE credentials: access.munge is not set");
    if (munge_find_user(access->munge_socket, credential, method, path, &uid, err) < 0)
        return -1;
    access_identify_user(access, uid, identity);
    return 0;
}

int access_identify_certificate(const struct access *access, X509 *certificate, struct identity *identity,
                                struct cms_error *err)
{
    bool is_relay = tls_certificate_matches(certificate, access->relays);

    *identity =
        (struct identity){ .role = is_relay ? ROLE_RELAY : ROLE_AGENT, .kind = "certificate", .uid = -1 };
    if (!tls_certificate_name(certificate, identity->name, sizeof(identity->name)) ||
        !is_name(identity->name) || strchr(identity->name, '*'))
        return cms_error_set(err, EACCES, "the certificate does not name one host");
    memcpy(identity->node, identity->name, sizeof(identity->node));
    return 0;
}

int access_identify_as(const char *name, const char *role, struct identity *identity, struct cms_error *err)
{
    *identity = (struct identity){ .kind = "token", .uid = -1 };
    if (!is_name(name))
        return cms_error_set(err, EINVAL, ACCESS_AS_NAME " must be a name of 1 to %zu bytes of UTF-8",
                             sizeof(identity->name) - 1);
    if (!access_find_role(role, &identity->role))
        return cms_error_set(err, EINVAL,
                             ACCESS_AS_ROLE " must be user, reader, writer, operator, admin, agent or relay");
    snprintf(identity->name, sizeof(identity->name), "%s", name);
    snprintf(identity->node, sizeof(identity->node), "%s", name);
    return 0;
}

const config_setting_t *access_tls_group(const config_setting_t *group)
{
    return group ? config_setting_get_member(group, "tls") : NULL;
}
