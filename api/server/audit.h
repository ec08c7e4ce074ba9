/* audit.h - records of who changed what, and of who was refused. Thread-safe. */
#ifndef SERVER_AUDIT_H
#define SERVER_AUDIT_H

#include "common/record.h"
#include "server/http.h"

/* Takes a record into the log without waiting long. Returns -1 if it is lost. */
typedef int audit_sink(void *context, struct record *record);

struct audit;

/* daemon is its name, such as "logmgrd". A NULL host is this machine. */
struct audit *audit_start(const char *daemon, const char *host, audit_sink *sink, void *context);
/* Records the refusals that were only counted so far. NULL is fine. */
void audit_stop(struct audit *audit);

/* Records a request that was answered, if it was refused or, with is_change, if it may have taken effect. */
void audit_request(struct audit *audit, const struct http_request *request, bool is_change);
void audit_add_status(struct audit *audit, json_t *status);

#endif
