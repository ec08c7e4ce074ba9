/* storage.c - records come back from the journal, blocks and a relay's batches and waybill, and damage does
 * no harm. */
#include "tests/fuzz/fuzz.h"

#include "common/record_json.h"
#include "logmgr/journal/marks.h"
#include "logmgr/journal/record_codec.h"
#include "logmgr/relay/outbox.h"
#include "logmgr/relay/wire.h"
#include "logmgr/store/block_encoder.h"
#include "logmgr/store/block_reader.h"
#include "server/memory.h"

#include <endian.h>

#include <xxhash.h>

static const struct journal_settings journal_settings = { "journal", 64 << 20, 64 << 20, USEC_PER_DAY };

/* A frame for each line. */
static void write_journal(struct span lines)
{
    struct journal *journal = memory_require(journal_open(&journal_settings, NULL));
    struct journal_batch batch = { 0 };
    struct record_scratch scratch = { 0 };
    struct journal_mark mark = { .kind = JOURNAL_MARK_COUNTER, .key = span_of("client") };

    for (struct record record; fuzz_take_record(&lines, &record, &scratch);) {
        mark.counter++;
        journal_batch_add(&batch, &record);
        CHECK(journal_append(journal, &batch, &mark, NULL, NULL) == 0);
    }
    journal_close(journal);
    journal_batch_release(&batch);
    record_scratch_release(&scratch);
}

/* What is read was written, in that order. Returns whether all of it was read. */
static bool read_journal(struct journal *journal, struct span lines)
{
    struct journal_reader *reader = journal_reader_open(journal, 0);
    struct record_scratch scratch = { 0 };
    struct record read, written;
    struct cms_error err;
    bool is_whole = true;

    for (enum journal_read got; (got = journal_read(reader, &read, &err)) != JOURNAL_IDLE;) {
        CHECK(got != JOURNAL_ERROR);
        while (got == JOURNAL_RECORD) {
            CHECK(fuzz_take_record(&lines, &written, &scratch));
            if (fuzz_records_equal(&read, &written))
                break;
            is_whole = false;
        }
    }
    journal_reader_close(reader);
    record_scratch_release(&scratch);
    return is_whole && !lines.len;
}

void fuzz_journal(struct span input)
{
    struct span edits = fuzz_take_edits(&input);
    struct marks marks = { 0 };

    write_journal(input);
    if (edits.len)
        fuzz_damage_folder("journal/*", edits);
    struct journal *journal = journal_open(&journal_settings, &(struct cms_error){ "" });
    CHECK((journal && read_journal(journal, input)) || edits.len);
    if (journal)
        journal_close(journal);
    fuzz_remove("journal/*");
    marks_apply(&marks, edits);
    marks_release(&marks);
}

/* Reads all that a search might. */
static void read_block(struct block_reader *reader, const struct block *block)
{
    struct buffer out = { 0 };
    struct record record;

    if (block_reader_open(reader, &block->info, buffer_span(&block->data), NULL) < 0)
        return;
    size_t count = (size_t)block->info.rows;
    uint16_t *rows = memory_alloc(count, sizeof(*rows));
    for (size_t row = 0; row < count; row++)
        rows[row] = (uint16_t)row;
    block_sort_rows(reader, rows, count);
    for (size_t i = 0; i < count; i++) {
        block_chunk_holding(reader, rows[i], &(struct pair_map){ 0 });
        block_record(reader, rows[i], &record);
        record_add_json_line(&out, &record);
    }
    buffer_release(&out);
    free(rows);
}

/* The first byte chooses a column, whose inflated bytes are edited, or else the stored bytes. */
static void damage_block(struct block *block, struct span edits)
{
    static struct libdeflate_compressor *compressor;
    static struct libdeflate_decompressor *decompressor;
    size_t column = (uint8_t)take_bytes(&edits, 1).data[0] % (BLOCK_COLUMNS + 8);
    struct buffer *data = &block->data, bytes = { 0 };
    uint32_t place[2];

    if (!compressor) {
        compressor = libdeflate_alloc_compressor(1);
        decompressor = libdeflate_alloc_decompressor();
    }
    if (column < BLOCK_COLUMNS) {
        memcpy(place, buffer_data(data) + column * sizeof(place), sizeof(place));
        CHECK(column_inflate(
            decompressor, span_make(buffer_data(data) + be32toh(place[0]) - 1, be32toh(place[1])), &bytes));
        if (!buffer_len(&bytes) || edits.len % 3)
            buffer_add_span(&bytes, edits);
        fuzz_apply_edits(edits, &bytes);
        size_t end = buffer_len(data);
        column_compress(compressor, buffer_span(&bytes), data);
        place[0] = htobe32((uint32_t)end + 1);
        place[1] = htobe32((uint32_t)(buffer_len(data) - end));
        memcpy(buffer_data(data) + column * sizeof(place), place, sizeof(place));
    } else {
        fuzz_apply_edits(edits, data);
    }
    block->info.checksum = (int64_t)(XXH3_64bits(buffer_data(data), buffer_len(data)) >> 1);
    buffer_release(&bytes);
}

/* A sum, since a block has its own order. */
static uint64_t hash_of(const struct record *record)
{
    struct buffer bytes = { 0 };

    record_encode(&bytes, record);
    uint64_t hash = XXH3_64bits(buffer_data(&bytes), buffer_len(&bytes));
    buffer_release(&bytes);
    return hash;
}

