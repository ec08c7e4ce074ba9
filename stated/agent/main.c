/* main.c - cms-agent: the node's socket, on the common daemon skeleton. */
#include "server/daemon.h"
#include "stated/agent/agent.h"
#include "stated/agent/once.h"

#include <malloc.h>

static const struct http_route routes[] = {
    { "POST", "/v1/log", ROLE_USER, route_local_log },
};

/* The head takes its records only under the node's name. */
static void offer_means(void *state, struct daemon_means *means)
{
    means->host = ((const struct agent *)state)->settings->name;
}

static const struct daemon_type agent = {
    .name = "agent",
    .summary = "Reports a node's health and logs to the head, and runs the actions that it is set up for.",
    .more_usage = ONCE_USAGE,
    .routes = routes,
    .route_count = ARRAY_SIZE(routes),
    .max_body_mib = 2, /* libcms sends one at a time */
    .instance_option = "name",
    .instance_help = "      --name NODE      be this node (default: agent.name, else the short host name)\n",
    .take_arguments = agent_settings_take_arguments,
    .settings_size = sizeof(struct agent_settings),
    .read_settings = agent_settings_read,
    .start = agent_start,
    .offer_means = offer_means,
    .reload = agent_reload,
    .add_status = agent_add_status,
    .stop = agent_stop,
};

int main(int argc, char **argv)
{
    /* A node's memory is the jobs': one heap, and large buffers go back to the kernel when they are freed. */
    mallopt(M_ARENA_MAX, 1);
    mallopt(M_MMAP_THRESHOLD, 256 << 10);
    int status = once_main(argc, argv);

    return status >= 0 ? status : daemon_main(&agent, argc, argv);
}
