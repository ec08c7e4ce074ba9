/* relp.c - RELP through librelp, an engine for each input. librelp acknowledges a message as soon as our
 * callback returns, whatever it returns. So the callback returns only once the journal has the message, or
 * the connection is cut. */
#include "common/clock.h"
#include "logmgr/input/relp_repairs.h"
#include "logmgr/input/relp_warden.h"
#include "server/memory.h"
#include "server/resources.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include <librelp.h>

enum {
    WAKE_SIGNAL = SIGURG,
};

struct relp {
    relpEngine_t *engine;
    struct relp_warden *warden;
    struct relp_repairs *repairs; /* only with TLS */
    int shutdown;                 /* the engine reads it; only its own thread sets it */
    bool uses_openssl;
    bool running;
    struct cms_error listen_error;
    char origin[sizeof("relp:") + INET6_ADDRSTRLEN];
    struct sender sender;
};

static _Thread_local struct input *this_threads_input;
static atomic_int openssl_engines;

static relpRetVal on_message(void *context, unsigned char *host, unsigned char *ip, unsigned char *text,
                             size_t len)
{
    struct input *input = context;
    struct relp *relp = input->state;
    struct frame frame = { frame_trim(span_make(text, len > FRAME_MAX ? FRAME_MAX : len)), len > FRAME_MAX };
    const char *address = (const char *)ip;

    (void)host;
    if (!frame.text.len)
        return RELP_RET_OK;
    if (!span_is(relp->sender.host, address))
        relp->sender = input_name_sender(input, address, relp->origin, sizeof(relp->origin));
    input_add_syslog(input, &relp->sender, frame, clock_now());
    if (!input_commit_patiently(input)) {
        relp_warden_hang_up(relp->warden);
        relp->shutdown = 1;
    }
    return RELP_RET_OK;
}

static void on_error(void *context, char *object, char *text, relpRetVal code)
{
    struct input *input = context;
    struct relp *relp = input ? input->state : NULL;
    bool sender_left =
        code == RELP_RET_SESSION_BROKEN || (code == RELP_RET_IO_ERR && strstr(text, "Broken pipe"));

    (void)object;
    if (relp && !relp->running) {
        cms_error_set(&relp->listen_error, EINVAL, "%s", text);
    } else if (relp && !sender_left) {
        report_limited("%s: %s", input->name, text);
    }
}

static void on_refusal(void *context, char *names, char *text, relpRetVal code)
{
    struct input *input = context;

    (void)code;
    input->refused++;
    report_limited("%s: refused a sender: %s %s", input->name, text, names);
}

/* With GnuTLS, librelp checks a client's chain only in the mode "name". */
static relpRetVal permit_peers(relpSrv_t *listener, struct config_texts peers)
{
    relpRetVal result = relpSrvSetAuthMode(listener, "name");

    for (size_t i = 0; i < peers.count && !result; i++)
        result = relpSrvAddPermittedPeer(listener, (char *)peers.items[i]);
    return result || peers.count ? result : relpSrvAddPermittedPeer(listener, RELP_ANY_NAME);
}

static bool set_up_tls(relpSrv_t *listener, const struct tls_settings *tls)
{
    if (relpSrvEnableTLS2(listener) || relpSrvSetOwnCert(listener, (char *)tls->cert_file) ||
        relpSrvSetPrivKey(listener, (char *)tls->key_file))
        return false;
    if (!tls->ca_file)
        return true;
    return !relpSrvSetCACert(listener, (char *)tls->ca_file) && !permit_peers(listener, tls->peers);
}

static int add_listener(struct input *input, const union ip_endpoint *endpoint, struct cms_error *err)
{
    const struct input_settings *settings = input->settings;
    struct relp *relp = input->state;
    char address[INET6_ADDRSTRLEN], port[16];
    relpSrv_t *listener;

    ip_endpoint_format(endpoint, address);
    snprintf(port, sizeof(port), "%d", settings->endpoints.port);
    /* librelp cannot free a listener that failed, so find the usual causes before making one. */
    int probe = ip_endpoint_listen(endpoint, SOCK_STREAM, err);
    if (probe < 0)
        return -1;
    close(probe);
    if (relpEngineListnerConstruct(relp->engine, &listener))
        return ip_endpoint_fail(endpoint, ENOMEM, err);
    relpSrvSetKeepAlive(listener, 1, 0, 0, 0);
    /* By default an oversize frame ends the session, and the sender then sends it again for ever. */
    if (!relpSrvSetOversizeMode(listener, RELP_OVERSIZE_TRUNCATE) &&
        !relpSrvSetMaxDataSize(listener, FRAME_MAX + 1) && !relpSrvSetUsrPtr(listener, input) &&
        !relpSrvSetLstnAddr(listener, (unsigned char *)address) &&
        !relpSrvSetLstnPort(listener, (unsigned char *)port) &&
        (!settings->tls_context || set_up_tls(listener, &settings->tls)) &&
        !relpEngineListnerConstructFinalize(relp->engine, listener))
        return 0;
    return cms_error_set(err, EINVAL, "cannot listen on %s port %s: %s", address, port,
                         relp->listen_error.text);
}

