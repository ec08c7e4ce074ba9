#include "cli/stack/agent.h"

#include "cli/command.h"
#include "cli/stack/probe.h"
#include "cli/stack/process.h"
#include "common/clock.h"

#include <cms/cms.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

enum {
    REPORT_SECONDS = 30
};

/* clang-format off */
#define CONFIG_FORMAT \
    "# This machine's agent; see cms.conf(5). cms up starts it for as long as this file is here.\n" \
    "client = { managers = [ \"unix:" STACK_MANAGER_SOCKET "\" ]; };\n" \
    "agent = {\n" \
    "  listen = \"unix:" AGENT_SOCKET "\";\n" \
    "  dir = \"agent\";\n" \
    "  kmsg = %s\n" \
    "  monitors = { };\n" \
    "  actions = ( { name = \"uname\"; exec = [ \"/bin/uname\", \"-a\" ]; } );\n" \
    "};\n"
/* clang-format on */

#define NO_KMSG "false; # /dev/kmsg was not readable"

static bool can_read_kernel_log(void)
{
    int fd = open("/dev/kmsg", O_RDONLY | O_NONBLOCK | O_CLOEXEC);

    return fd >= 0 && close(fd) == 0;
}

int stack_agent_configure(struct cms_error *err)
{
    char text[sizeof(CONFIG_FORMAT) + sizeof(NO_KMSG)];

    if (stack_has(AGENT_CONFIG))
        return 0;
    snprintf(text, sizeof(text), CONFIG_FORMAT, can_read_kernel_log() ? "true;" : NO_KMSG);
    return stack_write(AGENT_CONFIG, span_of(text), 0644, err);
}

static bool has_state(struct cms *cms, const struct cms_query *node)
{
    struct cms_error err;
    struct cms_stream *stream = cms_nodes(cms, node, &err);
    int event = CMS_END;

    while (stream && (event = cms_stream_next(stream, -1, &err)) == CMS_WARNING)
        continue;
    bool is_known =
        event == CMS_ROW && !span_is(span_of(cms_row_text(cms_stream_row(stream), "state")), "unknown");
    cms_stream_close(stream);
    return is_known;
}

void stack_agent_await_node(const struct stack *stack)
{
    int64_t deadline = clock_steady() + REPORT_SECONDS * USEC_PER_SEC;
    json_t *status = probe_status(AGENT_SOCKET);
    const char *name = json_string_value(json_object_get(status, "node"));
    struct cms_error err;
    struct cms *cms = cms_open(stack->config, &err);
    struct cms_query *node = cms_query_create(&err);
    bool can_ask = name && cms && node && cms_query_add(node, "nodes", name, &err) == 0, is_known = false;

    while (can_ask && !(is_known = has_state(cms, node)) && clock_steady() < deadline)
        process_pause();
    if (!is_known)
        command_warn("the agent has not reported yet; %s/log/agent.log may say why", stack->dir);
    cms_query_destroy(node);
    cms_close(cms);
    json_decref(status);
}
