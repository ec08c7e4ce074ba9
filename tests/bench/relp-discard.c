/* relp-discard - acknowledges RELP messages on a loopback port and keeps none: as fast as librelp gets. */
#include <signal.h>
#include <stdio.h>
#include <sys/types.h>

#include <librelp.h>

static relpRetVal discard(void *user, unsigned char *host, unsigned char *address, unsigned char *message,
                          size_t len)
{
    (void)user, (void)host, (void)address, (void)message, (void)len;
    return RELP_RET_OK;
}

int main(int argc, char **argv)
{
    relpEngine_t *engine;
    relpSrv_t *listener;

    if (argc != 2) {
        fputs("usage: relp-discard PORT\n", stderr);
        return 2;
    }
    signal(SIGPIPE, SIG_IGN);
    if (relpEngineConstruct(&engine) || relpEngineSetDbgprint(engine, NULL) ||
        relpEngineSetEnableCmd(engine, (unsigned char *)"syslog", eRelpCmdState_Required) ||
        relpEngineSetSyslogRcv2(engine, discard) || relpEngineListnerConstruct(engine, &listener) ||
        relpSrvSetLstnAddr(listener, (unsigned char *)"127.0.0.1") ||
        relpSrvSetLstnPort(listener, (unsigned char *)argv[1]) ||
        relpEngineListnerConstructFinalize(engine, listener) || relpEngineRun(engine)) {
        fprintf(stderr, "relp-discard: cannot serve port %s\n", argv[1]);
        return 2;
    }
    return 0;
}
