#include "server/daemon.h"

#include "common/clock.h"
#include "common/text.h"
#include "common/timestamp.h"
#include "server/daemon_config.h"
#include "server/daemon_guard.h"
#include "server/daemon_options.h"
#include "server/daemon_process.h"
#include "server/http_server.h"
#include "server/memory.h"
#include "server/metrics.h"
#include "server/report.h"
#include "server/resources.h"

#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#define HANDLER_PATIENCE (2 * USEC_PER_SEC)
enum {
    EXIT_TROUBLE = 2,
    MAX_RUNNING_PER_ROUTE = 1000
};

struct daemon {
    const struct daemon_type *type;
    char *config_path;
    const char *instance;
    struct daemon_config *first_config, *reloaded_config;
    struct http_router *router;
    struct http_server *server;
    struct daemon_guard *guard;
    void *state;
    int64_t started;

    pthread_mutex_t lock;         /* for the next */
    struct buffer reload_problem; /* clean text; empty while the file is in force */
};

static struct daemon *running;

static json_t *process_status(const struct daemon *daemon)
{
    return json_pack("{sI sI si}", "start_time_seconds", (json_int_t)(daemon->started / USEC_PER_SEC),
                     "resident_bytes", (json_int_t)resources_resident_bytes(), "max_descriptors",
                     resources_descriptor_limit());
}

static json_t *make_status(struct daemon *daemon)
{
    struct buffer started = { 0 };
    json_t *problems = memory_require(json_array());

    timestamp_add(&started, daemon->started);
    json_t *status = memory_require(json_pack("{ss ss si ss sb so}", "daemon", daemon->type->name, "version",
                                              CMS_VERSION, "pid", (int)getpid(), "started",
                                              buffer_text(&started), "ok", true, "problems", problems));
    buffer_release(&started);
    pthread_mutex_lock(&daemon->lock);
    if (buffer_len(&daemon->reload_problem))
        json_array_append_new(problems, json_string(buffer_text(&daemon->reload_problem)));
    pthread_mutex_unlock(&daemon->lock);
    daemon->type->add_status(daemon->state, status, problems);
    daemon_guard_add_status(daemon->guard, status, problems);
    json_object_set_new(status, "http", http_server_status(daemon->server, problems));
    json_object_set_new(status, "process", process_status(daemon));
    json_object_set_new(status, "ok", json_boolean(json_array_size(problems) == 0));
    return status;
}

static void handle_status(struct http_request *request, void *daemon)
{
    if (!http_refuse_params(request))
        http_reply(request, HTTP_STATUS_OK, make_status(daemon));
}

static void handle_metrics(struct http_request *request, void *daemon)
{
    struct buffer text = { 0 };

    if (http_refuse_params(request))
        return;
    json_t *status = make_status(daemon);
    metrics_add(&text, status);
    memory_require_buffer(&text);
    http_set_header(request, "Content-Type", METRICS_CONTENT_TYPE);
    http_reply_lines(request, span_make(buffer_text(&text), buffer_len(&text) - 1));
    buffer_release(&text);
    json_decref(status);
}

static const struct http_route status_routes[] = {
    { "GET", "/v1/status", ROLE_READER, handle_status },
    { "GET", "/metrics", ROLE_READER, handle_metrics },
};
static const struct http_route routes_route = { "GET", "/v1/routes", ROLE_READER, route_routes };

static void apply_access(struct daemon *daemon, struct daemon_config *config)
{
    http_router_set_access(daemon->router, config->access);
    if (config->tls)
        http_server_set_tls(daemon->server, config->tls);
    config->access = NULL;
    config->tls = NULL;
}

static int apply_new_config(struct daemon *daemon, json_t *fixed, struct cms_error *err)
{
    struct daemon_config *config =
        daemon_config_load(daemon->type, daemon->config_path, daemon->instance, err);

    if (!config || daemon->type->reload(daemon->state, config->settings, fixed, err) < 0) {
        daemon_config_destroy(config);
        return -1;
    }
    apply_access(daemon, config);
    if (!daemon_config_listens_alike(config, daemon->first_config))
        json_array_append_new(fixed, json_string("listen"));
    daemon_config_destroy(daemon->reloaded_config);
    daemon->reloaded_config = config;
    return 0;
}

int64_t daemon_started(void)
{
    return running->started;
}

