#include "logmgr/query/scan_private.h"

#include "common/clock.h"
#include "logmgr/store/block_table.h"
#include "server/memory.h"
#include "server/report.h"

#include <errno.h>
#include <sys/param.h>

enum block_state {
    BLOCK_UNKNOWN,
    BLOCK_WITHOUT_MATCH,
    BLOCK_UNREADABLE
};

struct worker {
    struct block_reader *reader;
    struct selector *selector;
    struct buffer fetched;
    struct selection selection;
};

struct scan {
    struct scan_setup setup;
    int64_t start;
    bool tests_parts;
    struct word_test *word_test, *idle_word_test; /* the latter for blocks from when no job in scope ran */
    struct catalogue catalogue;
    uint8_t *states; /* what earlier passes learnt of each block */
    struct worker **workers;

    pthread_mutex_t lock; /* for the rest. One snapshot is one connection, so workers take turns at it. */
    struct database_connection *connection;
    size_t unreadable;
    struct cms_error first_unreadable;
};

struct scan *scan_open(const struct scan_setup *setup, struct cms_error *err)
{
    struct scan *scan = memory_alloc(1, sizeof(*scan));

    scan->setup = *setup;
    scan->start = clock_steady();
    scan->word_test = word_test_create(setup->filter);
    scan->idle_word_test = word_test_create_for_jobs(setup->filter, setup->jobs);
    scan->tests_parts = setup->jobs->count > 0 || setup->ownership;
    scan->workers = memory_alloc(setup->threads, sizeof(*scan->workers));
    for (int part = 0; part < RECORD_PARTS; part++)
        scan->tests_parts |= filter_tests_part(setup->filter, part);
    pthread_mutex_init(&scan->lock, NULL);
    scan->connection = database_acquire(setup->database, err);
    if (!scan->connection ||
        database_run(scan->connection, "START TRANSACTION READ ONLY", NULL, 0, err) < 0 ||
        block_table_list(scan->connection, setup->listed ? setup->listed : filter_bounds(setup->filter),
                         &scan->catalogue, err) < 0) {
        scan_close(scan);
        return NULL;
    }
    scan->states = memory_alloc(scan->catalogue.count, 1);
    return scan;
}

void scan_close(struct scan *scan)
{
    int saved_errno = errno;

    if (!scan)
        return;
    for (unsigned i = 0; i < scan->setup.threads; i++) {
        struct worker *worker = scan->workers[i];
        if (!worker)
            continue;
        block_reader_destroy(worker->reader);
        selector_destroy(worker->selector);
        buffer_release(&worker->fetched);
        free(worker);
    }
    database_release(scan->connection);
    word_test_destroy(scan->word_test);
    word_test_destroy(scan->idle_word_test);
    catalogue_release(&scan->catalogue);
    free(scan->workers);
    free(scan->states);
    free(scan);
    errno = saved_errno;
}

const struct scan_setup *scan_get_setup(const struct scan *scan)
{
    return &scan->setup;
}

void scan_interrupt(struct scan *scan)
{
    database_interrupt(scan->connection);
}

struct database_connection *scan_connection(struct scan *scan)
{
    return scan->connection;
}

void scan_time_range(const struct scan *scan, int64_t *first, int64_t *last)
{
    const struct filter_bounds *bounds = filter_bounds(scan->setup.filter);

    *first = INT64_MAX;
    *last = INT64_MIN;
    for (size_t i = 0; i < scan->catalogue.count; i++) {
        *first = MIN(*first, scan->catalogue.blocks[i].min_time);
        *last = MAX(*last, scan->catalogue.blocks[i].max_time);
    }
    if (!bounds->by_received) {
        *first = MAX(*first, bounds->since);
        *last = MIN(*last, bounds->until);
    }
}

double scan_share_outside(const struct scan *scan, const struct filter_bounds *bounds)
{
    size_t outside = 0;

    for (size_t i = 0; i < scan->catalogue.count; i++)
        outside += !bounds_touch_block(bounds, &scan->catalogue.blocks[i]);
    return outside ? (double)outside / (double)scan->catalogue.count : 0;
}

int scan_check(const struct scan *scan, struct cms_error *err)
{
    uint64_t gave_up = 0;

    for (unsigned i = 0; i < scan->setup.threads; i++)
        gave_up += scan->workers[i] ? selector_gave_up(scan->workers[i]->selector) : 0;
    if (scan->unreadable && scan->setup.ownership)
        return cms_error_set(err, EILSEQ, "some stored records are damaged, and are left out");
    if (scan->unreadable == 1)
        return cms_error_set(err, EILSEQ, "%s, and its records are left out", scan->first_unreadable.text);
    if (scan->unreadable)
        return cms_error_set(err, EILSEQ, "%s; it and %zu more are left out, as the manager's own log lists",
                             scan->first_unreadable.text, scan->unreadable - 1);
    if (gave_up)
        return cms_error_set(err, EOVERFLOW,
                             "the regex took too much work on some messages, which are left out");
    return 0;
}

static const struct filter_bounds *bounds_of(const struct scan *scan, const struct scan_pass *pass)
{
    return pass->bounds ? pass->bounds : filter_bounds(scan->setup.filter);
}

static int compare_blocks(const void *left, const void *right, void *newest_first)
{
    const struct block_info *a = *(const struct block_info *const *)left;
    const struct block_info *b = *(const struct block_info *const *)right;

    if (*(const bool *)newest_first)
        return (a->max_time < b->max_time) - (a->max_time > b->max_time);
    return (a->min_time > b->min_time) - (a->min_time < b->min_time);
}

