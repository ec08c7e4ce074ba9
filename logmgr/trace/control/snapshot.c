/* snapshot.c - writing out the flight recorder within a disk budget, and saying what it holds. */
#include "common/clock.h"
#include "common/timestamp.h"
#include "logmgr/trace/commands.h"
#include "logmgr/trace/control/digest.h"
#include "logmgr/trace/control/order.h"
#include "logmgr/trace/control/tracer.h"
#include "logmgr/trace/control/tree.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>

static int is_snapshot(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

/* Their names sort by time. The new one stays even if the clock has gone back. */
static int remove_oldest(const char *folder, const char *newest, uint64_t budget, struct cms_error *err)
{
    struct dirent **entries = NULL;
    char path[PATH_MAX + NAME_MAX + 1];
    uint64_t total = tree_size(folder);
    int count = scandir(folder, &entries, is_snapshot, alphasort), result = 0;

    for (int i = 0; i < count; i++) {
        snprintf(path, sizeof(path), "%s/%s", folder, entries[i]->d_name);
        if (result == 0 && total > budget && strcmp(path, newest) != 0) {
            total -= tree_size(path);
            result = tree_remove(path, err);
        }
        free(entries[i]);
    }
    free(entries);
    return result;
}

/* A snapshot that cannot be read is still worth its path; one without events is not. */
static json_t *describe(const char *path)
{
    struct digest digest = { 0 };
    json_t *result = NULL;

    if (tree_size(path))
        digest_read(&digest, path);
    if (digest.events || digest.is_damaged)
        result = json_pack("{ss sI sI ss}", "path", path, "bytes", (json_int_t)tree_size(path), "event_count",
                           (json_int_t)digest.events, "summary", buffer_text(&digest.text));
    buffer_release(&digest.text);
    return result;
}

/* One snapshot may take half of the budget, so that the one before it survives. */
static int record_snapshot(const struct order *order, json_t **result, struct cms_error *err)
{
    struct order_place recorder = order_place(order, PLACE_RECORDER);
    uint64_t budget = (uint64_t)order->snapshot_size;
    struct buffer name = { 0 };
    int state = tracer_state(recorder.session, err);

    if (state != TRACER_RUNNING)
        return state < 0 ? -1
                         : cms_error_set(err, ESRCH, "the node is not being traced; see cms trace start");
    buffer_printf(&name, "%s/", recorder.folder);
    timestamp_add(&name, clock_now());
    const char *path = buffer_text(&name);
    int status = tracer_snapshot(recorder.session, path, budget / 2, err);
    if (status == 0 && (*result = describe(path))) {
        status = remove_oldest(recorder.folder, path, budget, err);
    } else {
        tree_remove(path, NULL);
        *result = json_pack("{si}", "event_count", 0);
    }
    buffer_release(&name);
    return status;
}

int trace_command_record(int argc, char **argv)
{
    return order_serve(argc, argv, record_snapshot);
}
