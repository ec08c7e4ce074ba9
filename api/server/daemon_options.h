/* daemon_options.h - the command line of a daemon. */
#ifndef SERVER_DAEMON_OPTIONS_H
#define SERVER_DAEMON_OPTIONS_H

#include "server/daemon.h"

struct daemon_options {
    enum {
        DAEMON_RUN,
        DAEMON_CHECK,
        DAEMON_DONE,   /* help or the version is printed */
        DAEMON_MISUSED /* and the mistake is reported */
    } action;
    const char *config, *pid_file, *instance; /* NULL unless given */
};

struct daemon_options daemon_options_parse(const struct daemon_type *type, int argc, char **argv);

#endif
