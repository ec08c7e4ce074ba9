/* order.h - what cms-agent asks of cms-trace: one JSON object on standard input. */
#ifndef TRACE_CONTROL_ORDER_H
#define TRACE_CONTROL_ORDER_H

#include "common/error.h"

#include <limits.h>

#include <jansson.h>

/* The texts and events lie in json. */
struct order {
    json_t *json;
    const char *node, *folder;
    json_t *events; /* an array of all the names that are to be on */
    json_int_t at;  /* when to start, or 0 */
    json_int_t interval, buffer_size, disk_size, snapshot_size;
};

/* One of a node's sessions, and its folder. */
struct order_place {
    char session[128], folder[PATH_MAX];
};

#define PLACE_RECORDER "snapshots"
#define PLACE_APPS "apps"
#define PLACE_KERNEL "kernel"

struct order_place order_place(const struct order *order, const char *role);

/* The body of a subcommand. A result that run sets is printed as JSON, and a failure as its bare cause. */
typedef int order_function(const struct order *order, json_t **result, struct cms_error *err);
int order_serve(int argc, char **argv, order_function *run);

#endif
