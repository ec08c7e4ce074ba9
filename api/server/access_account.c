#include "server/access_account.h"

#include "server/memory.h"

#include <errno.h>
#include <grp.h>
#include <pwd.h>

/* A group's entry lists all its members. */
enum {
    FIRST_ENTRY_SIZE = 4096,
    MAX_ENTRY_SIZE = 16 << 20,
    FIRST_GROUP_COUNT = 64
};

/* By name, unless that is NULL. */
static void find_account(const char *name, uid_t uid, struct account *account)
{
    struct passwd entry, *found = NULL;
    char *strings = NULL;

    for (size_t size = FIRST_ENTRY_SIZE; size <= MAX_ENTRY_SIZE; size *= 4) {
        strings = memory_resize(strings, size, 1);
        if ((name ? getpwnam_r(name, &entry, strings, size, &found)
                  : getpwuid_r(uid, &entry, strings, size, &found)) != ERANGE)
            break;
    }
    *account = (struct account){ 0 };
    if (found)
        *account = (struct account){ .name = memory_copy_text(found->pw_name),
                                     .home = memory_copy_text(found->pw_dir),
                                     .uid = found->pw_uid,
                                     .gid = found->pw_gid };
    free(strings);
}

void account_find(uid_t uid, struct account *account)
{
    find_account(NULL, uid, account);
}

void account_find_by_name(const char *name, struct account *account)
{
    find_account(name, 0, account);
}

static bool find_group(const char *name, gid_t *gid)
{
    struct group entry, *found = NULL;
    char *strings = NULL;

    for (size_t size = FIRST_ENTRY_SIZE; size <= MAX_ENTRY_SIZE; size *= 4) {
        strings = memory_resize(strings, size, 1);
        if (getgrnam_r(name, &entry, strings, size, &found) != ERANGE)
            break;
    }
    if (found)
        *gid = found->gr_gid;
    free(strings);
    return found;
}

void account_load_groups(struct account *account)
{
    account->group_count = FIRST_GROUP_COUNT;
    do /* a list that is too short comes back with the count that is needed */
        account->groups = memory_resize(account->groups, (size_t)account->group_count, sizeof(gid_t));
    while (getgrouplist(account->name, account->gid, account->groups, &account->group_count) < 0);
}

bool account_is_in_group(struct account *account, const char *group_name)
{
    gid_t gid = 0;

    if (!account->name || !find_group(group_name, &gid))
        return false;
    if (!account->groups)
        account_load_groups(account);
    for (int i = 0; i < account->group_count; i++)
        if (account->groups[i] == gid)
            return true;
    return false;
}

void account_release(struct account *account)
{
    free(account->name);
    free(account->home);
    free(account->groups);
}
