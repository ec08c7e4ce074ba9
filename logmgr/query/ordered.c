#include "logmgr/query/ordered.h"

#include "logmgr/journal/record_codec.h"
#include "server/memory.h"

#include <errno.h>
#include <sys/param.h>

enum {
    SORT_MEMORY = 16 << 20
};

struct sort_key ordered_key(struct block_reader *reader, size_t row)
{
    return (struct sort_key){ block_time(reader, row), block_reader_info(reader)->id,
                              (int32_t)column_get(block_numbers(reader, COLUMN_TIE), row) };
}

void ordered_describe_record(void *unused, const struct scan_block *block, size_t row, struct buffer *payload)
{
    struct record record;

    (void)unused;
    block_record(block->reader, row, &record);
    record.imported = false; /* an export of an import is the same file */
    record_encode(payload, &record);
}

int ordered_read_record(const struct roster *roster, struct span payload, struct record *record,
                        struct cms_error *err)
{
    if (!record_decode(&payload, record))
        return cms_error_set(err, EILSEQ, "a block holds a record that is not sound");
    roster_label(roster, record);
    return 0;
}

struct payloads {
    struct buffer bytes;
    struct {
        uint32_t start, len;
    } of[BLOCK_MAX_ROWS];
};

struct forward {
    const struct ordered_pass *pass;
    struct sort_key from;
    struct sorter *sorter;
    struct payloads **payloads; /* a worker's own */
};

static void drop_before(const struct scan_block *block, struct sort_key from)
{
    struct selection *selection = block->selection;
    size_t kept = 0;

    if (block_reader_info(block->reader)->min_time > from.time)
        return;
    for (size_t i = 0; i < selection->count; i++) {
        struct sort_key key = ordered_key(block->reader, selection->rows[i]);
        selection->rows[kept] = selection->rows[i];
        kept += !sort_key_less(&key, &from);
    }
    selection->count = kept;
}

static int make_run(void *context, const struct scan_block *block, struct cms_error *err)
{
    struct forward *forward = context;
    const struct ordered_pass *pass = forward->pass;
    struct selection *selection = block->selection;

    (void)err;
    if (!forward->payloads[block->worker])
        forward->payloads[block->worker] = memory_alloc(1, sizeof(struct payloads));
    struct payloads *payloads = forward->payloads[block->worker];
    drop_before(block, forward->from);
    if (pass->narrow)
        pass->narrow(pass->context, block);

    buffer_clear(&payloads->bytes);
    for (size_t i = 0; i < selection->count; i++) {
        uint16_t row = selection->rows[i];
        payloads->of[row].start = (uint32_t)buffer_len(&payloads->bytes);
        pass->describe(pass->context, block, row, &payloads->bytes);
        payloads->of[row].len = (uint32_t)buffer_len(&payloads->bytes) - payloads->of[row].start;
    }
    const char *bytes = buffer_text(&payloads->bytes);
    memory_require_buffer(&payloads->bytes);

    block_sort_rows(block->reader, selection->rows, selection->count);
    buffer_reserve(block->result, buffer_len(&payloads->bytes) + selection->count * sizeof(struct sort_key));
    for (size_t i = 0; i < selection->count; i++) {
        uint16_t row = selection->rows[i];
        sort_run_add(block->result, ordered_key(block->reader, row),
                     span_make(bytes + payloads->of[row].start, payloads->of[row].len));
    }
    return 0;
}

/* Blocks come by rising min_time, so whatever is earlier than the next one's is final. */
static int take_ready(void *context, struct buffer *run, const struct block_info *next, struct cms_error *err)
{
    struct forward *forward = context;
    const struct ordered_pass *pass = forward->pass;
    struct sort_key key;
    struct span payload;
    int more;

    if (sorter_add(forward->sorter, run, err) < 0)
        return -1;
    while ((more = sorter_next(forward->sorter, next ? next->min_time : INT64_MAX, &key, &payload, err)) > 0)
        if (pass->take(pass->context, key, payload, err) < 0)
            return -1;
    return more == 0 && pass->pause ? pass->pause(pass->context, err) : more;
}

int ordered_run(struct scan *scan, const struct ordered_pass *pass, struct sort_key from,
                struct cms_error *err)
{
    const struct scan_setup *setup = scan_get_setup(scan);
    struct forward forward = { pass, from, sorter_create(setup->spill_dir, SORT_MEMORY),
                               memory_alloc(setup->threads, sizeof(*forward.payloads)) };
    struct scan_pass blocks = { .bounds = pass->bounds,
                                .skips_before = from.time,
                                .ignores_parts = pass->ignores_parts,
                                .reads_messages = pass->reads_messages,
                                .work = make_run,
                                .deliver = take_ready,
                                .context = &forward };
    int result = scan_run(scan, &blocks, err);

    for (unsigned i = 0; i < setup->threads; i++) {
        if (forward.payloads[i])
            buffer_release(&forward.payloads[i]->bytes);
        free(forward.payloads[i]);
    }
    free(forward.payloads);
    sorter_destroy(forward.sorter);
    return result;
}

struct backward {
    uint64_t wanted, found;
    struct sort_key last;
    struct sorter *sorter;
};

static int make_reversed_run(void *context, const struct scan_block *block, struct cms_error *err)
{
    const struct backward *backward = context;
    struct selection *selection = block->selection;

    (void)err;
    block_sort_rows(block->reader, selection->rows, selection->count);
    for (size_t i = 1; i <= MIN(selection->count, backward->wanted); i++)
        sort_run_add(block->result,
                     sort_key_reverse(ordered_key(block->reader, selection->rows[selection->count - i])),
                     span_of(NULL));
    return 0;
}

static int count_ready(void *context, struct buffer *run, const struct block_info *next,
                       struct cms_error *err)
{
    struct backward *backward = context;
    struct span unused;
    int more = sorter_add(backward->sorter, run, err);

    while (more >= 0 && (more = sorter_next(backward->sorter, next ? ~next->max_time : INT64_MAX,
                                            &backward->last, &unused, err)) > 0)
        if (++backward->found == backward->wanted)
            return 1;
    return more;
}

int ordered_find_start(struct scan *scan, uint64_t count, struct sort_key *from, struct cms_error *err)
{
    struct backward backward = { .wanted = count,
                                 .last = SORT_KEY_FIRST,
                                 .sorter = sorter_create(scan_get_setup(scan)->spill_dir, SORT_MEMORY) };
    struct scan_pass pass = {
        .newest_first = true, .work = make_reversed_run, .deliver = count_ready, .context = &backward
    };
    int result = count ? scan_run(scan, &pass, err) : 0;

    *from = sort_key_reverse(backward.last);
    sorter_destroy(backward.sorter);
    return result;
}
