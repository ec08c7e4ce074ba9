/* filter_hosts.h - which hosts a filter's node sets stand for. Private to filter*.c.
 * Letter case does not count. A short name and a full one stand for each other; two full names, or two
 * addresses, only if they are equal. */
#ifndef COMMON_FILTER_HOSTS_H
#define COMMON_FILTER_HOSTS_H

#include "common/inventory.h"

/* A zeroed struct has had no node set added. */
struct filter_hosts {
    const struct inventory *inventory; /* may be NULL */
    struct nodeset *nodes;             /* the inventory's that were asked for */
    struct nodeset *names;             /* the rest, in lower case */
    struct nodeset *confined;          /* if set, a host must be one of these nodes as well */
    /* Once finished: */
    bool *is_wanted;           /* for each of the inventory's nodes */
    struct nodeset *name_keys; /* the filter_host_key() of names */
    struct nodeset *keys;      /* those and the wanted nodes', unless they are many */
};

int filter_hosts_add(struct filter_hosts *hosts, const char *expression, struct cms_error *err);
/* -1 without memory. */
int filter_hosts_finish(struct filter_hosts *hosts);
bool filter_hosts_match(const struct filter_hosts *hosts, struct span host);
void filter_hosts_release(struct filter_hosts *hosts);

#endif
