/* main.c - cms-triggerd: its routes on the common daemon skeleton, and the modes that only try rules. */
#include "server/daemon.h"
#include "triggers/daemon/duty.h"
#include "triggers/daemon/routes.h"
#include "triggers/daemon/settings.h"
#include "triggers/replay/replay.h"

static void handle_triggers(struct http_request *request, void *duty)
{
    duty_serve(request, duty, route_triggers);
}

/* Not inside duty_serve(): a reload takes the duty's lock after its own. */
static void handle_trigger_reload(struct http_request *request, void *duty)
{
    struct cms_error err;

    if (!duty_serve(request, duty, NULL) || http_refuse_params(request))
        return;
    if (daemon_reload(&err) < 0)
        http_fail(request, HTTP_STATUS_BAD_REQUEST, "%s", err.text);
    else
        duty_serve(request, duty, route_trigger_reloaded);
}

static void handle_trigger_mute(struct http_request *request, void *duty)
{
    duty_serve(request, duty, route_trigger_mute);
}

static const struct http_route routes[] = {
    { "GET", "/v1/triggers", ROLE_READER, handle_triggers },
    { "POST", "/v1/trigger/reload", ROLE_OPERATOR, handle_trigger_reload },
    { "POST", "/v1/trigger/mute", ROLE_OPERATOR, handle_trigger_mute },
};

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
    .start = duty_start,
    .offer_means = duty_offer_means,
    .reload = duty_reload,
    .add_status = duty_add_status,
    .stop = duty_stop,
};

int main(int argc, char **argv)
{
    int status = replay_main(argc, argv);

    return status >= 0 ? status : daemon_main(&triggerd, argc, argv);
}
