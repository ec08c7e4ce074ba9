/* access_account.h - a user's name and groups, from the system's account database. Thread-safe. */
#ifndef SERVER_ACCESS_ACCOUNT_H
#define SERVER_ACCESS_ACCOUNT_H

#include <stdbool.h>
#include <sys/types.h>

struct account {
    char *name; /* NULL if the uid has no account */
    char *home;
    uid_t uid;
    gid_t gid;
    gid_t *groups; /* looked up when first needed */
    int group_count;
};

void account_find(uid_t uid, struct account *account);
void account_find_by_name(const char *name, struct account *account);
void account_load_groups(struct account *account);
bool account_is_in_group(struct account *account, const char *group_name);
void account_release(struct account *account);

#endif
