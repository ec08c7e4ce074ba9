/* follow_apps.c - the records of instrumented programs as they run, for the agent. */
#include "logmgr/trace/app/app_reader.h"
#include "logmgr/trace/commands.h"
#include "logmgr/trace/control/follow.h"

#include <errno.h>

static void take_chunk(const char *chunk, int64_t ended, bool is_last, void *reducer)
{
    struct cms_error err;
    uint64_t count = 0;

    if (app_read(chunk, reducer, &count, &err) < 0)
        follow_print_loss(err.text);
    app_reducer_flush(reducer, ended, is_last);
}

static int follow_apps(const struct order *order, json_t **result, struct cms_error *err)
{
    struct order_place place = order_place(order, PLACE_APPS);
    struct app_reducer *reducer = app_reducer_create(follow_print, NULL);

    (void)result;
    if (!reducer)
        return cms_error_set(err, ENOMEM, "out of memory");
    int status = follow_session(&place, order->interval, take_chunk, reducer, err);
    app_reducer_destroy(reducer);
    return status;
}

int trace_command_follow_apps(int argc, char **argv)
{
    return order_serve(argc, argv, follow_apps);
}
