/* main.c - cms-triggerd: its routes on the common daemon skeleton, and the modes that only try rules. */
#include "server/daemon.h"
#include "triggers/daemon/routes.h"
#include "triggers/daemon/triggerd.h"
#include "triggers/replay/replay.h"

static const struct http_route routes[] = {
    { "GET", "/v1/triggers", ROLE_READER, route_triggers },
    { "POST", "/v1/trigger/reload", ROLE_OPERATOR, route_trigger_reload },
    { "POST", "/v1/trigger/mute", ROLE_OPERATOR, route_trigger_mute },
};

static void offer_means(void *state, struct daemon_means *means)
{
    means->dir = ((const struct triggerd *)state)->first_settings->state_dir;
}

static const struct daemon_type triggerd = {
    .name = "triggerd",
    .summary = "Follows the log and runs the actions of the rules that fire.",
    .more_usage = REPLAY_USAGE,
    .routes = routes,
    .route_count = ARRAY_SIZE(routes),
    .take_arguments = triggerd_settings_take_arguments,
    .settings_size = sizeof(struct triggerd_settings),
    .read_settings = triggerd_settings_read,
    .check = triggerd_settings_check,
    .start = triggerd_start,
    .offer_means = offer_means,
    .reload = triggerd_reload,
    .add_status = routes_add_status,
    .stop = triggerd_stop,
};

int main(int argc, char **argv)
{
    int status = replay_main(argc, argv);

    return status >= 0 ? status : daemon_main(&triggerd, argc, argv);
}
