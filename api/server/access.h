/* access.h - who a caller is and which role it has, by the "access" group of the configuration.
 * Ownership: create copies what it keeps. Threads: any number may look callers up at once. */
#ifndef SERVER_ACCESS_H
#define SERVER_ACCESS_H

#include "common/config.h"
#include "common/inventory.h"
#include "server/http.h"

#include <sys/types.h>

#include <openssl/types.h>

struct access;

enum {
    ACCESS_NAME_SIZE = 128,
    ACCESS_DIGEST_SIZE = 65
};

struct identity {
    enum role role;
    const char *kind;            /* "user", "token" or "certificate" */
    char name[ACCESS_NAME_SIZE]; /* the uid, for a user without an account */
    char node[ACCESS_NAME_SIZE]; /* for ROLE_AGENT */
    int64_t uid;                 /* -1 unless it is a user */
};

/* Reads the token files too. With a NULL group only root and the daemon's own user have a role. */
struct access *access_create(const config_setting_t *group, struct cms_error *err);
void access_destroy(struct access *access);

/* May wait for the directory service. */
void access_identify_user(const struct access *access, uid_t uid, struct identity *identity);
/* A token's SHA-256, in hex. Comparing these tells a stranger nothing about the tokens. */
void access_digest(struct span token, char digest[ACCESS_DIGEST_SIZE]);

/* These fail with EACCES for a stranger, and with EAGAIN if they cannot tell now. */
int access_identify_token(const struct access *access, const char *digest, struct identity *identity,
                          struct cms_error *err);
int access_identify_munge(const struct access *access, const char *credential, const char *method,
                          const char *path, struct identity *identity, struct cms_error *err);
/* A verified one: a relay if access.relays names it, else the agent of the node that it names. */
int access_identify_certificate(const struct access *access, X509 *certificate, struct identity *identity,
                                struct cms_error *err);
bool access_takes_munge(const struct access *access);
/* Whether imports and compactions get a record, and not only a line in the daemon's own log. */
bool access_audits_storage(const struct access *access);

/* Checks what a token is to stand for. node is NULL unless the role is "agent". */
int access_identify_holder(const char *name, const char *role, const char *node, struct identity *identity,
                           struct cms_error *err);

/* The parameters with which an admin, such as a manager that passes a request on, speaks for another.
 * A relay may speak for an agent: the role is then "agent", and the name is its node. */
#define ACCESS_AS_NAME "as_name"
#define ACCESS_AS_ROLE "as_role"
#define ACCESS_AS_UID "as_uid"

/* Reads the first two; either may be NULL, which is an error. */
int access_identify_as(const char *name, const char *role, struct identity *identity, struct cms_error *err);

/* The group access.tls, or NULL. It lasts as long as the file. */
const config_setting_t *access_tls_group(const config_setting_t *group);

const char *access_role_name(enum role role);
/* name may be NULL. */
bool access_find_role(const char *name, enum role *role);
/* Whether a caller's role opens a route that asks for the other. */
bool access_permits(enum role held, enum role needed);
/* Whether what the caller says of a host is trusted: for an agent, if the host is its node by any alias; for
 * a relay or writer, always. Without an inventory (NULL), or for a node that is not in it, the only aliases
 * are the short name and the FQDN. A route of ROLE_AGENT must ask this for each host. */
bool access_speaks_for(const struct caller *caller, const struct inventory *inventory, struct span host);

#endif
