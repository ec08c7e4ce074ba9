#include "logmgr/query/selection.h"

#include "common/clock.h"
#include "common/substring.h"
#include "common/text.h"
#include "server/memory.h"

enum {
    ALL_FACILITIES = (1 << RECORD_FACILITIES) - 1,
    ANY_TRUST = 3
};

struct selector {
    const struct filter *filter;
    struct filter_scratch *scratch;
    struct buffer needle; /* the longest literal, encoded as in a chunk; may be empty */
    bool ignore_case;
    struct pair_map pairs; /* of all the literals */
    uint16_t values[BLOCK_MAX_ROWS];
    bool passes[BLOCK_MAX_ROWS + 1];
};

static void add_literal(struct selector *selector, const struct filter_literal *literal)
{
    struct buffer encoded = { 0 };

    /* A piece of a character is encoded differently from the whole, so such a needle could miss. */
    if (!text_is_utf8(literal->text))
        return;
    text_encode_json(&encoded, literal->text);
    memory_require_buffer(&encoded);
    pair_map_add(&selector->pairs, buffer_span(&encoded));
    if (buffer_len(&encoded) > buffer_len(&selector->needle)) {
        buffer_clear(&selector->needle);
        buffer_add_span(&selector->needle, buffer_span(&encoded));
        selector->ignore_case = literal->ignore_case;
    }
    buffer_release(&encoded);
}

struct selector *selector_create(const struct filter *filter)
{
    struct selector *selector = memory_alloc(1, sizeof(*selector));
    const struct filter_literal *literals;
    size_t count = filter_literals(filter, &literals);

    selector->filter = filter;
    selector->scratch = memory_require(filter_scratch_create());
    for (size_t i = 0; i < count; i++)
        add_literal(selector, &literals[i]);
    return selector;
}

void selector_destroy(struct selector *selector)
{
    if (!selector)
        return;
    filter_scratch_destroy(selector->scratch);
    buffer_release(&selector->needle);
    free(selector);
}

uint64_t selector_gave_up(const struct selector *selector)
{
    return filter_scratch_gave_up(selector->scratch);
}

static void time_range(const struct filter_bounds *bounds, const struct block_info *info, int64_t *first,
                       int64_t *last)
{
    *first = bounds->by_received ? info->min_received * USEC_PER_SEC : info->min_time;
    *last = bounds->by_received ? info->max_received * USEC_PER_SEC : info->max_time;
}

bool bounds_touch_block(const struct filter_bounds *bounds, const struct block_info *info)
{
    int64_t first, last;

    time_range(bounds, info, &first, &last);
    return last >= bounds->since && first < bounds->until && (info->severities & bounds->severities) &&
           (info->sources & bounds->sources);
}

static bool covers_times(const struct filter_bounds *bounds, const struct block_info *info)
{
    int64_t first, last;

    time_range(bounds, info, &first, &last);
    return first >= bounds->since && last < bounds->until;
}

static bool covers_priorities(const struct filter_bounds *bounds, const struct block_info *info)
{
    return !(info->severities & ~(int64_t)bounds->severities) &&
           (bounds->facilities & ALL_FACILITIES) == ALL_FACILITIES;
}

static bool covers_sources(const struct filter_bounds *bounds, const struct block_info *info)
{
    return !(info->sources & ~(int64_t)bounds->sources) && (bounds->trust & ANY_TRUST) == ANY_TRUST;
}

bool bounds_cover_block(const struct filter_bounds *bounds, const struct block_info *info)
{
    return covers_times(bounds, info) && covers_priorities(bounds, info) && covers_sources(bounds, info);
}

void selection_fill(struct selection *selection, const struct block_reader *reader)
{
    size_t count = selection->count = (size_t)block_reader_info(reader)->rows;

    for (size_t row = 0; row < count; row++)
        selection->rows[row] = (uint16_t)row;
}

static void keep_bytes(struct selection *selection, struct column column, const bool passes[256])
{
    size_t kept = 0;

    for (size_t i = 0; i < selection->count; i++) {
        selection->rows[kept] = selection->rows[i];
        kept += passes[(uint8_t)column_get(column, selection->rows[i])];
    }
    selection->count = kept;
}

static void keep_times(struct selection *selection, struct block_reader *reader,
                       const struct filter_bounds *bounds)
{
    size_t kept = 0;

    for (size_t i = 0; i < selection->count; i++) {
        uint16_t row = selection->rows[i];
        int64_t time = bounds->by_received ? block_received(reader, row) : block_time(reader, row);
        selection->rows[kept] = row;
        kept += time >= bounds->since && time < bounds->until;
    }
    selection->count = kept;
}

void selection_keep_bounds(struct selection *selection, struct block_reader *reader,
                           const struct filter_bounds *bounds)
{
    const struct block_info *info = block_reader_info(reader);
    bool passes[256];

    if (!covers_priorities(bounds, info)) {
        for (unsigned priority = 0; priority < 256; priority++)
            passes[priority] = bounds->severities >> priority % 8 & bounds->facilities >> priority / 8 & 1;
        keep_bytes(selection, block_numbers(reader, COLUMN_PRIORITY), passes);
    }
    if (!covers_sources(bounds, info)) {
        for (unsigned source = 0; source < 256; source++)
            passes[source] = bounds->sources >> source % 32 & bounds->trust >> source / BLOCK_TRUSTED & 1;
        keep_bytes(selection, block_numbers(reader, COLUMN_SOURCE), passes);
    }
    if (!covers_times(bounds, info))
        keep_times(selection, reader, bounds);
}