int daemon_reload(struct cms_error *err)
{
    static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
    struct daemon *daemon = running;
    json_t *fixed = memory_require(json_array());
    struct buffer problem = { 0 };

    pthread_mutex_lock(&turn);
    int result = apply_new_config(daemon, fixed, err);
    if (result < 0) {
        buffer_add_text(&problem, "the reload failed, so the old settings stay: ");
        text_add_clean(&problem, span_of(err->text));
    } else {
        for (size_t i = 0; i < json_array_size(fixed); i++)
            buffer_printf(&problem, "%s%s", i ? ", " : "reloaded, but a restart is needed to change: ",
                          json_string_value(json_array_get(fixed, i)));
    }
    pthread_mutex_lock(&daemon->lock);
    buffer_clear(&daemon->reload_problem);
    buffer_add_span(&daemon->reload_problem, buffer_span(&problem));
    pthread_mutex_unlock(&daemon->lock);
    report("%s", buffer_len(&problem) ? buffer_text(&problem) : "reloaded the configuration");
    pthread_mutex_unlock(&turn);
    buffer_release(&problem);
    json_decref(fixed);
    return result;
}

/* The sockets come first: a second copy of a running daemon fails before it has touched anything. */
static int start(struct daemon *daemon, const char *pid_file, struct cms_error *err)
{
    const struct daemon_type *type = daemon->type;
    const struct http_limits limits = { .max_threads = 4000,
                                        .idle_timeout = 120 * USEC_PER_SEC,
                                        .max_body_mib = type->max_body_mib };

    daemon->started = clock_now();
    daemon->router = http_router_create(MAX_RUNNING_PER_ROUTE);
    if (!(daemon->server = http_server_create(daemon->first_config->listen, limits, err)) ||
        !(daemon->state = type->start(daemon->first_config->settings, err)) ||
        (pid_file && process_write_pid_file(pid_file, err) < 0))
        return -1;
    apply_access(daemon, daemon->first_config);
    http_router_add(daemon->router, status_routes, ARRAY_SIZE(status_routes), daemon);
    http_router_add(daemon->router, &routes_route, 1, daemon->router);
    http_router_add(daemon->router, type->routes, type->route_count, daemon->state);
    http_router_set_files(daemon->router, type->serve_file);
    daemon->guard = daemon_guard_start(type, daemon->state, daemon->config_path, daemon->first_config,
                                       daemon->router, err);
    return daemon->guard ? http_server_start(daemon->server, daemon->router, err) : -1;
}

static void serve(struct daemon *daemon)
{
    struct cms_error err;
    int number;

    report("version " CMS_VERSION " is ready on %s", daemon->first_config->listen.items[0].text);
    process_notify("READY=1");
    while ((number = process_await_signal()) == SIGHUP)
        daemon_reload(&err);
    process_notify("STOPPING=1");
    report("stopping on %s", number == SIGINT ? "SIGINT" : "SIGTERM");
}

/* Copes with a start that failed at any step. */
static void stop(struct daemon *daemon)
{
    const struct daemon_type *type = daemon->type;

    if (daemon->state && type->stop_intake)
        type->stop_intake(daemon->state);
    if (daemon->state && !http_server_halt(daemon->server, HANDLER_PATIENCE) && type->unblock)
        type->unblock(daemon->state);
    http_server_destroy(daemon->server);
    daemon_guard_stop(daemon->guard);
    if (daemon->state)
        type->stop(daemon->state);
    http_router_destroy(daemon->router);
}

static int run(struct daemon *daemon, const char *pid_file, struct cms_error *err)
{
    running = daemon;
    int result = start(daemon, pid_file, err);
    if (result == 0)
        serve(daemon);
    stop(daemon);
    running = NULL;
    if (pid_file)
        process_remove_pid_file(pid_file);
    if (result == 0)
        report("stopped");
    return result;
}

static int check(const struct daemon *daemon, struct cms_error *err)
{
    if (daemon_config_check_client(daemon->first_config, err) < 0 ||
        (daemon->type->check && daemon->type->check(daemon->first_config->settings, err) < 0))
        return -1;
    printf("%s: ok\n", daemon->config_path);
    return 0;
}

int daemon_main(const struct daemon_type *type, int argc, char **argv)
{
    struct daemon_options options = daemon_options_parse(type, argc, argv);
    struct daemon daemon = { .type = type, .instance = options.instance, .lock = PTHREAD_MUTEX_INITIALIZER };
    struct cms_error err = { "" };
    int result = -1;

    if (options.action == DAEMON_DONE || options.action == DAEMON_MISUSED)
        return options.action == DAEMON_DONE ? EXIT_SUCCESS : EXIT_TROUBLE;
    if (options.action == DAEMON_RUN)
        process_prepare();
    if ((daemon.config_path = config_find(options.config, &err)) &&
        (daemon.first_config = daemon_config_load(type, daemon.config_path, daemon.instance, &err)))
        result = options.action == DAEMON_CHECK ? check(&daemon, &err) : run(&daemon, options.pid_file, &err);
    if (result < 0)
        report("%s", err.text);
    daemon_config_destroy(daemon.first_config);
    daemon_config_destroy(daemon.reloaded_config);
    buffer_release(&daemon.reload_problem);
    free(daemon.config_path);
    return result < 0 ? EXIT_TROUBLE : EXIT_SUCCESS;
}
