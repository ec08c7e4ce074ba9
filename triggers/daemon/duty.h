/* duty.h - whether this daemon runs its rules: always, or with triggerd.lease only while it holds that.
 * It holds the struct triggerd that comes and goes. These are the callbacks of struct daemon_type. */
#ifndef TRIGGERS_DAEMON_DUTY_H
#define TRIGGERS_DAEMON_DUTY_H

#include "server/daemon.h"

void *duty_start(const void *settings, struct cms_error *err);
void duty_offer_means(void *state, struct daemon_means *means);
int duty_reload(void *state, const void *settings, json_t *fixed, struct cms_error *err);
void duty_add_status(void *state, json_t *status, json_t *problems);
void duty_stop(void *state);

/* Calls a route, unless it is NULL, with the struct triggerd. A standby returns false and answers 503, on
 * which a client asks the next daemon. */
bool duty_serve(struct http_request *request, void *state, void (*route)(struct http_request *, void *));

#endif
