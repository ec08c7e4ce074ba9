#include "stated/agent/tracing/child.h"

#include "common/find_program.h"
#include "common/take.h"
#include "common/text.h"
#include "server/memory.h"

#include <errno.h>

enum {
    OUTPUT_MAX = 512 << 10,
    EXIT_WITH_CAUSE = 2
};

static char *write_order(const struct child_order *order)
{
    const struct tracing_settings *settings = order->settings;
    json_t *json = json_pack("{ss ss so sI sI sI sI sI}", "node", order->node, "folder", order->folder,
                             "events", order->events ? json_incref(order->events) : json_array(), "at",
                             (json_int_t)order->at, "interval", (json_int_t)settings->interval, "buffer_size",
                             (json_int_t)settings->buffer_size, "disk_size", (json_int_t)settings->disk_size,
                             "snapshot_size", (json_int_t)settings->snapshot_size);
    char *text = json_dumps(json, JSON_COMPACT);

    json_decref(json);
    return text;
}

/* Its last line, since its libraries may have printed before it. */
static void take_cause(struct span errors, struct cms_error *err)
{
    struct buffer cause = { 0 };

    for (struct span line; take_line(&errors, &line);) {
        buffer_clear(&cause);
        text_add_printable(&cause, line);
    }
    if (buffer_len(&cause))
        cms_error_set(err, ECHILD, "%s", buffer_text(&cause));
    buffer_release(&cause);
}

int child_run(const struct child_order *order, struct subprocess how, json_t **result, struct cms_error *err)
{
    struct subprocess_result ended = { 0 };
    char program[PATH_MAX];

    if (process_find_program("cms-trace", program, err) < 0)
        return -1;
    char *input = write_order(order);
    if (!input)
        return cms_error_set(err, EINVAL, "tracing needs an agent.dir whose name is UTF-8");
    how.argv = (const char *[]){ program, order->command, NULL };
    how.input = span_of(input);
    how.max_output = OUTPUT_MAX;
    int status = subprocess_run(&how, &ended, err);
    if (ended.exit_code == EXIT_WITH_CAUSE)
        take_cause(buffer_span(&ended.errors), err);
    if (status == 0 && result && !(*result = json_loads(buffer_text(&ended.output), 0, NULL)))
        status = cms_error_set(err, EPROTO, "%s gave no result", program);
    subprocess_result_release(&ended);
    free(input);
    return status;
}
