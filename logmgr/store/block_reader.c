#include "logmgr/store/block_reader.h"

#include "common/clock.h"
#include "common/substring.h"
#include "common/text.h"
#include "server/memory.h"

#include <endian.h>
#include <errno.h>
#include <inttypes.h>

#include <xxhash.h>

struct chunk_place {
    size_t first_row, offset, len;
};

struct block_reader {
    struct libdeflate_decompressor *decompressor;
    const struct block_info *info;
    struct span data;
    bool damaged;
    bool is_inflated[BLOCK_COLUMNS];
    struct buffer inflated[BLOCK_COLUMNS];
    struct column columns[COLUMN_NAMES];

    struct chunk_place *places;
    size_t place_count, place_capacity;
    struct buffer chunk_text;
    struct block_chunk chunk;
    size_t line_row; /* the row whose line starts at line_at */
    size_t line_at;
    struct buffer message, pid;
};

struct block_reader *block_reader_create(void)
{
    struct block_reader *reader = memory_alloc(1, sizeof(*reader));

    reader->decompressor = memory_require(libdeflate_alloc_decompressor());
    return reader;
}

void block_reader_destroy(struct block_reader *reader)
{
    if (!reader)
        return;
    for (int column = 0; column < BLOCK_COLUMNS; column++)
        buffer_release(&reader->inflated[column]);
    buffer_release(&reader->chunk_text);
    buffer_release(&reader->message);
    buffer_release(&reader->pid);
    libdeflate_free_decompressor(reader->decompressor);
    free(reader->places);
    free(reader);
}

int block_reader_open(struct block_reader *reader, const struct block_info *info, struct span data,
                      struct cms_error *err)
{
    reader->info = info;
    reader->data = data;
    reader->chunk = (struct block_chunk){ 0 };
    reader->place_count = 0;
    memset(reader->is_inflated, 0, sizeof(reader->is_inflated));
    if (info->format != BLOCK_FORMAT)
        return cms_error_set(err, EPROTO,
                             "block %" PRId64 " has format %" PRId64 ", and this version reads %d", info->id,
                             info->format, BLOCK_FORMAT);
    /* A head alone is covered by its columns' own checksums. */
    reader->damaged = info->rows < 1 || info->rows > BLOCK_MAX_ROWS ||
                      info->head_bytes < BLOCK_DIRECTORY_BYTES || data.len < (size_t)info->head_bytes ||
                      (data.len > (size_t)info->head_bytes &&
                       (int64_t)(XXH3_64bits(data.data, data.len) >> 1) != info->checksum);
    return block_reader_check(reader, err);
}

int block_reader_check(const struct block_reader *reader, struct cms_error *err)
{
    return reader->damaged ? cms_error_set(err, EILSEQ, "block %" PRId64 " is damaged", reader->info->id) : 0;
}

const struct block_info *block_reader_info(const struct block_reader *reader)
{
    return reader->info;
}

/* offset counts from 1, as in SQL. */
static struct span inflate_at(struct block_reader *reader, size_t offset, size_t len, struct buffer *out)
{
    if (offset < 1 || len > reader->data.len || offset - 1 > reader->data.len - len ||
        !column_inflate(reader->decompressor, span_make(reader->data.data + offset - 1, len), out)) {
        reader->damaged = true;
        buffer_clear(out);
    }
    return buffer_span(out);
}

static struct span column_bytes(struct block_reader *reader, int column)
{
    uint32_t place[2];

    if (reader->is_inflated[column])
        return buffer_span(&reader->inflated[column]);
    reader->is_inflated[column] = true;
    memcpy(place, reader->data.data + column * sizeof(place), sizeof(place));
    return inflate_at(reader, be32toh(place[0]), be32toh(place[1]), &reader->inflated[column]);
}

static struct column entry_offsets(struct block_reader *reader, int part)
{
    struct column *offsets = &reader->columns[COLUMN_OFFSETS + part];

    if (!reader->is_inflated[COLUMN_OFFSETS + part]) {
        struct span planes = column_bytes(reader, COLUMN_OFFSETS + part);
        size_t count = planes.len / BLOCK_OFFSET_PLANES;
        reader->damaged |= count > BLOCK_MAX_ROWS + 2;
        *offsets = count < 2 || reader->damaged ? (struct column){ .count = 2 }
                                                : (struct column){ (const uint8_t *)planes.data,
                                                                   (uint32_t)count, BLOCK_OFFSET_PLANES };
    }
    return *offsets;
}

size_t block_entry_count(struct block_reader *reader, enum record_part part)
{
    return entry_offsets(reader, part).count - 1;
}

