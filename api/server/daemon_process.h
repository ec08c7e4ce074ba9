/* daemon_process.h - a daemon's dealings with the system that runs it. */
#ifndef SERVER_DAEMON_PROCESS_H
#define SERVER_DAEMON_PROCESS_H

#include "common/error.h"

/* Sets up signals and limits. Call it before any thread starts. */
void process_prepare(void);
/* Returns SIGHUP, SIGINT or SIGTERM. From a SIGHUP until the next call, systemd sees the daemon reloading. */
int process_await_signal(void);

/* Sends a line such as "READY=1" to systemd, if that started us. */
void process_notify(const char *state);

int process_write_pid_file(const char *path, struct cms_error *err);
/* Leaves a file that names another process. */
void process_remove_pid_file(const char *path);

#endif
