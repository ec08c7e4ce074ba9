#include "cli/stack/ports.h"

#include "cli/stack/daemons.h"
#include "cli/stack/process.h"
#include "common/config_text.h"
#include "common/endpoint.h"

#include <errno.h>
#include <netinet/in.h>
#include <stdio.h>
#include <sys/random.h>
#include <unistd.h>

enum {
    /* Below the range of outgoing connections, so that a port is still free after a restart. */
    RANDOM_FIRST = 20000,
    RANDOM_COUNT = 12000,
    RANDOM_TRIES = 1000,
    USES_MAX = 64,
};

static const struct {
    const char *name;
    int usual;
    const char *input_types[2];
} kinds[PORT_KINDS] = {
    [PORT_SYSLOG] = { "syslog", 5514, { "udp", "tcp" } },
    [PORT_RELP] = { "RELP", 5515, { "relp", "relp" } },
    [PORT_HTTP] = { "HTTP", 8514, { NULL, NULL } },
};

/* The places where the configuration names a port of one kind. */
struct uses {
    struct {
        int port;
        unsigned line;
    } items[USES_MAX];
    size_t count;
};

static bool can_bind(int type, int port)
{
    struct sockaddr_in address = { .sin_family = AF_INET,
                                   .sin_port = htons(port),
                                   .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
    int fd = socket(AF_INET, type | SOCK_CLOEXEC, 0), reuse = type == SOCK_STREAM;

    if (fd < 0)
        return false;
    setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &reuse, sizeof(reuse));
    bool bound = bind(fd, (struct sockaddr *)&address, sizeof(address)) == 0;
    close(fd);
    return bound;
}

static bool is_free(const struct ports *ports, int port)
{
    for (int kind = 0; kind < PORT_KINDS; kind++)
        if (ports->number[kind] == port)
            return false;
    return can_bind(SOCK_STREAM, port) && can_bind(SOCK_DGRAM, port);
}

static int random_free_port(const struct ports *ports, struct cms_error *err)
{
    uint32_t random;

    for (int tries = 0; tries < RANDOM_TRIES && getentropy(&random, sizeof(random)) == 0; tries++)
        if (is_free(ports, RANDOM_FIRST + random % RANDOM_COUNT))
            return RANDOM_FIRST + random % RANDOM_COUNT;
    return cms_error_set(err, errno, "cannot find a free port on 127.0.0.1: %m");
}

int ports_pick(struct ports *ports, bool prefer_usual, struct cms_error *err)
{
    for (int kind = 0; kind < PORT_KINDS; kind++) {
        if (ports->number[kind])
            continue;
        int usual = kinds[kind].usual;
        int port = prefer_usual && is_free(ports, usual) ? usual : random_free_port(ports, err);
        if (port < 0)
            return -1;
        ports->number[kind] = port;
    }
    return 0;
}

static void add_use(struct uses *uses, int port, const config_setting_t *setting)
{
    if (port > 0 && uses->count < USES_MAX) {
        uses->items[uses->count].port = port;
        uses->items[uses->count++].line = config_setting_source_line(setting);
    }
}

static void add_input(struct uses *uses, enum port_kind kind, const config_setting_t *input)
{
    const config_setting_t *port = config_setting_get_member(input, "port");
    const char *type;

    if (port && config_setting_lookup_string(input, "type", &type) &&
        (strcmp(type, kinds[kind].input_types[0]) == 0 || strcmp(type, kinds[kind].input_types[1]) == 0))
        add_use(uses, config_setting_get_int(port), port);
}

static void add_listener(struct uses *uses, const config_setting_t *listener)
{
    const char *text = config_setting_get_string(listener);
    struct endpoint endpoint;

    if (text && endpoint_parse(text, NULL, &endpoint, NULL) == 0 && !endpoint.is_unix && !endpoint.is_tls)
        add_use(uses, (int)strtol(endpoint.port, NULL, 10), listener);
}

/* Settings of the wrong shape are passed over: the manager names the mistake when it starts. */
static void find_uses(const struct config_file *file, enum port_kind kind, struct uses *uses)
{
    const config_setting_t *manager = config_setting_get_member(config_file_root(file), "logmgr");
    const config_setting_t *list =
        manager ? config_setting_get_member(manager, kind == PORT_HTTP ? "listen" : "inputs") : NULL;

    for (int i = 0; list && i < config_setting_length(list); i++) {
        if (kind == PORT_HTTP)
            add_listener(uses, config_setting_get_elem(list, i));
        else
            add_input(uses, kind, config_setting_get_elem(list, i));
    }
}

static bool is_used(const struct uses *uses, int port)
{
    for (size_t i = 0; i < uses->count; i++)
        if (uses->items[i].port == port)
            return true;
    return false;
}

/* Replaces the first such number on a line of the text. Returns false if the line has none. */
static bool replace_number(struct buffer *text, unsigned line, int old, int new)
{
    const char *start = buffer_text(text), *at = start;
    struct buffer edited = { 0 };

    for (; line > 1 && *at; at++)
        line -= *at == '\n';
    for (char *end; *(at += strcspn(at, "0123456789\n")) >= '0'; at = end) {
        if (strtol(at, &end, 10) == old) {
            buffer_printf(&edited, "%.*s%d%s", (int)(at - start), start, new, end);
            buffer_release(text);
            *text = edited;
            return !edited.failed;
        }
    }
    return false;
}

static int change_port(const struct uses *uses, enum port_kind kind, int port, struct buffer *text,
                       struct cms_error *err)
{
    int saved = uses->count ? uses->items[0].port : 0;
    bool changed = saved > 0;

    if (saved && process_find(DAEMON_MANAGER, NULL) != 0)
        return cms_error_set(err, EBUSY,
                             "the stack is running with %s port %d; to use %d, run cms down first",
                             kinds[kind].name, saved, port);
    for (size_t i = 0; i < uses->count && changed; i++)
        if (uses->items[i].port == saved)
            changed = replace_number(text, uses->items[i].line, saved, port);
    if (!changed)
        return cms_error_set(err, EINVAL, "cannot find the %s port in the stack's %s; set it to %d there",
                             kinds[kind].name, STACK_CONFIG, port);
    return 0;
}

/* Returns how many ports it changed in the text. */
static int reconcile(const struct config_file *file, struct buffer *text, struct ports *ports,
                     struct cms_error *err)
{
    int changes = 0;

    for (int kind = 0; kind < PORT_KINDS; kind++) {
        struct uses uses = { 0 };
        find_uses(file, kind, &uses);
        if (!ports->number[kind]) {
            ports->number[kind] = uses.items[0].port;
        } else if (!is_used(&uses, ports->number[kind])) {
            if (change_port(&uses, kind, ports->number[kind], text, err) < 0)
                return -1;
            changes++;
        }
    }
    return changes;
}

int ports_reconcile(const struct stack *stack, struct ports *ports, struct cms_error *err)
{
    struct config_file *file = config_file_load(stack->config, err);
    struct buffer text = { 0 };
    int result = -1;

    if (file && config_text_read(stack->config, &text, err) == 0)
        result = reconcile(file, &text, ports, err);
    if (result > 0)
        result = stack_rewrite_config(buffer_span(&text), err);
    buffer_release(&text);
    config_file_destroy(file);
    return result;
}
