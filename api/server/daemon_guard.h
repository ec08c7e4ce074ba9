/* daemon_guard.h - the parts of access control that run beside a daemon: its copy of the tokens, and its
 * audit. */
#ifndef SERVER_DAEMON_GUARD_H
#define SERVER_DAEMON_GUARD_H

#include "server/daemon_config.h"
#include "server/http_router.h"

struct daemon_guard;

/* Gives the router both, and their routes. state is what the daemon's start returned. */
struct daemon_guard *daemon_guard_start(const struct daemon_type *type, void *state, const char *config_path,
                                        const struct daemon_config *config, struct http_router *router,
                                        struct cms_error *err);
/* After the last request, and before the daemon stops. NULL is fine. */
void daemon_guard_stop(struct daemon_guard *guard);
void daemon_guard_add_status(struct daemon_guard *guard, json_t *status, json_t *problems);

#endif
