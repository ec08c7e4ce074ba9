#include "common/filter_hosts.h"

#include "common/ascii.h"
#include "common/filter.h"
#include "common/host_name.h"

#include <errno.h>

static struct span lower_name(struct span host, char name[RECORD_NAME_MAX])
{
    return ascii_copy_lower(name,
                            span_make(host.data, host.len < RECORD_NAME_MAX ? host.len : RECORD_NAME_MAX));
}

struct span filter_host_key(struct span host, char key[RECORD_NAME_MAX])
{
    return host_short_name(lower_name(host, key));
}

int filter_hosts_add(struct filter_hosts *hosts, const char *expression, struct cms_error *err)
{
    /* Before the operators run, so that N[1-3]!n2 leaves out N2. */
    char *lower = strdup(expression);

    if (!lower || (!hosts->names && !(hosts->names = nodeset_create()))) {
        free(lower);
        return cms_error_set(err, ENOMEM, "out of memory");
    }
    ascii_copy_lower(lower, span_of(lower));
    int status = nodeset_add(hosts->names, lower, err);
    free(lower);
    if (status == 0 && nodeset_count(hosts->names) > NODESET_MAX_NAMES)
        return cms_error_set(err, EINVAL, "the node sets have more than %d names in all", NODESET_MAX_NAMES);
    return status;
}

int filter_hosts_finish(struct filter_hosts *hosts)
{
    if (!hosts->names)
        return 0;
    if (!(hosts->keys = nodeset_create()))
        return -1;
    for (size_t i = 0; i < nodeset_count(hosts->names); i++)
        if (nodeset_add_name(hosts->keys, host_short_name(nodeset_name(hosts->names, i))) < 0)
            return -1;
    return 0;
}

bool filter_hosts_match(const struct filter_hosts *hosts, struct span host)
{
    char lower[RECORD_NAME_MAX];

    if (!hosts->names)
        return true;
    struct span name = lower_name(host, lower), key = host_short_name(name);
    if (key.len == name.len)
        return nodeset_contains(hosts->keys, key);
    return nodeset_contains(hosts->names, key) || nodeset_contains(hosts->names, name);
}

void filter_hosts_release(struct filter_hosts *hosts)
{
    nodeset_destroy(hosts->names);
    nodeset_destroy(hosts->keys);
    *hosts = (struct filter_hosts){ 0 };
}
