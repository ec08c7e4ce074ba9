/* access.h - who a caller is and which role it has, by the "access" group of the configuration.
 * Ownership: create copies what it keeps. Threads: any number may look callers up at once. */
#ifndef SERVER_ACCESS_H
#define SERVER_ACCESS_H

#include "common/config.h"
#include "server/http.h"

#include <sys/types.h>

struct access;

struct identity {
    enum role role;
    char name[128]; /* a token's, a user's, or the uid of a user without an account */
};

/* Reads the token files too. With a NULL group only root and the daemon's own user have a role. */
struct access *access_create(const config_setting_t *group, struct cms_error *err);
void access_destroy(struct access *access);

/* May wait for the directory service. */
void access_identify_user(const struct access *access, uid_t uid, struct identity *identity);
/* Returns false for an unknown token. The time it takes tells nothing about the known ones. */
bool access_identify_token(const struct access *access, struct span token, struct identity *identity);

/* The parameters with which an admin, such as a manager that passes a request on, speaks for another. */
#define ACCESS_AS_NAME "as_name"
#define ACCESS_AS_ROLE "as_role"
#define ACCESS_AS_UID "as_uid"

/* Reads the first two; either may be NULL, which is an error. */
int access_identify_as(const char *name, const char *role, struct identity *identity, struct cms_error *err);

const char *access_role_name(enum role role);

#endif
