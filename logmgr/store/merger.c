#include "logmgr/store/merger.h"

#include "common/clock.h"
#include "logmgr/store/block_encoder.h"
#include "logmgr/store/block_reader.h"
#include "logmgr/store/block_table.h"
#include "logmgr/store/merge_plan.h"
#include "server/memory.h"
#include "server/report.h"

#include <errno.h>
#include <sys/param.h>

/* Another manager's block can appear below first_id, since ids do not follow commit order. */
#define RESCAN_INTERVAL (3600 * USEC_PER_SEC)

struct merger {
    int64_t first_id; /* all blocks before it are as merged as they will get */
    int64_t next_rescan;
    struct string_table unreadable; /* checksums of blocks to leave alone */
};

/* What one merge needs. It is large, so it lives only while there is work. */
struct workbench {
    struct window *window;
    struct block_encoder *encoder;
    struct block_reader *reader;
    struct block merged;
    struct buffer source, messages;
    struct span message_of[BLOCK_MAX_ROWS];
    uint16_t rows[BLOCK_MAX_ROWS];
};

struct merger *merger_create(void)
{
    return memory_alloc(1, sizeof(struct merger));
}

void merger_destroy(struct merger *merger)
{
    if (merger)
        string_table_release(&merger->unreadable);
    free(merger);
}

static struct workbench *workbench_create(void)
{
    struct workbench *bench = memory_alloc(1, sizeof(*bench));

    bench->window = window_create();
    bench->encoder = block_encoder_create();
    bench->reader = block_reader_create();
    return bench;
}

static void workbench_destroy(struct workbench *bench)
{
    if (!bench)
        return;
    window_destroy(bench->window);
    block_encoder_destroy(bench->encoder);
    block_reader_destroy(bench->reader);
    block_release(&bench->merged);
    buffer_release(&bench->source);
    buffer_release(&bench->messages);
    free(bench);
}

/* Messages can only be read quickly in stored order, and are wanted in time order. */
static void copy_messages(struct workbench *bench, size_t rows)
{
    buffer_clear(&bench->messages);
    for (size_t row = 0; row < rows; row++) {
        bench->message_of[row] = block_part(bench->reader, PART_MESSAGE, row);
        buffer_add_span(&bench->messages, bench->message_of[row]);
    }
    const char *next = buffer_text(&bench->messages);
    memory_require_buffer(&bench->messages);
    for (size_t row = 0; row < rows; row++) {
        bench->message_of[row].data = next;
        next += bench->message_of[row].len;
    }
}

/* Adding in time order keeps the arrival order of equal stamps, which is all that a block remembers of it. */
static int add_source(struct workbench *bench, const struct block_info *info, struct cms_error *err)
{
    size_t rows = (size_t)info->rows;
    struct record record;

    if (block_reader_open(bench->reader, info, buffer_span(&bench->source), err) < 0)
        return -1;
    copy_messages(bench, rows);
    for (size_t row = 0; row < rows; row++)
        bench->rows[row] = (uint16_t)row;
    block_sort_rows(bench->reader, bench->rows, rows);
    for (size_t i = 0; i < rows; i++) {
        block_record_head(bench->reader, bench->rows[i], &record);
        record.message = bench->message_of[bench->rows[i]];
        window_add(bench->window, &record, false);
    }
    return block_reader_check(bench->reader, err);
}

static struct span checksum_of(const struct block_info *info)
{
    return span_make(&info->checksum, sizeof(info->checksum));
}

/* Returns 0 also where the blocks had changed or one was unreadable: the next listing shows that. */
static int merge(struct merger *merger, struct workbench *bench, struct database_connection *connection,
                 const struct block_info *sources, size_t count, struct cms_error *err)
{
    window_clear(bench->window);
    for (size_t i = 0; i < count; i++) {
        if (block_table_fetch(connection, &sources[i], BLOCK_DATA, &bench->source, err) < 0)
            return errno == ENOENT ? 0 : -1;
        if (add_source(bench, &sources[i], err) < 0) {
            report("%s: it stays as it is", err->text);
            memory_intern(&merger->unreadable, checksum_of(&sources[i]));
            return 0;
        }
    }
    block_encode(bench->encoder, bench->window, &bench->merged);
    if (block_table_replace(connection, sources, count, &bench->merged, err) < 0)
        return errno == ESTALE || errno == EAGAIN ? 0 : -1;
    return 0;
}

static int list_candidates(struct merger *merger, struct database_connection *connection,
                           struct catalogue *catalogue, struct cms_error *err)
{
    catalogue->count = 0;
    if (block_table_list_from(connection, merger->first_id, catalogue, err) < 0)
        return -1;
    merge_plan_sort(catalogue->blocks, catalogue->count);
    for (struct block_info *info = catalogue->blocks; info < catalogue->blocks + catalogue->count; info++) {
        /* The plan's sum of weights must bound the rows, whatever the catalogue says. */
        info->weight = MIN(MAX(MAX(info->weight, info->rows), 1), BLOCK_FULL_WEIGHT);
        if (info->format != BLOCK_FORMAT || string_table_find(&merger->unreadable, checksum_of(info)) >= 0)
            info->weight = BLOCK_FULL_WEIGHT;
    }
    return 0;
}

struct pass {
    struct catalogue catalogue;
    struct workbench *bench;
    int64_t last_id; /* blocks that arrive during the run are left to the next, so that it ends */
    int64_t waiting;
};

/* Returns how many merges it tried. */
static int merge_listed(struct merger *merger, struct pass *pass, struct database_connection *connection,
                        bool everything, struct cancel cancel, struct cms_error *err)
{
    const struct catalogue *catalogue = &pass->catalogue;
    int64_t first_id = INT64_MAX;
    struct merge_group group;
    int tried = 0;

    pass->waiting = 0;
    for (size_t at = 0; at < catalogue->count; at += group.count) {
        const struct block_info *first = &catalogue->blocks[at];
        group = merge_plan_next(first, catalogue->count - at, clock_now());
        if (group.count > 1 || group.is_open)
            first_id = MIN(first_id, first->id);
        pass->waiting += group.count > 1 ? (int64_t)group.count : 0;
        if (group.count == 1 || !(group.is_due || everything) || first[1].id > pass->last_id)
            continue;
        if (cancel.is_set(cancel.context))
            return cms_error_set(err, ECANCELED, "interrupted");
        pass->bench = pass->bench ? pass->bench : workbench_create();
        if (merge(merger, pass->bench, connection, first, group.count, err) < 0)
            return -1;
        tried++;
    }
    if (first_id != INT64_MAX)
        merger->first_id = first_id;
    return tried;
}

int64_t merger_run(struct merger *merger, struct database_connection *connection, bool everything,
                   struct cancel cancel, struct cms_error *err)
{
    struct pass pass = { 0 };
    int tried = 1;

    if (everything || clock_steady() >= merger->next_rescan) {
        merger->first_id = 0;
        merger->next_rescan = clock_steady() + RESCAN_INTERVAL;
    }
    for (bool is_first = true; tried > 0; is_first = false) {
        tried = list_candidates(merger, connection, &pass.catalogue, err);
        for (size_t i = 0; is_first && i < pass.catalogue.count; i++)
            pass.last_id = MAX(pass.last_id, pass.catalogue.blocks[i].id);
        if (tried == 0)
            tried = merge_listed(merger, &pass, connection, everything, cancel, err);
    }
    /* An emptied table starts its ids again. */
    if (pass.catalogue.count == 0)
        merger->first_id = 0;
    workbench_destroy(pass.bench);
    catalogue_release(&pass.catalogue);
    return tried < 0 ? -1 : pass.waiting;
}
