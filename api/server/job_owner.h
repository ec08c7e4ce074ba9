/* job_owner.h - which jobs a caller may know of. One without a role knows only those that the scheduler gave
 * their name or uid. */
#ifndef SERVER_JOB_OWNER_H
#define SERVER_JOB_OWNER_H

#include "common/buffer.h"
#include "server/http.h"

static inline bool job_owner_is_confined(const struct caller *caller)
{
    return caller->role < ROLE_READER;
}

/* Either text may be NULL. */
bool job_owner_may_know(const struct caller *caller, const char *user, const char *uid);
/* Appends the same test of a row of job_run, which the query knows by the name given. */
void job_owner_add_test(struct buffer *sql, const struct caller *caller, const char *table);
/* The same for the table job_run, where a step that names nobody goes with its job. */
void job_owner_add_test_with_steps(struct buffer *sql, const struct caller *caller);

#endif
