/* filter_hosts.h - which hosts a filter's node sets stand for. Private to filter*.c.
 * Letter case does not count. A short name and a full one stand for each other; two full names, or two
 * addresses, only if they are equal. */
#ifndef COMMON_FILTER_HOSTS_H
#define COMMON_FILTER_HOSTS_H

#include "common/nodeset.h"

/* A zeroed struct has had no node set added. */
struct filter_hosts {
    struct nodeset *names; /* as asked for, in lower case */
    struct nodeset *keys;  /* their filter_host_key(), once finished */
};

int filter_hosts_add(struct filter_hosts *hosts, const char *expression, struct cms_error *err);
/* -1 without memory. */
int filter_hosts_finish(struct filter_hosts *hosts);
bool filter_hosts_match(const struct filter_hosts *hosts, struct span host);
void filter_hosts_release(struct filter_hosts *hosts);

#endif
