/* job_json.h - a run of the table job_run, as GET /v1/jobs shows it. Errors are those of database.h. */
#ifndef LOGMGR_JOIN_JOB_JSON_H
#define LOGMGR_JOIN_JOB_JSON_H

#include "server/database.h"

/* Appends its members, each followed by a comma, and tells whether it is known to have ended well.
 * Returns 1, 0 if there is no such run, or -1. */
int job_json_add(struct buffer *out, struct database_connection *connection, int64_t run, bool *has_completed,
                 struct cms_error *err);

#endif
