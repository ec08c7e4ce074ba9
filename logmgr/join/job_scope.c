#include "logmgr/join/job_scope.h"

#include "common/slurm_text.h"
#include "common/text.h"
#include "server/job_owner.h"
#include "server/memory.h"

#include <errno.h>
#include <sys/param.h>

#define LATEST " ORDER BY from_time DESC, run DESC LIMIT 1"

enum {
    RUN,
    ID,
    ARRAY_ID,
    SUBMIT,
    START,
    END,
    NODES,
    CLUSTER
};

struct lookup {
    struct job_span *job;
    const struct roster *roster;
    const struct caller *caller;
    struct database_connection *connection;
    struct buffer id, cluster; /* of the last row */
};

static int64_t number_or(struct span column, int64_t fallback)
{
    return column.data ? strtoll(column.data, NULL, 10) : fallback;
}

static void add_id(struct job_span *job, struct span id)
{
    memory_require(id.len && nodeset_add_name(job->ids, id) < 0 ? NULL : job);
}

static void add_run(const struct span *columns, void *context)
{
    struct lookup *lookup = context;
    struct job_span *job = lookup->job;
    int64_t end = MIN(number_or(columns[END], INT64_MAX), INT64_MAX - JOB_AFTERMATH),
            start = number_or(columns[START], INT64_MAX);
    int64_t known_since = MIN(number_or(columns[SUBMIT], start), end);
    struct cms_error err;

    job->run = job->run ? job->run : number_or(columns[RUN], 0);
    add_id(job, columns[ID]);
    add_id(job, columns[ARRAY_ID]);
    job->own_since =
        MIN(job->own_since, known_since < INT64_MAX - JOB_AFTERMATH ? known_since - USEC_PER_DAY : INT64_MIN);
    buffer_clear(&lookup->id);
    buffer_add_span(&lookup->id, columns[ID]);
    buffer_clear(&lookup->cluster);
    buffer_add_span(&lookup->cluster, columns[CLUSTER]);
    if (!columns[NODES].len || start == INT64_MAX)
        return;
    if (!job->nodes) {
        job->nodes = memory_require(filter_create(0, NULL));
        filter_use_inventory(job->nodes, lookup->roster->inventory);
    }
    if (filter_add(job->nodes, "nodes", columns[NODES], &err) < 0)
        return; /* a node list that cannot be read selects no lines */
    job->since = MIN(job->since, start);
    job->until = MAX(job->until, end + JOB_AFTERMATH);
}

/* rest is the SQL after WHERE. */
static int64_t select_runs(struct lookup *lookup, const char *rest, const struct database_value *values,
                           size_t value_count, struct cms_error *err)
{
    struct buffer sql = { 0 };

    buffer_add_text(
        &sql,
        "SELECT run, id, array_id, submit_time, start_time, until_time, nodes, cluster FROM job_run WHERE ");
    job_owner_add_test_with_steps(&sql, lookup->caller);
    buffer_printf(&sql, " AND %s", rest);
    memory_require_buffer(&sql);
    int64_t found =
        database_query(lookup->connection, buffer_text(&sql), values, value_count, add_run, lookup, err);
    buffer_release(&sql);
    return found;
}

static int64_t find_run(struct lookup *lookup, struct span id, struct span step, struct cms_error *err)
{
    int64_t found =
        select_runs(lookup, "id = ? AND step = ?" LATEST, DB_VALUES(DB_TEXT(id), DB_TEXT(step)), err);

    return found != 0 ? found
                      : select_runs(lookup, "array_id = ? AND step = ?" LATEST,
                                    DB_VALUES(DB_TEXT(id), DB_TEXT(step)), err);
}

/* A dot may start a step (4127.0) or be part of the id (550912.sdb). */
static int64_t find_runs(struct lookup *lookup, struct span id, struct cms_error *err)
{
    const char *dot = memchr(id.data, '.', id.len);
    struct span before_dot = span_make(id.data, dot ? (size_t)(dot - id.data) : id.len);
    int64_t found = find_run(lookup, id, span_of(""), err);

    if (found == 0 && dot)
        found = find_run(lookup, before_dot, span_after(id, before_dot.len + 1), err);
    if (found == 0 && dot)
        found = find_run(lookup, before_dot, span_of(""), err);
    if (found == 0 && !dot && strspn(id.data, "0123456789") == id.len)
        found = select_runs(lookup, "id > CONCAT(?, '.') AND id < CONCAT(?, '/') AND step = ''" LATEST,
                            DB_VALUES(DB_TEXT(id), DB_TEXT(id)), err);
    if (found == 0)
        found = select_runs(lookup,
                            "(batch_id = ? OR (batch_id > CONCAT(?, '.') AND batch_id < CONCAT(?, '/'))) "
                            "ORDER BY start_time DESC",
                            DB_VALUES(DB_TEXT(id), DB_TEXT(id), DB_TEXT(id)), err);
    return found;
}