static void on_wake_signal(int number)
{
    (void)number;
    if (this_threads_input && this_threads_input->stopping)
        ((struct relp *)this_threads_input->state)->shutdown = 1;
}

static int open_relp(struct input *input, struct cms_error *err)
{
    const struct input_settings *settings = input->settings;
    struct relp *relp = input->state = memory_alloc(1, sizeof(*relp));
    struct ip_endpoints endpoints = ip_endpoints_usable(&settings->endpoints);

    /* librelp's GnuTLS always wants a client certificate; its OpenSSL has one CA for the whole process. */
    relp->uses_openssl = settings->tls_context && !settings->tls.ca_file;
    openssl_engines += relp->uses_openssl;
    if (settings->tls_context && !(relp->repairs = relp_repairs_create(!settings->tls.peers.count, err)))
        return -1;
    cms_error_set(&relp->listen_error, 0, "librelp refuses these settings");
    sigaction(WAKE_SIGNAL, &(struct sigaction){ .sa_handler = on_wake_signal, .sa_flags = SA_RESTART }, NULL);
    if (relpEngineConstruct(&relp->engine) || relpEngineSetDbgprint(relp->engine, NULL) ||
        (settings->tls_context &&
         relpEngineSetTLSLib(relp->engine, relp->uses_openssl ? RELP_USE_OPENSSL : RELP_USE_GNUTLS)) ||
        relpEngineSetEnableCmd(relp->engine, (unsigned char *)"syslog", eRelpCmdState_Required) ||
        relpEngineSetSyslogRcv2(relp->engine, on_message) || relpEngineSetOnErr(relp->engine, on_error) ||
        relpEngineSetOnAuthErr(relp->engine, on_refusal))
        return cms_error_set(err, ENOTSUP, "cannot set up librelp; was it built with GnuTLS and OpenSSL?");
    relpEngineSetShutdownImmdtPtr(relp->engine, &relp->shutdown);
    for (size_t i = 0; i < endpoints.count; i++) {
        if (add_listener(input, &endpoints.items[i], err) < 0)
            return -1;
        /* librelp asks for 55, and after a restart every node connects at once. */
        ip_endpoint_widen_backlog(&endpoints.items[i], resources_descriptor_limit());
    }
    return 0;
}

static void run_relp(struct input *input)
{
    struct relp *relp = input->state;
    sigset_t wake;

    relp->running = true;
    relp->warden = relp_warden_start(input);
    relp_repairs_use(relp->repairs);
    this_threads_input = input;
    sigemptyset(&wake);
    sigaddset(&wake, WAKE_SIGNAL);
    pthread_sigmask(SIG_UNBLOCK, &wake, NULL);
    if (relpEngineRun(relp->engine) != RELP_RET_OK)
        outage_begin(&input->outage, "librelp's engine did not start");
}

static void interrupt_relp(struct input *input)
{
    pthread_kill(input->thread, WAKE_SIGNAL);
}

/* librelp counts the users of its one OpenSSL context up for each OpenSSL listener, but down for every
 * engine that ends. So an engine that ends before such a listener first adds one, which never accepts. */
static void keep_openssl_context(relpEngine_t *engine, bool uses_openssl)
{
    relpSrv_t *listener;

    if (relpEngineSetTLSLib(engine, RELP_USE_OPENSSL) == RELP_RET_OK &&
        !relpEngineListnerConstruct(engine, &listener) && !relpSrvEnableTLS2(listener) &&
        !relpSrvSetLstnAddr(listener, (unsigned char *)"127.0.0.1") &&
        !relpSrvSetLstnPort(listener, (unsigned char *)"0"))
        relpEngineListnerConstructFinalize(engine, listener);
    relpEngineSetTLSLib(engine, uses_openssl ? RELP_USE_OPENSSL : RELP_USE_GNUTLS);
}

static void close_relp(struct input *input)
{
    struct relp *relp = input->state;

    relp_warden_stop(relp->warden);
    openssl_engines -= relp->uses_openssl;
    if (relp->engine && openssl_engines)
        keep_openssl_context(relp->engine, relp->uses_openssl);
    relp_repairs_use(relp->repairs);
    if (relp->engine)
        relpEngineDestruct(&relp->engine);
    relp_repairs_use(NULL);
    relp_repairs_destroy(relp->repairs);
    free(relp);
}

const struct transport relp_transport = {
    .open_count_name = "connections",
    .open = open_relp,
    .run = run_relp,
    .interrupt = interrupt_relp,
    .close = close_relp,
};
