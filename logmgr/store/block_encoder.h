/* block_encoder.h - turns a window into a block. One thread at a time for each encoder. */
#ifndef LOGMGR_STORE_BLOCK_ENCODER_H
#define LOGMGR_STORE_BLOCK_ENCODER_H

#include "logmgr/store/window.h"

struct block_encoder;

struct block_encoder *block_encoder_create(void);
void block_encoder_destroy(struct block_encoder *encoder);

/* The window has at least one row, and all arrived on one day. The block's id is left 0. */
void block_encode(struct block_encoder *encoder, const struct window *window, struct block *block);

#endif
