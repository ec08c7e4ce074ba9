/* block.h - the format of a block: records stored column by column in one row of the table block.
 *
 * The data starts with a directory: for each column its 1-based offset and its length, as big-endian 32-bit
 * numbers. The columns follow, each in the format of SQL's COMPRESS(), and then the chunks of messages.
 * The views in sql/ read the same bytes, so the two change together. */
#ifndef LOGMGR_STORE_BLOCK_H
#define LOGMGR_STORE_BLOCK_H

#include "common/record.h"

enum {
    BLOCK_FORMAT = 1,
    BLOCK_MAX_ROWS = 32768,
    /* Of all its records' text. It keeps what SQL inflates, even in hex, under the default packet limit. */
    BLOCK_MAX_BYTES = 4 << 20,
    BLOCK_FULL_WEIGHT = BLOCK_MAX_ROWS,
    /* A chunk ends once it has this many bytes: a search inflates only the chunks that hold its rows. */
    BLOCK_CHUNK_BYTES = 64 << 10,
    BLOCK_NAMED_PARTS = PART_MESSAGE, /* the parts before the message are kept in dictionaries */
    BLOCK_LAST_DAY = 2932000,         /* SQL's dates end with the year 9999 */
    BLOCK_SOURCE = 0x1f,
    BLOCK_IMPORTED = 0x40,
    BLOCK_TRUSTED = 0x80,
};

/* A column of numbers holds the lowest byte of every row, then the next byte of every row, and so on for as
 * many bytes as its largest number needs. A column of zeros is empty. */
enum block_column {
    COLUMN_TIME,     /* (time - min_time) / time_unit */
    COLUMN_RECEIVED, /* seconds, less received_base, and less time's seconds if received_follows */
    COLUMN_REPEATS,  /* count - 1 */
    COLUMN_PRIORITY,
    COLUMN_SOURCE, /* plus BLOCK_IMPORTED and BLOCK_TRUSTED */
    COLUMN_TIE,    /* how many rows with the same time came before it */
    COLUMN_PID,    /* a plain decimal pid plus 1; any other is in the pid's dictionary */
    /* Then for each named part: the rows' entry numbers. Entry 0 is the empty string. */
    COLUMN_ENTRIES,
    /* Then for each: where its entries start, and where the last one ends, always in three byte planes. */
    COLUMN_OFFSETS = COLUMN_ENTRIES + BLOCK_NAMED_PARTS,
    /* Then for each: the entries' bytes. */
    COLUMN_NAMES = COLUMN_OFFSETS + BLOCK_NAMED_PARTS,
    /* JSON: [[first row, 1-based offset after the head, length], ...]. A chunk is a JSON array of messages,
     * one a line, as text_encode_json() writes them. */
    COLUMN_CHUNKS = COLUMN_NAMES + BLOCK_NAMED_PARTS,
    /* A pair_map of each chunk's text. Empty in a block of one chunk, where it would not repay its size. */
    COLUMN_PAIRS,
    BLOCK_COLUMNS
};

enum {
    BLOCK_DIRECTORY_BYTES = 8 * BLOCK_COLUMNS,
    BLOCK_OFFSET_PLANES = 3
};

/* A block's row in the catalogue. */
struct block_info {
    int64_t id;  /* rises with arrival; a merged block takes that of its first source */
    int64_t day; /* of arrival, counted from 1970 */
    int64_t format;
    int64_t checksum;   /* of the data; with the id it names one version of a block */
    int64_t head_bytes; /* the directory and columns: all but the chunks */
    int64_t rows;
    int64_t total;  /* the sum of the rows' counts */
    int64_t weight; /* how full it is, by rows or by bytes */
    int64_t min_time, max_time, time_unit;
    int64_t min_received, max_received; /* seconds */
    int64_t received_base, received_follows;
    int64_t severities, sources; /* a bit for each that occurs */
};

/* The time that a number of COLUMN_TIME stands for. */
static inline int64_t block_time_of(const struct block_info *info, uint64_t number)
{
    return (int64_t)((uint64_t)info->min_time + number * (uint64_t)info->time_unit);
}

/* Zeroed at first, and reusable. */
struct block {
    struct block_info info;
    struct buffer words; /* see word_filter.h */
    struct buffer data;
};

static inline void block_release(struct block *block)
{
    buffer_release(&block->words);
    buffer_release(&block->data);
}

#endif
