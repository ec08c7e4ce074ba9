#include "lib/handle.h"

#include "common/client_settings.h"
#include "common/clock.h"
#include "lib/agent_socket.h"
#include "lib/sender.h"

#include <errno.h>
#include <unistd.h>

/* A forked child inherits a sender without its thread, perhaps locked and half changed, and holding records
 * and batch numbers that are the parent's to use. It never touches that one, and makes its own. */
struct process_sender {
    struct sender *sender;
    unsigned generation;
};

static unsigned generation; /* how many forks lie between the first process and this one */

static void count_fork(void)
{
    generation++;
}

static void watch_forks(void)
{
    pthread_atfork(NULL, NULL, count_fork);
}

struct sender *handle_sender(struct cms *cms, struct cms_error *err)
{
    struct process_sender *current = cms->sender;

    if (current && current->generation == generation)
        return current->sender;
    struct process_sender *made = malloc(sizeof(*made));
    if (!made) {
        cms_error_set(err, ENOMEM, "out of memory");
        return NULL;
    }
    *made = (struct process_sender){ sender_create(cms->agent.count ? &cms->agent : &cms->managers, err),
                                     generation };
    if (made->sender && atomic_compare_exchange_strong(&cms->sender, &current, made))
        return made->sender;

    struct sender *winner = made->sender ? current->sender : NULL; /* another thread was faster */
    sender_destroy(made->sender);
    free(made);
    return winner;
}

static void configure_mirrors(struct cms *cms, const struct client_settings *settings)
{
    cms->mirrors = cms->managers;
    cms->mirrors.mirrored = true;
    if (settings->names_mirrors) {
        cms->mirrors.title = "the state mirror";
        cms->mirrors.daemon = "stated";
        cms->mirrors.endpoints = settings->mirrors.items;
        cms->mirrors.count = settings->mirrors.count;
    }
}

static void configure_triggers(struct cms *cms, const struct client_settings *settings)
{
    cms->triggers = cms->managers;
    cms->triggers.title = "the trigger daemon";
    cms->triggers.daemon = "triggerd";
    cms->triggers.endpoints = settings->triggers.items;
    cms->triggers.count = settings->triggers.count;
    cms->names_triggers = settings->names_triggers;
}

static void configure_agent(struct cms *cms, struct endpoints socket)
{
    cms->agent = cms->managers;
    cms->agent.title = "the node's agent";
    cms->agent.daemon = "agent";
    cms->agent.endpoints = socket.items;
    cms->agent.count = socket.count;
}

static int configure(struct cms *cms, const char *config_path, struct cms_error *err)
{
    struct client_settings settings;
    char *path = config_find(config_path, err);
    bool is_systems = !path || strcmp(path, CONFIG_SYSTEM_PATH) == 0;
    struct endpoints socket;

    if (path)
        cms->config = config_file_load(path, err);
    else if (errno == ENOENT && agent_socket_is_there())
        cms->config = config_file_parse("the defaults", "\n", err);
    free(path);
    if (!cms->config || client_settings_read(cms->config, &settings, err) < 0 ||
        agent_socket_find(cms->config, is_systems, &socket, err) < 0)
        return -1;
    cms->managers.title = "the log manager";
    cms->managers.daemon = "logmgrd";
    cms->managers.endpoints = settings.managers.items;
    cms->managers.count = settings.managers.count;
    cms->managers.timeout = settings.timeout;
    if (!(cms->managers.credentials = cms->credentials = credentials_create(&settings.proofs)))
        return cms_error_set(err, ENOMEM, "out of memory");
    configure_mirrors(cms, &settings);
    configure_triggers(cms, &settings);
    configure_agent(cms, socket);
    return 0;
}

struct cms *cms_open(const char *config_path, struct cms_error *err)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    struct cms *cms = calloc(1, sizeof(*cms));

    if (!cms) {
        cms_error_set(err, ENOMEM, "out of memory");
        return NULL;
    }
    pthread_once(&once, watch_forks);
    gethostname(cms->host, sizeof(cms->host) - 1);
    if (configure(cms, config_path, err) < 0) {
        cms_close(cms);
        return NULL;
    }
    return cms;
}

void cms_close(struct cms *cms)
{
    int saved_errno = errno;

    if (cms) {
        struct process_sender *current = cms->sender;
        if (current && current->generation == generation)
            sender_destroy(current->sender);
        free(current);
        credentials_destroy(cms->credentials);
        config_file_destroy(cms->config);
    }
    free(cms);
    errno = saved_errno;
}

void cms_set_timeout(struct cms *cms, int timeout_ms)
{
    cms->managers.timeout = (timeout_ms < 0 ? INT_MAX : timeout_ms ? timeout_ms : 1) * USEC_PER_MSEC;
    cms->mirrors.timeout = cms->managers.timeout;
    cms->triggers.timeout = cms->managers.timeout;
    cms->agent.timeout = cms->managers.timeout;
}

const char *cms_version(void)
{
    return CMS_VERSION;
}
