#include "server/access.h"

#include "common/text.h"
#include "server/access_account.h"
#include "server/memory.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include <openssl/crypto.h>
#include <openssl/sha.h>

struct grant {
    char *who; /* a user's name or uid, @GROUP, or * */
    enum role role;
};

struct token {
    unsigned char digest[SHA256_DIGEST_LENGTH]; /* of one length, whatever the token's */
    struct identity identity;
};

struct access {
    struct grant *grants; /* the highest role first */
    size_t grant_count, grant_capacity;
    struct token *tokens;
    size_t token_count;
};

struct access_group {
    struct config_texts holders[ROLE_ADMIN + 1];
    const config_setting_t *tokens;
};

struct token_group {
    const char *name, *file, *role;
};

static const char *const role_names[] = {
    [ROLE_USER] = "user",         [ROLE_READER] = "reader", [ROLE_WRITER] = "writer",
    [ROLE_OPERATOR] = "operator", [ROLE_ADMIN] = "admin",
};

#define HOLDERS(role) .kind = SETTING_TEXTS, .offset = offsetof(struct access_group, holders[role])
static const struct config_key access_keys[] = {
    { .name = "admins", HOLDERS(ROLE_ADMIN) },
    { .name = "operators", HOLDERS(ROLE_OPERATOR) },
    { .name = "writers", HOLDERS(ROLE_WRITER) },
    { .name = "readers", HOLDERS(ROLE_READER) },
    { .name = "tokens", .kind = SETTING_GROUPS, .offset = offsetof(struct access_group, tokens) },
};

static const struct config_key token_keys[] = {
    { .name = "name", .kind = SETTING_TEXT, .offset = offsetof(struct token_group, name), .required = true },
    { .name = "file", .kind = SETTING_PATH, .offset = offsetof(struct token_group, file), .required = true },
    { .name = "role", .kind = SETTING_TEXT, .offset = offsetof(struct token_group, role), .required = true },
};

const char *access_role_name(enum role role)
{
    return role_names[role];
}

static bool find_role(const char *name, enum role least, enum role *role)
{
    for (*role = least; *role <= ROLE_ADMIN; (*role)++)
        if (strcmp(name, role_names[*role]) == 0)
            return true;
    return false;
}

static int read_role(const config_setting_t *setting, const char *name, enum role *role,
                     struct cms_error *err)
{
    if (find_role(name, ROLE_READER, role))
        return 0;
    return config_fail(setting, err, "unknown role '%s'; the roles are reader, writer, operator and admin",
                       name);
}

static int read_token(const config_setting_t *group, struct token *token, struct cms_error *err)
{
    struct token_group given = { 0 };
    struct cms_error cause;

    if (config_read_group(group, token_keys, ARRAY_SIZE(token_keys), &given, err) < 0 ||
        read_role(config_locate(group, "role"), given.role, &token->identity.role, err) < 0)
        return -1;
    if (!*given.name || strlen(given.name) >= sizeof(token->identity.name))
        return config_fail(config_locate(group, "name"), err, "a token's name has 1 to %zu characters",
                           sizeof(token->identity.name) - 1);
    snprintf(token->identity.name, sizeof(token->identity.name), "%s", given.name);
    char *secret = config_read_token(given.file, &cause);
    if (!secret)
        return config_fail(config_locate(group, "file"), err, "%s", cause.text);
    SHA256((const unsigned char *)secret, strlen(secret), token->digest);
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
    struct access_group given = { 0 };

    if (config_read_group(group, access_keys, ARRAY_SIZE(access_keys), &given, err) < 0)
        return NULL;
    struct access *access = memory_alloc(1, sizeof(*access));
    for (enum role role = ROLE_ADMIN; role > ROLE_USER; role--)
        add_grants(access, given.holders[role], role);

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

    account_find(uid, &account);
    snprintf(number, sizeof(number), "%u", uid);
    snprintf(identity->name, sizeof(identity->name), "%s", account.name ? account.name : number);
    identity->role = uid == 0 || uid == geteuid() ? ROLE_ADMIN : ROLE_USER;
    for (size_t i = 0; i < access->grant_count && identity->role == ROLE_USER; i++)
        if (covers(access->grants[i].who, &account, number))
            identity->role = access->grants[i].role;
    account_release(&account);
}

bool access_identify_token(const struct access *access, struct span token, struct identity *identity)
{
    unsigned char digest[SHA256_DIGEST_LENGTH];
    const struct token *found = NULL;

    if (!SHA256((const unsigned char *)token.data, token.len, digest))
        return false;
    for (size_t i = 0; i < access->token_count; i++)
        if (CRYPTO_memcmp(digest, access->tokens[i].digest, sizeof(digest)) == 0)
            found = &access->tokens[i];
    if (found)
        *identity = found->identity;
    return found;
}

int access_identify_as(const char *name, const char *role, struct identity *identity, struct cms_error *err)
{
    if (!name || !*name || strlen(name) >= sizeof(identity->name) || !text_is_clean(span_of(name)))
        return cms_error_set(err, EINVAL, ACCESS_AS_NAME " must be a name of 1 to %zu bytes of UTF-8",
                             sizeof(identity->name) - 1);
    if (!role || !find_role(role, ROLE_USER, &identity->role))
        return cms_error_set(err, EINVAL, ACCESS_AS_ROLE " must be user, reader, writer, operator or admin");
    snprintf(identity->name, sizeof(identity->name), "%s", name);
    return 0;
}
