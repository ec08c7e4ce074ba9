#include "logmgr/store/block_encoder.h"

#include "common/clock.h"
#include "common/filter.h"
#include "common/text.h"
#include "logmgr/store/column.h"
#include "logmgr/store/pair_map.h"
#include "logmgr/store/row_order.h"
#include "logmgr/store/word_filter.h"
#include "server/memory.h"

#include <endian.h>
#include <sys/param.h>

#include <xxhash.h>

/* Level 9 makes text 5% smaller for ten times the work. Byte planes gain little from any search. */
enum {
    TEXT_LEVEL = 6,
    NUMBER_LEVEL = 2
};

/* Sorted rows have their messages all over the window. */
enum {
    PREFETCH_ROWS = 8
};

struct block_encoder {
    struct libdeflate_compressor *for_text, *for_numbers;
    struct word_set words;
    struct buffer plain, chunks, chunk_list, pairs;
    const struct window *window;
    struct block *block;
    struct row_order order;
    struct window_row rows[BLOCK_MAX_ROWS]; /* in stored order */
    uint64_t numbers[BLOCK_MAX_ROWS + 2];
};

struct block_encoder *block_encoder_create(void)
{
    struct block_encoder *encoder = memory_alloc(1, sizeof(*encoder));

    encoder->for_text = memory_require(libdeflate_alloc_compressor(TEXT_LEVEL));
    encoder->for_numbers = memory_require(libdeflate_alloc_compressor(NUMBER_LEVEL));
    return encoder;
}

void block_encoder_destroy(struct block_encoder *encoder)
{
    if (!encoder)
        return;
    libdeflate_free_compressor(encoder->for_text);
    libdeflate_free_compressor(encoder->for_numbers);
    word_set_release(&encoder->words);
    buffer_release(&encoder->plain);
    buffer_release(&encoder->chunks);
    buffer_release(&encoder->chunk_list);
    buffer_release(&encoder->pairs);
    free(encoder);
}

static void summarize(const struct window *window, struct block_info *info)
{
    int64_t min_lag = INT64_MAX, max_lag = INT64_MIN;

    *info = (struct block_info){ .format = BLOCK_FORMAT,
                                 .rows = (int64_t)window->row_count,
                                 .min_time = INT64_MAX,
                                 .time_unit = USEC_PER_SEC,
                                 .min_received = INT64_MAX };
    for (const struct window_row *row = window->rows; row < window->rows + window->row_count; row++) {
        int64_t lag = row->received - row->time / USEC_PER_SEC;
        min_lag = MIN(min_lag, lag);
        max_lag = MAX(max_lag, lag);
        info->min_time = MIN(info->min_time, row->time);
        info->max_time = MAX(info->max_time, row->time);
        info->min_received = MIN(info->min_received, row->received);
        info->max_received = MAX(info->max_received, row->received);
        while (info->time_unit > 1 && row->time % info->time_unit)
            info->time_unit /= 1000;
        info->total += row->count;
        info->severities |= 1 << row->priority % RECORD_SEVERITIES;
        info->sources |= 1 << (row->source & BLOCK_SOURCE);
    }
    /* Live records arrive just after their stamps; replayed ones arrive together. */
    info->received_follows = max_lag - min_lag < info->max_received - info->min_received;
    info->received_base = info->received_follows ? min_lag : info->min_received;
    info->day = info->min_received / (USEC_PER_DAY / USEC_PER_SEC);
    info->weight = MAX(info->rows, (int64_t)howmany(window->bytes, BLOCK_MAX_BYTES / BLOCK_FULL_WEIGHT));
}

static void put_column(struct block_encoder *encoder, int column, struct libdeflate_compressor *compressor,
                       const struct buffer *plain)
{
    struct buffer *data = &encoder->block->data;
    size_t start = buffer_len(data);

    memory_require_buffer(plain);
    column_compress_planes(compressor, buffer_span(plain),
                           column < COLUMN_ENTRIES ? encoder->window->row_count : 0, data);
    uint32_t place[2] = { htobe32((uint32_t)start + 1), htobe32((uint32_t)(buffer_len(data) - start)) };
    memcpy((char *)memory_require(buffer_data(data)) + column * sizeof(place), place, sizeof(place));
}

static void put_numbers(struct block_encoder *encoder, int column, size_t count, size_t min_planes)
{
    column_split(encoder->numbers, count, min_planes, &encoder->plain);
    put_column(encoder, column, encoder->for_numbers, &encoder->plain);
}

static uint64_t row_number(const struct block_encoder *encoder, int column, size_t place)
{
    const struct window_row *row = &encoder->rows[place];
    const struct block_info *info = &encoder->block->info;
    int64_t elapsed = row->time - info->min_time;

    switch (column) {
    case COLUMN_TIME:
        return (uint64_t)(info->time_unit == 1 ? elapsed : elapsed / info->time_unit);
    case COLUMN_RECEIVED:
        return (uint64_t)(row->received - info->received_base -
                          (info->received_follows ? row->time / USEC_PER_SEC : 0));
    case COLUMN_REPEATS:
        return row->count - 1;
    case COLUMN_PRIORITY:
        return row->priority;
    case COLUMN_SOURCE:
        return row->source;
    case COLUMN_TIE:
        return encoder->order.ties[encoder->order.rows[place]];
    default:
        return row->pid;
    }
}

