/* row_order.h - the order of a block's rows and dictionaries, chosen so that like lies beside like. */
#ifndef LOGMGR_STORE_ROW_ORDER_H
#define LOGMGR_STORE_ROW_ORDER_H

#include "logmgr/store/window.h"

struct row_order {
    /* The window's rows by program, priority, host and arrival. */
    uint16_t rows[BLOCK_MAX_ROWS];
    /* For each of the window's rows, how many with the same time came before it. */
    uint16_t ties[BLOCK_MAX_ROWS];
    /* For each part: the window's entries in stored order, and each one's place in that order. */
    uint16_t entries[BLOCK_NAMED_PARTS][BLOCK_MAX_ROWS + 1];
    uint16_t places[BLOCK_NAMED_PARTS][BLOCK_MAX_ROWS + 1];
};

void row_order_compute(struct row_order *order, const struct window *window);

#endif
