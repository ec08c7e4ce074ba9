#include "logmgr/trace/control/order.h"

#include "cli/command.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>

static const struct command_syntax syntax = {
    .help = "Usage: cms-trace apply|inspect|record|follow-apps|follow-kernel|end-kernel <ORDER\n"
            "Steer and read the node's LTTng sessions. cms-agent runs these; people use cms trace.\n\n"
            "Example:\n"
            "  cms trace status -w nid00017\n",
};

struct order_place order_place(const struct order *order, const char *role)
{
    struct order_place place;

    snprintf(place.session, sizeof(place.session), "cms-%s-%s", role, order->node);
    snprintf(place.folder, sizeof(place.folder), "%s/%s", order->folder, role);
    return place;
}

int order_serve(int argc, char **argv, order_function *run)
{
    struct order order = { 0 };
    struct cms_error err;
    json_error_t error;
    json_t *result = NULL;
    int status = EXIT_TROUBLE;

    command_next_option(argc, argv, &syntax);
    if (!(order.json = json_loadf(stdin, 0, &error)) ||
        json_unpack_ex(order.json, &error, 0, "{ss ss so sI sI sI sI sI}", "node", &order.node, "folder",
                       &order.folder, "events", &order.events, "at", &order.at, "interval", &order.interval,
                       "buffer_size", &order.buffer_size, "disk_size", &order.disk_size, "snapshot_size",
                       &order.snapshot_size) < 0)
        command_misuse("standard input is no order of cms-agent: %s", error.text);
    else if (mkdir(order.folder, S_IRWXU) < 0 && errno != EEXIST) /* a trace tells of all users */
        fprintf(stderr, "cannot make %s: %m\n", order.folder);
    else if (run(&order, &result, &err) < 0)
        fprintf(stderr, "%s\n", err.text);
    else if (!result || json_dumpf(result, stdout, JSON_COMPACT) == 0)
        status = EXIT_DONE;
    json_decref(result);
    json_decref(order.json);
    return status;
}
