/* access_role.c - what each role may do. */
#include "server/access.h"

#include "common/host_name.h"

static const char *const role_names[] = {
    [ROLE_USER] = "user",     [ROLE_ANYONE] = "anyone", [ROLE_AGENT] = "agent",       [ROLE_RELAY] = "relay",
    [ROLE_READER] = "reader", [ROLE_WRITER] = "writer", [ROLE_OPERATOR] = "operator", [ROLE_ADMIN] = "admin",
};

const char *access_role_name(enum role role)
{
    return role_names[role];
}

bool access_find_role(const char *name, enum role *role)
{
    for (*role = ROLE_USER; name && *role <= ROLE_ADMIN; (*role)++)
        if (*role != ROLE_ANYONE && strcmp(name, role_names[*role]) == 0)
            return true;
    return false;
}

bool access_permits(enum role held, enum role needed)
{
    switch (needed) {
    case ROLE_ANYONE:
        return true;
    case ROLE_USER:
        return held == ROLE_USER || held >= ROLE_READER;
    case ROLE_AGENT:
        return held == ROLE_AGENT || held == ROLE_RELAY || held >= ROLE_WRITER;
    case ROLE_RELAY:
        return held == ROLE_RELAY || held == ROLE_ADMIN;
    default:
        return held >= needed;
    }
}

static bool is_same_name(struct span a, struct span b)
{
    return a.len && span_equal_any_case(a, b);
}

bool access_speaks_for(const struct caller *caller, const struct inventory *inventory, struct span host)
{
    struct span own = span_of(caller->node);

    if (!caller->node)
        return access_permits(caller->role, ROLE_AGENT);
    if (!host.len || memchr(host.data, '\0', host.len))
        return false;
    int own_node = inventory ? inventory_find(inventory, own) : -1;
    int named_node = inventory ? inventory_find(inventory, host) : -1;
    if (own_node >= 0 || named_node >= 0)
        return own_node == named_node;
    return is_same_name(own, host) || is_same_name(host_short_name(own), host) ||
           is_same_name(own, host_short_name(host));
}
