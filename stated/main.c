/* main.c - cms-stated: a mirror's routes, on the common daemon skeleton. */
#include "server/daemon.h"
#include "stated/beats/beats.h"
#include "stated/follow/followers.h"
#include "stated/jobs/jobs.h"
#include "stated/mirror.h"
#include "stated/nodes/routes.h"
#include "stated/standby/routes.h"

static const struct http_route routes[] = {
    { "GET", "/v1/nodes", ROLE_READER, route_nodes },
    { "GET", "/v1/node/history", ROLE_READER, route_node_history },
    { "GET", "/v1/watch", ROLE_READER, route_watch },
    { "POST", "/v1/node/set", ROLE_OPERATOR, route_node_set },
    { "POST", "/v1/node/clear", ROLE_OPERATOR, route_node_clear },
    { "POST", "/v1/node/note", ROLE_OPERATOR, route_node_note },
    { "POST", "/v1/node/task", ROLE_OPERATOR, route_node_task },
    { "POST", "/v1/agents", ROLE_AGENT, route_agents },
    { "POST", "/v1/node/import", ROLE_ADMIN, route_node_import },
    { "GET", "/v1/jobs", ROLE_USER, route_jobs },
    { "GET", "/v1/reservations", ROLE_READER, route_reservations },
    { "GET", "/v1/sync", ROLE_WRITER, route_sync },
    { "POST", "/v1/trigger/lease", ROLE_ADMIN, route_trigger_lease },
    { "POST", "/v1/trigger/state", ROLE_ADMIN, route_trigger_state_save },
    { "GET", "/v1/trigger/state", ROLE_ADMIN, route_trigger_state_load },
};

static void offer_means(void *state, struct daemon_means *means)
{
    (void)state;
    means->tokens = &token_table;
}

static const struct daemon_type stated = {
    .name = "stated",
    .summary =
        "Keeps the state of a cluster's nodes, jobs and reservations, as one of several equal mirrors.",
    .routes = routes,
    .route_count = ARRAY_SIZE(routes),
    .max_body_mib = 128, /* "scontrol show node" of 100,000 nodes */
    .instance_option = "mirror",
    .instance_help = "      --mirror NAME    be this one of stated.mirrors (default: the only one,\n"
                     "                       else the one named like this host)\n",
    .take_arguments = mirror_settings_take_arguments,
    .settings_size = sizeof(struct mirror_settings),
    .read_settings = mirror_settings_read,
    .start = mirror_start,
    .offer_means = offer_means,
    .reload = mirror_reload,
    .add_status = mirror_add_status,
    .stop_intake = mirror_stop_intake,
    .unblock = mirror_unblock,
    .stop = mirror_stop,
};

int main(int argc, char **argv)
{
    return daemon_main(&stated, argc, argv);
}
