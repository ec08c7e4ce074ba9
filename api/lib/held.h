/* held.h - rows and warnings that a stream holds back until it knows that they will not come again.
 * A zeroed struct holds none; its owner releases the buffer. */
#ifndef LIB_HELD_H
#define LIB_HELD_H

#include "common/error.h"
#include "lib/row.h"

struct held {
    struct buffer lines;
    size_t passed; /* bytes */
};

/* event is CMS_ROW or CMS_WARNING. The text may lie in err. */
int held_add(struct held *held, enum cms_event event, struct span text, struct cms_error *err);

/* Gives the oldest in row or in err, or CMS_END if there is none. A row lasts until the next held_add(). */
enum cms_event held_pass(struct held *held, struct cms_row *row, struct cms_error *err);

static inline bool held_has_any(const struct held *held)
{
    return buffer_len(&held->lines) > 0;
}

static inline void held_clear(struct held *held)
{
    buffer_clear(&held->lines);
    held->passed = 0;
}

#endif