static int leave_out_earlier_runs(struct lookup *lookup, struct database_connection *connection,
                                  struct cms_error *err)
{
    struct job_span *job = lookup->job;
    int64_t end = INT64_MIN;

    if (job->since == INT64_MAX)
        return 0;
    int found = database_query_number(connection,
                                      "SELECT MAX(end_time) FROM job_run WHERE id = ? AND IFNULL(cluster, "
                                      "'') = ? AND step = '' AND start_time < ? AND end_time <= ?",
                                      DB_VALUES(DB_TEXT(buffer_span(&lookup->id)),
                                                DB_TEXT(buffer_span(&lookup->cluster)), DB_NUMBER(job->since),
                                                DB_NUMBER(job->since)),
                                      &end, err);
    if (found > 0) /* accounting keeps whole seconds, and the log's line about that end does not */
        job->own_since = MAX(job->own_since, MIN(end + USEC_PER_SEC, job->since));
    return found < 0 ? -1 : 0;
}

int job_scope_add(struct job_scope *scope, struct database_connection *connection,
                  const struct roster *roster, const struct caller *caller, struct span id,
                  struct cms_error *err)
{
    if (!id.len || id.len > RECORD_NAME_MAX || !text_is_clean(id))
        return cms_error_set(err, EINVAL, "'%.60s' is not a job id", id.data);
    if (scope->count == JOB_SCOPE_MAX)
        return cms_error_set(err, EINVAL, "a search takes at most %d jobs", JOB_SCOPE_MAX);
    struct job_span *job = &scope->jobs[scope->count++];
    struct lookup lookup = { .job = job, .roster = roster, .caller = caller, .connection = connection };

    *job = (struct job_span){ .ids = memory_require(nodeset_create()),
                              .own_since = INT64_MAX,
                              .since = INT64_MAX,
                              .until = INT64_MIN };
    struct span without_step, step;
    add_id(job, id);
    if (slurm_split_step(id, &without_step, &step)) /* as its records have it, even if the job is unknown */
        add_id(job, without_step);
    int64_t found = find_runs(&lookup, id, err);
    if (found == 0)
        job->own_since = INT64_MIN;
    if (found > 0 && (leave_out_earlier_runs(&lookup, connection, err) < 0 ||
                      (job->nodes && filter_finish(job->nodes, err) < 0)))
        found = -1;
    buffer_release(&lookup.id);
    buffer_release(&lookup.cluster);
    return found < 0 ? -1 : 0;
}

void job_scope_release(struct job_scope *scope)
{
    for (size_t i = 0; i < scope->count; i++) {
        nodeset_destroy(scope->jobs[i].ids);
        if (scope->jobs[i].nodes)
            filter_destroy(scope->jobs[i].nodes);
    }
    scope->count = 0;
}

uint64_t job_scope_of_id(const struct job_scope *scope, struct span id)
{
    uint64_t bits = 0;

    for (size_t i = 0; id.len && i < scope->count; i++)
        bits |= (uint64_t)nodeset_contains(scope->jobs[i].ids, id) << i;
    return bits;
}

uint64_t job_scope_of_host(const struct job_scope *scope, struct span host, struct filter_scratch *scratch)
{
    uint64_t bits = 0;

    for (size_t i = 0; i < scope->count; i++)
        if (scope->jobs[i].since < scope->jobs[i].until &&
            filter_match_part(scope->jobs[i].nodes, PART_HOST, host, scratch))
            bits |= UINT64_C(1) << i;
    return bits;
}

bool job_scope_holds(const struct job_scope *scope, uint64_t of_id, uint64_t of_host, int64_t time)
{
    for (uint64_t bits = of_id | of_host; bits; bits &= bits - 1) {
        int i = __builtin_ctzll(bits);
        const struct job_span *job = &scope->jobs[i];
        if ((of_id >> i & 1 && time >= job->own_since) ||
            (of_host >> i & 1 && time >= job->since && time <= job->until))
            return true;
    }
    return false;
}

bool job_scope_matches(const struct job_scope *scope, const struct record *record,
                       struct filter_scratch *scratch)
{
    return !scope->count || job_scope_holds(scope, job_scope_of_id(scope, record->job),
                                            job_scope_of_host(scope, record->host, scratch), record->time);
}

bool job_scope_ran_during(const struct job_scope *scope, int64_t first, int64_t last)
{
    for (size_t i = 0; i < scope->count; i++)
        if (scope->jobs[i].since <= last && scope->jobs[i].until >= first)
            return true;
    return false;
}

int64_t job_scope_since(const struct job_scope *scope)
{
    int64_t since = scope->count ? INT64_MAX : INT64_MIN;

    for (size_t i = 0; i < scope->count; i++)
        since = MIN(since, MIN(scope->jobs[i].own_since, scope->jobs[i].since));
    return since;
}
