/* window.h - the records of one block to be, in arrival order, with repeats folded. One thread at a time. */
#ifndef LOGMGR_STORE_WINDOW_H
#define LOGMGR_STORE_WINDOW_H

#include "common/string_table.h"
#include "logmgr/store/block.h"

struct window_row {
    int64_t time;
    int64_t received; /* seconds */
    uint32_t count;
    uint32_t message_at, message_len;
    /* A repeat is equal in all that follows. */
    uint32_t pid;
    uint16_t entries[BLOCK_NAMED_PARTS];
    uint8_t priority, source;
};

struct window {
    struct window_row *rows;
    size_t row_count;
    size_t bytes;           /* of all the rows' text */
    size_t folded;          /* records that only raised a count */
    struct buffer messages; /* each followed by a newline, so that no word spans two */
    struct string_table names[BLOCK_NAMED_PARTS];
    struct window_slot *latest; /* by host and program */
};

struct window *window_create(void);
void window_destroy(struct window *window);

/* Whether any one more record might not fit. */
bool window_is_full(const struct window *window);
/* Copies a settled record. The caller keeps the window within BLOCK_MAX_ROWS. */
void window_add(struct window *window, const struct record *record, bool fold);
void window_clear(struct window *window);

#endif