struct span block_entry(struct block_reader *reader, enum record_part part, size_t entry)
{
    struct column offsets = entry_offsets(reader, part);
    struct span names = column_bytes(reader, COLUMN_NAMES + part);
    size_t start = column_get(offsets, entry), end = column_get(offsets, entry + 1);

    if (start <= end && end <= names.len &&
        end - start <= (part == PART_FIELDS ? RECORD_FIELDS_MAX : RECORD_NAME_MAX))
        return span_after(span_make(names.data, end), start);
    reader->damaged = true;
    return span_of(NULL);
}

static bool entries_are_below(struct column entries, size_t limit)
{
    if (entries.width > 2)
        return false;
    if (entries.width == 0)
        return true;
    const uint8_t *low = entries.planes, *high = low + (entries.width - 1) * entries.count;
    uint16_t scale = entries.width == 2 ? 256 : 0, largest = 0;
    for (size_t row = 0; row < entries.count; row++) {
        uint16_t entry = (uint16_t)(high[row] * scale + low[row]);
        largest = entry > largest ? entry : largest;
    }
    return largest < limit;
}

static void load_numbers(struct block_reader *reader, enum block_column column)
{
    struct span planes = column_bytes(reader, column);
    uint32_t rows = (uint32_t)reader->info->rows;
    struct column numbers = { (const uint8_t *)planes.data, rows, (uint32_t)(planes.len / rows) };

    if (planes.len % rows || numbers.width > 8 ||
        (column >= COLUMN_ENTRIES &&
         !entries_are_below(numbers, block_entry_count(reader, column - COLUMN_ENTRIES)))) {
        reader->damaged = true;
        numbers.width = 0;
    }
    reader->columns[column] = numbers;
}

struct column block_numbers(struct block_reader *reader, enum block_column column)
{
    if (!reader->is_inflated[column])
        load_numbers(reader, column);
    return reader->columns[column];
}

static uint64_t number_at(struct block_reader *reader, enum block_column column, size_t row)
{
    return column_get(block_numbers(reader, column), row);
}

int64_t block_time(struct block_reader *reader, size_t row)
{
    return block_time_of(reader->info, number_at(reader, COLUMN_TIME, row));
}

int64_t block_received(struct block_reader *reader, size_t row)
{
    uint64_t seconds = (uint64_t)reader->info->received_base + number_at(reader, COLUMN_RECEIVED, row);

    if (reader->info->received_follows)
        seconds += (uint64_t)(block_time(reader, row) / USEC_PER_SEC);
    return (int64_t)(seconds * USEC_PER_SEC);
}

/* Takes the next number off a JSON text of nested arrays. */
static bool next_number(struct span *text, size_t *number)
{
    while (text->len && (*text->data < '0' || *text->data > '9'))
        *text = span_after(*text, 1);
    bool found = text->len > 0;
    for (*number = 0; text->len && *text->data >= '0' && *text->data <= '9'; *text = span_after(*text, 1))
        *number = *number * 10 + (size_t)(*text->data - '0');
    return found;
}

static void load_chunk_places(struct block_reader *reader)
{
    struct span list = column_bytes(reader, COLUMN_CHUNKS);
    struct chunk_place place;

    while (next_number(&list, &place.first_row) && next_number(&list, &place.offset) &&
           next_number(&list, &place.len)) {
        reader->places =
            memory_grow(reader->places, reader->place_count, &reader->place_capacity, sizeof(place));
        reader->places[reader->place_count++] = place;
    }
}

/* Sets the rows of the chunk that holds a row. Returns its number plus 1, or 0 if the list has none. */
static size_t find_chunk(struct block_reader *reader, size_t row, struct block_chunk *chunk)
{
    size_t next = 0;

    if (!reader->is_inflated[COLUMN_CHUNKS])
        load_chunk_places(reader);
    while (next < reader->place_count && reader->places[next].first_row <= row)
        next++;
    *chunk = (struct block_chunk){ .first_row = next ? reader->places[next - 1].first_row : 0,
                                   .end_row = next < reader->place_count ? reader->places[next].first_row
                                                                         : (size_t)reader->info->rows };
    return next;
}

struct block_chunk block_chunk_of(struct block_reader *reader, size_t row)
{
    struct block_chunk *chunk = &reader->chunk;

    if (row >= chunk->first_row && row < chunk->end_row)
        return *chunk;
    size_t found = find_chunk(reader, row, chunk);
    if (found)
        chunk->text = inflate_at(reader, (size_t)reader->info->head_bytes + reader->places[found - 1].offset,
                                 reader->places[found - 1].len, &reader->chunk_text);
    if (!chunk->text.len || substring_count_byte(chunk->text, '\n') != chunk->end_row - chunk->first_row ||
        chunk->text.data[chunk->text.len - 1] != '\n') {
        reader->damaged = true;
        chunk->text = span_of(NULL);
    }
    reader->line_row = chunk->first_row;
    reader->line_at = 0;
    return *chunk;
}

