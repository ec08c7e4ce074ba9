/* decoder.h - turns LTTng's kernel events into ours. Names and fields are looked up once for each class. */
#ifndef TRACE_DECODER_H
#define TRACE_DECODER_H

#include "logmgr/trace/event.h"

#include <babeltrace2/babeltrace.h>

enum {
    DECODER_FIELDS = 5
};

struct decoder {
    enum trace_kind kind;
    const char *name, *syscall; /* borrowed from the class */
    int fields[DECODER_FIELDS], cpu,
        tid;          /* indexes in the payload, packet context and common context, or -1 */
    bool has_headers; /* a network packet, which may or may not be TCP */
};

void decoder_init(struct decoder *decoder, const bt_event_class *class);

/* Fills in all but time and name_id. */
void decoder_decode(const struct decoder *decoder, const bt_event *raw, struct trace_event *event);

#endif
