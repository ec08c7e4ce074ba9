/* search_post_mortem.c - answers with a job, and what happened to it and on its nodes. */
#include "logmgr/query/search.h"

#include "logmgr/join/job_json.h"
#include "logmgr/query/ordered.h"
#include "logmgr/query/timeline.h"

#include <errno.h>
#include <syslog.h>

struct inquest {
    const struct query_request *request;
    struct timeline *timeline;
};

static void keep_notable(void *unused, const struct scan_block *block)
{
    struct selection *selection = block->selection;
    struct column priorities = block_numbers(block->reader, COLUMN_PRIORITY);
    struct column sources = block_numbers(block->reader, COLUMN_SOURCE);
    struct column types = block_numbers(block->reader, COLUMN_ENTRIES + PART_TYPE);
    struct column jobs = block_numbers(block->reader, COLUMN_ENTRIES + PART_JOB);
    size_t kept = 0;

    (void)unused;
    for (size_t i = 0; i < selection->count; i++) {
        uint16_t row = selection->rows[i];
        selection->rows[kept] = row;
        kept += column_get(priorities, row) % RECORD_SEVERITIES <= LOG_WARNING || column_get(types, row) ||
                column_get(jobs, row) || (column_get(sources, row) & BLOCK_SOURCE) == SOURCE_HARDWARE;
    }
    selection->count = kept;
}

static int take(void *context, struct sort_key key, struct span payload, struct cms_error *err)
{
    struct inquest *inquest = context;
    struct record record;

    (void)key;
    if (ordered_read_record(inquest->request->roster, payload, &record, err) < 0)
        return -1;
    bool is_own = job_scope_of_id(&inquest->request->jobs, record.job) != 0;
    /* Neither what names another job, on a node that the two share, nor routine readings are its story. */
    if ((is_own || !record.job.len) && !span_is(record.type, "monitor.readings"))
        timeline_add(inquest->timeline, &record, is_own);
    return 0;
}

int search_post_mortem(struct scan *scan, const struct query_request *request, struct answer *answer,
                       struct cms_error *err)
{
    const struct job_span *job = &request->jobs.jobs[0];
    struct inquest inquest = { request, timeline_create() };
    struct ordered_pass pass = { .reads_messages = true,
                                 .narrow = keep_notable,
                                 .describe = ordered_describe_record,
                                 .take = take,
                                 .context = &inquest };
    bool has_completed;

    buffer_add_char(&answer->lines, '{');
    int result = job_json_add(&answer->lines, scan_connection(scan), job->run, &has_completed, err);
    if (result == 0)
        result = cms_error_set(err, ESRCH, "no job %s is known", nodeset_name(job->ids, 0).data);
    if (result > 0)
        result = ordered_run(scan, &pass, SORT_KEY_FIRST, err);
    if (result == 0)
        result = timeline_add_json(inquest.timeline, has_completed, &answer->lines, err);
    buffer_add_text(&answer->lines, "}\n");
    if (result < 0)
        buffer_clear(&answer->lines);
    timeline_destroy(inquest.timeline);
    return result;
}