struct block_chunk block_chunk_holding(struct block_reader *reader, size_t row, const struct pair_map *pairs)
{
    struct span maps = column_bytes(reader, COLUMN_PAIRS);
    struct block_chunk chunk;
    size_t found = find_chunk(reader, row, &chunk);

    if (found && found <= maps.len / sizeof(*pairs) &&
        !pair_map_holds((const struct pair_map *)maps.data + found - 1, pairs))
        return chunk;
    return block_chunk_of(reader, row);
}

struct span block_line_message(struct block_reader *reader, struct span line)
{
    size_t opening = line.len && line.data[0] == '[' ? 2 : 1;

    if (line.len < opening + 2) {
        reader->damaged = true;
        return span_of(NULL);
    }
    struct span encoded = span_make(line.data + opening, line.len - opening - 2);
    if (!memchr(encoded.data, '\\', encoded.len))
        return encoded;
    buffer_clear(&reader->message);
    text_decode_json(&reader->message, encoded);
    memory_require_buffer(&reader->message);
    return buffer_span(&reader->message);
}

static struct span message_at(struct block_reader *reader, size_t row)
{
    struct block_chunk chunk = block_chunk_of(reader, row);
    const char *line, *end;

    if (!chunk.text.len)
        return chunk.text;
    if (row < reader->line_row) {
        reader->line_row = chunk.first_row;
        reader->line_at = 0;
    }
    do {
        line = chunk.text.data + reader->line_at;
        end = rawmemchr(line, '\n'); /* the chunk was checked to have a line for each row */
        reader->line_at += (size_t)(end - line) + 1;
    } while (reader->line_row++ < row);
    return block_line_message(reader, span_make(line, (size_t)(end - line)));
}

struct span block_part(struct block_reader *reader, enum record_part part, size_t row)
{
    if (part == PART_MESSAGE)
        return message_at(reader, row);
    uint64_t pid = part == PART_PID ? number_at(reader, COLUMN_PID, row) : 0;
    if (pid) {
        buffer_clear(&reader->pid);
        buffer_add_number(&reader->pid, pid - 1);
        return buffer_span(&reader->pid);
    }
    size_t entry = number_at(reader, COLUMN_ENTRIES + part, row);
    return entry ? block_entry(reader, part, entry) : span_of(NULL);
}

void block_record_head(struct block_reader *reader, size_t row, struct record *record)
{
    uint64_t source = number_at(reader, COLUMN_SOURCE, row);

    record->time = block_time(reader, row);
    record->received = block_received(reader, row);
    record->count = (uint32_t)number_at(reader, COLUMN_REPEATS, row) + 1;
    record->priority = (uint8_t)number_at(reader, COLUMN_PRIORITY, row);
    record->source = (uint8_t)(source & BLOCK_SOURCE);
    record->trusted = source & BLOCK_TRUSTED;
    record->imported = source & BLOCK_IMPORTED;
    record->cname = span_of(NULL);
    for (int part = 0; part < BLOCK_NAMED_PARTS; part++)
        record->parts[part] = block_part(reader, part, row);
}

void block_record(struct block_reader *reader, size_t row, struct record *record)
{
    block_record_head(reader, row, record);
    record->message = message_at(reader, row);
}

/* One stable pass of a radix sort, by one byte plane. */
static void sort_by_plane(const uint8_t *plane, const uint16_t *rows, size_t count, uint16_t *sorted)
{
    uint32_t starts[257] = { 0 };

    for (size_t i = 0; i < count; i++)
        starts[plane[rows[i]] + 1]++;
    for (size_t byte = 1; byte < 256; byte++)
        starts[byte] += starts[byte - 1];
    for (size_t i = 0; i < count; i++)
        sorted[starts[plane[rows[i]]]++] = rows[i];
}

void block_sort_rows(struct block_reader *reader, uint16_t *rows, size_t count)
{
    const struct column keys[] = { block_numbers(reader, COLUMN_TIE), block_numbers(reader, COLUMN_TIME) };
    uint16_t *sorted = memory_alloc(count, sizeof(*sorted));

    for (size_t key = 0; key < ARRAY_SIZE(keys) && count > 1; key++) {
        for (size_t plane = 0; plane < keys[key].width; plane++) {
            sort_by_plane(keys[key].planes + plane * keys[key].count, rows, count, sorted);
            memcpy(rows, sorted, count * sizeof(*rows));
        }
    }
    free(sorted);
}