const struct block_info **scan_plan(const struct scan *scan, const struct scan_pass *pass, size_t *count)
{
    const struct block_info **plan = memory_alloc(scan->catalogue.count, sizeof(*plan));
    const struct filter_bounds *bounds = bounds_of(scan, pass);

    *count = 0;
    for (size_t i = 0; i < scan->catalogue.count; i++) {
        bool is_known_empty = scan->states[i] == BLOCK_WITHOUT_MATCH && !pass->bounds && !pass->ignores_parts;
        if (!is_known_empty && scan->states[i] != BLOCK_UNREADABLE &&
            scan->catalogue.blocks[i].max_time >= pass->skips_before &&
            bounds_touch_block(bounds, &scan->catalogue.blocks[i]))
            plan[(*count)++] = &scan->catalogue.blocks[i];
    }
    qsort_r(plan, *count, sizeof(*plan), compare_blocks, (void *)&pass->newest_first);
    return plan;
}

static struct worker *get_worker(struct scan *scan, unsigned index)
{
    if (!scan->workers[index]) {
        struct worker *worker = memory_alloc(1, sizeof(*worker));
        worker->reader = block_reader_create();
        worker->selector = selector_create(scan->setup.filter);
        scan->workers[index] = worker;
    }
    return scan->workers[index];
}

static int fetch(struct scan *scan, const struct block_info *info, enum block_piece piece, struct buffer *out,
                 struct cms_error *err)
{
    pthread_mutex_lock(&scan->lock);
    int result = block_table_fetch(scan->connection, info, piece, out, err);
    pthread_mutex_unlock(&scan->lock);
    return result;
}

/* Returns 1 if the block may match, 0 if it cannot, or -1. */
static int test_words(struct scan *scan, unsigned index, const struct block_info *info, struct cms_error *err)
{
    const struct word_test *test = job_scope_ran_during(scan->setup.jobs, info->min_time, info->max_time)
                                       ? scan->word_test
                                       : scan->idle_word_test;
    int passes = test ? word_cache_test(scan->setup.cache, info, test) : 1;

    if (passes >= 0)
        return passes;
    struct buffer *words = &get_worker(scan, index)->fetched;
    if (fetch(scan, info, BLOCK_WORDS, words, err) < 0)
        return -1;
    word_cache_offer(scan->setup.cache, info, buffer_span(words), scan->start);
    return word_test_passes(test, buffer_span(words));
}

static int leave_out(struct scan *scan, const struct block_info *info, const struct cms_error *cause)
{
    report_limited("%s", cause->text);
    scan->states[info - scan->catalogue.blocks] = BLOCK_UNREADABLE;
    pthread_mutex_lock(&scan->lock);
    if (scan->unreadable++ == 0)
        scan->first_unreadable = *cause;
    pthread_mutex_unlock(&scan->lock);
    return 0;
}

static int note_no_match(struct scan *scan, const struct scan_pass *pass, const struct block_info *info)
{
    if (!pass->bounds)
        scan->states[info - scan->catalogue.blocks] = BLOCK_WITHOUT_MATCH;
    return 0;
}

static int read_block(struct scan *scan, const struct scan_pass *pass, unsigned index,
                      const struct block_info *info, struct buffer *result, struct cms_error *err)
{
    struct worker *worker = get_worker(scan, index);
    struct scan_block block = { index, worker->reader, &worker->selection, result, scan->setup.roster };
    bool needs_messages =
        pass->reads_messages || (!pass->ignores_parts && filter_tests_part(scan->setup.filter, PART_MESSAGE));

    if (fetch(scan, info, needs_messages ? BLOCK_DATA : BLOCK_HEAD, &worker->fetched, err) < 0)
        return -1;
    if (block_reader_open(worker->reader, info, buffer_span(&worker->fetched), err) < 0)
        return leave_out(scan, info, err);
    selection_fill(block.selection, block.reader);
    selection_keep_bounds(block.selection, block.reader, bounds_of(scan, pass));
    if (scan->setup.ownership && block.selection->count)
        block.selection->count = ownership_keep_rows(scan->setup.ownership, block.reader,
                                                     block.selection->rows, block.selection->count);
    if (!pass->ignores_parts) {
        selection_keep_jobs(block.selection, block.reader, scan->setup.jobs, worker->selector);
        selection_keep_parts(block.selection, block.reader, worker->selector);
    }
    if (selector_gave_up(worker->selector) >= SELECTOR_MAX_GIVE_UPS)
        return cms_error_set(err, E2BIG, "the regex takes too much work: simplify its nested repeats");
    if (block.selection->count == 0)
        note_no_match(scan, pass, info);
    else if (block_reader_check(block.reader, NULL) == 0 && pass->work(pass->context, &block, err) < 0)
        return -1;
    memory_require_buffer(result);
    if (block_reader_check(block.reader, err) == 0)
        return 0;
    buffer_clear(result);
    return leave_out(scan, info, err);
}

int scan_visit(struct scan *scan, const struct scan_pass *pass, unsigned worker,
               const struct block_info *info, struct buffer *result, struct cms_error *err)
{
    bool is_ours = info->format == BLOCK_FORMAT;

    if (scan->setup.ownership && !ownership_touches(scan->setup.ownership, info->min_time, info->max_time))
        return 0;
    if (is_ours && pass->take_whole && !scan->tests_parts &&
        bounds_cover_block(bounds_of(scan, pass), info)) {
        pass->take_whole(pass->context, info);
        return 0;
    }
    int may_match = is_ours && !pass->ignores_parts ? test_words(scan, worker, info, err) : 1;
    if (may_match <= 0)
        return may_match < 0 ? -1 : note_no_match(scan, pass, info);
    return read_block(scan, pass, worker, info, result, err);
}
