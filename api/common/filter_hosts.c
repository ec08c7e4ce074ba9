#include "common/filter_hosts.h"

#include "common/ascii.h"
#include "common/filter.h"
#include "common/host_name.h"

#include <errno.h>

/* Keys serve to skip blocks, which a longer list would never do. */
enum {
    MAX_LISTED_NODES = 1000
};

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

    if (!lower || (!hosts->nodes && !(hosts->nodes = nodeset_create())) ||
        (!hosts->names && !(hosts->names = nodeset_create()))) {
        free(lower);
        return cms_error_set(err, ENOMEM, "out of memory");
    }
    ascii_copy_lower(lower, span_of(lower));
    int status = hosts->inventory ? inventory_expand(hosts->inventory, lower, hosts->nodes, hosts->names, err)
                                  : nodeset_add(hosts->names, lower, err);
    free(lower);
    if (status == 0 && nodeset_count(hosts->names) > NODESET_MAX_NAMES)
        return cms_error_set(err, EINVAL, "the node sets have more than %d names in all", NODESET_MAX_NAMES);
    return status;
}

struct key_list {
    struct nodeset *keys;
    int status;
};

static void add_key(struct span spelling, void *context)
{
    struct key_list *list = context;

    if (nodeset_add_name(list->keys, host_short_name(spelling)) < 0)
        list->status = -1;
}

/* Returns how many nodes it marked. */
static size_t mark_wanted(struct filter_hosts *hosts)
{
    const struct nodeset *asked = hosts->nodes ? hosts->nodes : hosts->confined;
    size_t marked = 0;

    for (size_t i = 0; i < nodeset_count(asked); i++) {
        struct span name = nodeset_name(asked, i);
        int node = inventory_find(hosts->inventory, name);
        if (node >= 0 && (!hosts->confined || nodeset_contains(hosts->confined, name))) {
            hosts->is_wanted[node] = true;
            marked++;
        }
    }
    return marked;
}

static int list_keys(struct filter_hosts *hosts, size_t node_count)
{
    struct key_list list = { hosts->keys = nodeset_create(), 0 };

    if (!list.keys)
        return -1;
    for (size_t i = 0; i < nodeset_count(hosts->name_keys); i++)
        add_key(nodeset_name(hosts->name_keys, i), &list);
    for (size_t node = 0; node < node_count; node++)
        if (hosts->is_wanted[node])
            inventory_visit_spellings(hosts->inventory, node, add_key, &list);
    return list.status;
}

int filter_hosts_finish(struct filter_hosts *hosts)
{
    size_t node_count = hosts->inventory ? inventory_count(hosts->inventory) : 0;

    if (!hosts->names && !hosts->confined)
        return 0;
    struct key_list list = { hosts->name_keys = nodeset_create(), 0 };
    if (!list.keys || !(hosts->is_wanted = calloc(node_count + 1, sizeof(bool))))
        return -1;
    for (size_t i = 0; !hosts->confined && i < nodeset_count(hosts->names); i++)
        add_key(nodeset_name(hosts->names, i), &list);
    if (list.status < 0)
        return -1;
    return node_count && mark_wanted(hosts) > MAX_LISTED_NODES ? 0 : list_keys(hosts, node_count);
}

bool filter_hosts_match(const struct filter_hosts *hosts, struct span host)
{
    char lower[RECORD_NAME_MAX];

    if (!hosts->is_wanted)
        return true;
    int node = hosts->inventory ? inventory_find(hosts->inventory, host) : -1;
    if (node >= 0 || hosts->confined)
        return node >= 0 && hosts->is_wanted[node];
    struct span name = lower_name(host, lower), key = host_short_name(name);
    if (key.len == name.len)
        return nodeset_contains(hosts->name_keys, key);
    return nodeset_contains(hosts->names, key) || nodeset_contains(hosts->names, name);
}

void filter_hosts_release(struct filter_hosts *hosts)
{
    nodeset_destroy(hosts->names);
    nodeset_destroy(hosts->nodes);
    nodeset_destroy(hosts->confined);
    nodeset_destroy(hosts->name_keys);
    nodeset_destroy(hosts->keys);
    free(hosts->is_wanted);
    *hosts = (struct filter_hosts){ 0 };
}
