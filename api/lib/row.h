/* row.h - the inside of struct cms_row, for streams to fill in. A zeroed struct is an empty row.
 * A line that is no JSON object, or that finds no memory, reads as one with fewer members. */
#ifndef LIB_ROW_H
#define LIB_ROW_H

#include "common/buffer.h"

#include <cms/stream.h>

struct cms_row {
    struct span json; /* borrowed */
    bool parsed;
    struct buffer members, texts, message;
    /* The last item that was asked for, so that walking a list takes linear time. */
    struct cms_row *item;
    const char *list;
    size_t item_index;
    struct span from_item;
};

static inline void row_set(struct cms_row *row, struct span json)
{
    row->json = json;
    row->parsed = false;
}

/* Keeps errno. */
void row_release(struct cms_row *row);

#endif