void fuzz_block(struct span input)
{
    static struct window *window;
    static struct block_encoder *encoder;
    struct span edits = fuzz_take_edits(&input);
    struct record_scratch scratch = { 0 };
    struct block block = { 0 };
    struct record record;
    uint64_t hash_sum = 0;

    if (!window) {
        window = window_create();
        encoder = block_encoder_create();
    }
    window_clear(window);
    while (!window_is_full(window) && fuzz_take_record(&input, &record, &scratch)) {
        window_add(window, &record, false);
        hash_sum += hash_of(&record);
    }
    record_scratch_release(&scratch);
    if (!window->row_count)
        return;
    struct block_reader *reader = block_reader_create();
    block_encode(encoder, window, &block);
    CHECK(block_reader_open(reader, &block.info, buffer_span(&block.data), NULL) == 0);
    for (size_t row = 0; row < window->row_count; row++) {
        block_record(reader, row, &record);
        hash_sum -= hash_of(&record);
    }
    CHECK(hash_sum == 0 && block_reader_check(reader, NULL) == 0);
    if (edits.len)
        damage_block(&block, edits);
    read_block(reader, &block);
    block_reader_destroy(reader);
    block_release(&block);
}

/* Whatever decodes is the only spelling of its record, and can be settled. */
static void check_batch(struct span bytes)
{
    char *copy = fuzz_copy(bytes);
    struct span rest = span_make(copy, bytes.len);
    struct record_scratch scratch = { 0 };
    struct buffer again = { 0 };

    for (struct record record; record_decode(&rest, &record);) {
        record_encode(&again, &record);
        record.received = FUZZ_NOW;
        record.fields = span_of(NULL); /* the parent checks them itself */
        record_settle(&record, &scratch);
        fuzz_check_record(&record);
    }
    CHECK(span_equal(buffer_span(&again), span_make(copy, bytes.len - rest.len)));
    buffer_release(&again);
    record_scratch_release(&scratch);
    free(copy);
}

void fuzz_relay(struct span input)
{
    struct span edits = fuzz_take_edits(&input);
    struct buffer records = { 0 }, body = { 0 }, unpacked = { 0 };
    struct record_scratch scratch = { 0 };

    for (struct record record; fuzz_take_record(&input, &record, &scratch);)
        record_encode(&records, &record);
    fuzz_apply_edits(edits, &records);
    wire_pack(buffer_span(&records), &body);
    CHECK(wire_unpack(buffer_span(&body), &unpacked, NULL) == 0);
    CHECK(span_equal(buffer_span(&records), buffer_span(&unpacked)));
    check_batch(buffer_span(&unpacked));
    fuzz_apply_edits(edits, &body);
    if (wire_unpack(buffer_span(&body), &unpacked, NULL) == 0)
        check_batch(buffer_span(&unpacked));
    buffer_release(&records);
    buffer_release(&body);
    buffer_release(&unpacked);
    record_scratch_release(&scratch);
}

/* Leaves a batch that its parent may have, and gives its body. */
static void park_a_batch(struct journal *journal, struct buffer *body)
{
    struct outbox *outbox = memory_require(outbox_open(journal, ".", NULL));
    struct outbox_batch batch = { 0 };

    if (outbox_cut(outbox, 1, &batch, &(struct cms_error){ "" }) == 1)
        outbox_park(outbox, &batch);
    *body = batch.body;
    outbox_close(outbox);
}

/* With a correct checksum, like a waybill that belongs to another copy of the journal. */
static void forge_waybill(struct journal *journal, struct span edits)
{
    struct buffer bytes = { 0 };
    struct folder folder;
    struct waybill waybill;

    CHECK(folder_open(&folder, "outbox", "the outbox", "fuzzer", NULL) == 0);
    CHECK(waybill_load(&folder, journal_id(journal), &waybill, NULL) == 0);
    buffer_add(&bytes, &waybill, sizeof(waybill));
    fuzz_apply_edits(edits, &bytes);
    memcpy(&waybill, buffer_data(&bytes), sizeof(waybill));
    CHECK(waybill_save(&folder, &waybill, NULL) == 0);
    folder_close(&folder);
    buffer_release(&bytes);
}

/* Returns how many of the batches that were under way had that body. */
static size_t deliver_parcels(struct outbox *outbox, struct span body)
{
    struct parcel parcels[WAYBILL_PARCELS];
    struct outbox_batch batch = { 0 };
    size_t count = outbox_list(outbox, parcels), same = 0;

    for (size_t i = 0; i < count; i++) {
        batch.parcel = parcels[i];
        CHECK(outbox_load(outbox, &batch, &(struct cms_error){ "" }) == 0);
        same += span_equal(buffer_span(&batch.body), body);
        outbox_delivered(outbox, &batch);
    }
    CHECK(outbox_list(outbox, parcels) == 0);
    buffer_release(&batch.body);
    return same;
}

/* Edits after a "=" are forged. The others damage the waybill or the batch; one byte of that loses nothing.
 */
void fuzz_waybill(struct span input)
{
    struct span edits = fuzz_take_edits(&input);
    bool is_forged = take_char(&edits, '=');
    bool is_slight = !is_forged && edits.len <= 4 && (uint8_t)take_peek(edits) < 16;
    struct cms_error err = { "" };
    struct buffer body;

    write_journal(input);
    struct journal *journal = memory_require(journal_open(&journal_settings, NULL));
    park_a_batch(journal, &body);
    if (is_forged)
        forge_waybill(journal, edits);
    else if (edits.len)
        fuzz_damage_folder("outbox/*", edits);
    struct outbox *outbox = outbox_open(journal, ".", &err);
    CHECK(outbox || (!is_slight && strstr(err.text, "waybill")));
    size_t found = outbox ? deliver_parcels(outbox, buffer_span(&body)) : 0;
    CHECK(!is_slight || found == (input.len > 0));
    outbox_close(outbox);
    journal_close(journal);
    fuzz_remove("journal/*");
    fuzz_remove("outbox/*");
    buffer_release(&body);
}