/* Tests each dictionary entry once, however many rows have it. */
static void keep_entries(struct selection *selection, struct block_reader *reader, struct selector *selector,
                         enum record_part part)
{
    size_t kept = 0, count = selection->count, entry_count = block_entry_count(reader, part);
    const uint16_t *entries = selector->values;
    bool *passes = selector->passes;

    column_gather_short(block_numbers(reader, COLUMN_ENTRIES + part), selection->rows, count,
                        selector->values);
    memset(passes, 0, entry_count);
    for (size_t i = 0; i < count; i++)
        passes[entries[i]] = true;
    for (size_t entry = 0; entry < entry_count; entry++)
        passes[entry] =
            passes[entry] &&
            filter_match_part(selector->filter, part, block_entry(reader, part, entry), selector->scratch);
    for (size_t i = 0; i < count; i++) {
        selection->rows[kept] = selection->rows[i];
        kept += passes[entries[i]];
    }
    selection->count = kept;
}

static bool matches(struct selector *selector, enum record_part part, struct span value)
{
    return selector_gave_up(selector) < SELECTOR_MAX_GIVE_UPS &&
           filter_match_part(selector->filter, part, value, selector->scratch);
}

static void keep_each(struct selection *selection, struct block_reader *reader, struct selector *selector,
                      enum record_part part)
{
    size_t kept = 0;

    for (size_t i = 0; i < selection->count; i++) {
        uint16_t row = selection->rows[i];
        selection->rows[kept] = row;
        kept += matches(selector, part, block_part(reader, part, row));
    }
    selection->count = kept;
}

/* Searches a whole chunk for the needle, and tests only the lines that hold it.
 * Returns the index in the selection of the first row past the chunk. */
static size_t keep_in_chunk(struct selection *selection, size_t next, size_t *kept,
                            struct block_reader *reader, struct selector *selector)
{
    struct block_chunk chunk = block_chunk_holding(reader, selection->rows[next], &selector->pairs);
    struct span rest = chunk.text;
    const char *hit;

    for (size_t row = chunk.first_row;
         rest.len && (hit = substring_find(rest, buffer_span(&selector->needle), selector->ignore_case));
         row++) {
        const char *before = memrchr(rest.data, '\n', (size_t)(hit - rest.data));
        const char *line = before ? before + 1 : rest.data, *end = rawmemchr(hit, '\n');
        if (before)
            row += substring_count_byte(span_make(rest.data, (size_t)(line - rest.data)), '\n');
        rest = span_after(rest, (size_t)(end + 1 - rest.data));
        while (next < selection->count && selection->rows[next] < row)
            next++;
        if (next < selection->count && selection->rows[next] == row &&
            matches(selector, PART_MESSAGE,
                    block_line_message(reader, span_make(line, (size_t)(end - line)))))
            selection->rows[(*kept)++] = selection->rows[next++];
    }
    while (next < selection->count && selection->rows[next] < chunk.end_row)
        next++;
    return next;
}

static void keep_messages(struct selection *selection, struct block_reader *reader, struct selector *selector)
{
    size_t kept = 0;

    if (!buffer_len(&selector->needle)) {
        keep_each(selection, reader, selector, PART_MESSAGE);
        return;
    }
    for (size_t next = 0; next < selection->count;)
        next = keep_in_chunk(selection, next, &kept, reader, selector);
    selection->count = kept;
}

void selection_keep_parts(struct selection *selection, struct block_reader *reader, struct selector *selector)
{
    for (int part = 0; part < RECORD_PARTS && selection->count; part++) {
        if (!filter_tests_part(selector->filter, part))
            continue;
        if (part == PART_MESSAGE)
            keep_messages(selection, reader, selector);
        else if (part == PART_PID)
            keep_each(selection, reader, selector, part);
        else
            keep_entries(selection, reader, selector, part);
    }
}

void selection_keep_jobs(struct selection *selection, struct block_reader *reader,
                         const struct job_scope *scope, struct selector *selector)
{
    if (!scope->count || !selection->count)
        return;
    struct column ids = block_numbers(reader, COLUMN_ENTRIES + PART_JOB),
                  hosts = block_numbers(reader, COLUMN_ENTRIES + PART_HOST);
    size_t id_count = block_entry_count(reader, PART_JOB), host_count = block_entry_count(reader, PART_HOST),
           kept = 0;
    uint64_t *of_id = memory_alloc(id_count + host_count, sizeof(*of_id)), *of_host = of_id + id_count;

    for (size_t entry = 1; entry < id_count; entry++)
        of_id[entry] = job_scope_of_id(scope, block_entry(reader, PART_JOB, entry));
    for (size_t entry = 1; entry < host_count; entry++)
        of_host[entry] = job_scope_of_host(scope, block_entry(reader, PART_HOST, entry), selector->scratch);
    for (size_t i = 0; i < selection->count; i++) {
        uint16_t row = selection->rows[i];
        uint64_t by_id = of_id[column_get(ids, row)], by_host = of_host[column_get(hosts, row)];
        selection->rows[kept] = row;
        kept += (by_id | by_host) && job_scope_holds(scope, by_id, by_host, block_time(reader, row));
    }
    selection->count = kept;
    free(of_id);
}
