/* block_reader.h - reads one block after another, inflating only what is asked for. One thread at a time.
 * Errors: damage may come to light at any call, which then gives zeros or empty text. So a caller reads
 * freely and asks block_reader_check() before it believes what it got. */
#ifndef LOGMGR_STORE_BLOCK_READER_H
#define LOGMGR_STORE_BLOCK_READER_H

#include "logmgr/store/block.h"
#include "logmgr/store/column.h"
#include "logmgr/store/pair_map.h"

struct block_reader;

struct block_reader *block_reader_create(void);
void block_reader_destroy(struct block_reader *reader);

/* Borrows info and data, which may be the head alone if no message will be read. */
int block_reader_open(struct block_reader *reader, const struct block_info *info, struct span data,
                      struct cms_error *err);
/* Fails, naming the block, if anything read so far was damaged. */
int block_reader_check(const struct block_reader *reader, struct cms_error *err);
const struct block_info *block_reader_info(const struct block_reader *reader);

/* A column with a number for each row. Entry numbers are all below block_entry_count(). */
struct column block_numbers(struct block_reader *reader, enum block_column column);
int64_t block_time(struct block_reader *reader, size_t row);
int64_t block_received(struct block_reader *reader, size_t row);

size_t block_entry_count(struct block_reader *reader, enum record_part part);
struct span block_entry(struct block_reader *reader, enum record_part part, size_t entry);

/* Any part of a row. A pid or message is valid until the next of its kind is read. Messages are quickest in
 * rising order. */
struct span block_part(struct block_reader *reader, enum record_part part, size_t row);
void block_record(struct block_reader *reader, size_t row, struct record *record);
/* All but the message. */
void block_record_head(struct block_reader *reader, size_t row, struct record *record);

/* The chunk that holds a row, still encoded: each message is a line of it. Valid until another is read. */
struct block_chunk {
    size_t first_row, end_row;
    struct span text;
};

struct block_chunk block_chunk_of(struct block_reader *reader, size_t row);
/* The same, but left without text if it lacks one of the pairs. */
struct block_chunk block_chunk_holding(struct block_reader *reader, size_t row, const struct pair_map *pairs);
/* The message on a line of a chunk, given without its newline. */
struct span block_line_message(struct block_reader *reader, struct span line);

/* Sorts rows by time, and those with equal times by arrival. */
void block_sort_rows(struct block_reader *reader, uint16_t *rows, size_t count);

#endif