static void put_dictionary(struct block_encoder *encoder, int part)
{
    const struct string_table *names = &encoder->window->names[part];
    size_t rows = names->count > 1 ? encoder->window->row_count : 0;

    for (size_t i = 0; i < rows; i++)
        encoder->numbers[i] = encoder->order.places[part][encoder->rows[i].entries[part]];
    put_numbers(encoder, COLUMN_ENTRIES + part, rows, 0);

    buffer_clear(&encoder->plain);
    for (size_t i = 0; i < names->count; i++) {
        encoder->numbers[i] = buffer_len(&encoder->plain);
        buffer_add_span(&encoder->plain, string_table_get(names, encoder->order.entries[part][i]));
    }
    encoder->numbers[names->count] = buffer_len(&encoder->plain);
    put_column(encoder, COLUMN_NAMES + part, encoder->for_text, &encoder->plain);
    put_numbers(encoder, COLUMN_OFFSETS + part, names->count + 1, rows ? BLOCK_OFFSET_PLANES : 0);
}

/* Compresses the messages from a row on, until the chunk is full. Returns the row after its last. */
static size_t add_chunk(struct block_encoder *encoder, size_t first)
{
    const char *messages = buffer_data(&encoder->window->messages);
    struct buffer *plain = &encoder->plain;
    size_t next = first, start = buffer_len(&encoder->chunks);

    buffer_clear(plain);
    buffer_add_text(plain, "[\"");
    for (; next < encoder->window->row_count && buffer_len(plain) < BLOCK_CHUNK_BYTES; next++) {
        const struct window_row *row = &encoder->rows[next];
        if (next + PREFETCH_ROWS < encoder->window->row_count) {
            __builtin_prefetch(messages + row[PREFETCH_ROWS].message_at);
            __builtin_prefetch(messages + row[PREFETCH_ROWS].message_at + row[PREFETCH_ROWS].message_len);
        }
        text_encode_json(plain, span_make(messages + row->message_at, row->message_len));
        buffer_add(plain, "\",\n\"", 4);
    }
    buffer_truncate(plain, buffer_len(plain) - 3);
    buffer_add_text(plain, "]\n");
    memory_require_buffer(plain);
    column_compress(encoder->for_text, buffer_span(plain), &encoder->chunks);
    if (first > 0 || next < encoder->window->row_count) {
        struct pair_map pairs = { 0 };
        pair_map_add(&pairs, buffer_span(plain));
        buffer_add(&encoder->pairs, &pairs, sizeof(pairs));
    }
    buffer_printf(&encoder->chunk_list, "%c[%zu,%zu,%zu]", first ? ',' : '[', first, start + 1,
                  buffer_len(&encoder->chunks) - start);
    return next;
}

static void put_messages(struct block_encoder *encoder)
{
    struct block *block = encoder->block;

    buffer_clear(&encoder->chunks);
    buffer_clear(&encoder->chunk_list);
    buffer_clear(&encoder->pairs);
    for (size_t row = 0; row < encoder->window->row_count;)
        row = add_chunk(encoder, row);
    buffer_add_char(&encoder->chunk_list, ']');
    put_column(encoder, COLUMN_CHUNKS, encoder->for_numbers, &encoder->chunk_list);
    put_column(encoder, COLUMN_PAIRS, encoder->for_text, &encoder->pairs);
    block->info.head_bytes = (int64_t)buffer_len(&block->data);
    buffer_add_span(&block->data, buffer_span(&encoder->chunks));
}

static void put_words(struct block_encoder *encoder)
{
    static const enum record_part listed[] = { PART_HOST, PART_PROGRAM, PART_TYPE, PART_JOB };
    char key[RECORD_NAME_MAX];

    word_set_add_text(&encoder->words, buffer_span(&encoder->window->messages));
    for (size_t i = 0; i < ARRAY_SIZE(listed); i++) {
        const struct string_table *names = &encoder->window->names[listed[i]];
        for (uint32_t entry = 0; entry < names->count; entry++) {
            struct span name = string_table_get(names, entry);
            word_set_add(
                &encoder->words,
                word_hash_name(listed[i], listed[i] == PART_HOST ? filter_host_key(name, key) : name));
        }
    }
    word_set_finish(&encoder->words, &encoder->block->words);
}

void block_encode(struct block_encoder *encoder, const struct window *window, struct block *block)
{
    static const char empty_directory[BLOCK_DIRECTORY_BYTES];

    encoder->window = window;
    encoder->block = block;
    summarize(window, &block->info);
    row_order_compute(&encoder->order, window);
    for (size_t i = 0; i < window->row_count; i++)
        encoder->rows[i] = window->rows[encoder->order.rows[i]];

    buffer_clear(&block->data);
    buffer_add(&block->data, empty_directory, sizeof(empty_directory));
    for (int column = 0; column < COLUMN_ENTRIES; column++) {
        for (size_t i = 0; i < window->row_count; i++)
            encoder->numbers[i] = row_number(encoder, column, i);
        put_numbers(encoder, column, window->row_count, 0);
    }
    for (int part = 0; part < BLOCK_NAMED_PARTS; part++)
        put_dictionary(encoder, part);
    put_messages(encoder);
    put_words(encoder);
    memory_require_buffer(&block->data);
    block->info.checksum = (int64_t)(XXH3_64bits(buffer_data(&block->data), buffer_len(&block->data)) >> 1);
}
