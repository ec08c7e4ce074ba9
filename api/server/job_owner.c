#include "server/job_owner.h"

#include "server/database.h"

#include <inttypes.h>
#include <stdio.h>

bool job_owner_may_know(const struct caller *caller, const char *user, const char *uid)
{
    char number[24];

    snprintf(number, sizeof(number), "%" PRId64, caller->uid);
    return !job_owner_is_confined(caller) || span_is(span_of(user), caller->name) ||
           (caller->uid >= 0 && span_is(span_of(uid), number));
}

void job_owner_add_test(struct buffer *sql, const struct caller *caller, const char *table)
{
    if (!job_owner_is_confined(caller)) {
        buffer_add_text(sql, "TRUE");
        return;
    }
    buffer_printf(sql, "(%s.user = ", table);
    database_add_literal(sql, &DB_TEXT(span_of(caller->name)));
    if (caller->uid >= 0)
        buffer_printf(sql, " OR %s.uid = %" PRId64, table, caller->uid);
    buffer_add_char(sql, ')');
}

void job_owner_add_test_with_steps(struct buffer *sql, const struct caller *caller)
{
    buffer_add_char(sql, '(');
    job_owner_add_test(sql, caller, "job_run");
    if (job_owner_is_confined(caller)) {
        buffer_add_text(sql,
                        " OR job_run.step <> '' AND job_run.user IS NULL AND job_run.uid IS NULL AND EXISTS ("
                        "SELECT 1 FROM job_run whole WHERE whole.id = job_run.id AND whole.step = '' AND "
                        "whole.cluster <=> job_run.cluster AND "
                        "job_run.start_time BETWEEN whole.start_time AND whole.until_time AND ");
        job_owner_add_test(sql, caller, "whole");
        buffer_add_char(sql, ')');
    }
    buffer_add_char(sql, ')');
}
