/* wire.h - the body of POST /v1/relay: the size of its records, as four bytes, and then the records, in the
 * journal's encoding and zlib's format. Thread-safe. */
#ifndef LOGMGR_RELAY_WIRE_H
#define LOGMGR_RELAY_WIRE_H

#include "common/buffer.h"
#include "common/error.h"

#define WIRE_PATH "/v1/relay"
#define WIRE_FORMAT "1"

/* A batch ends with the record that takes it past this size. */
enum {
    WIRE_BATCH_BYTES = 4 << 20
};

/* Each replaces what its buffer holds. */
void wire_pack(struct span records, struct buffer *body);
int wire_unpack(struct span body, struct buffer *records, struct cms_error *err);

#endif
