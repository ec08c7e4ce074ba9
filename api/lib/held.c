#include "lib/held.h"

#include <errno.h>

/* Precedes each text. */
struct label {
    uint32_t len;
    enum cms_event event;
};

int held_add(struct held *held, enum cms_event event, struct span text, struct cms_error *err)
{
    const struct label label = { (uint32_t)text.len, event };

    buffer_add(&held->lines, &label, sizeof(label));
    buffer_add_span(&held->lines, text);
    return held->lines.failed ? cms_error_set(err, ENOMEM, "out of memory") : 0;
}

enum cms_event held_pass(struct held *held, struct cms_row *row, struct cms_error *err)
{
    struct span rest = span_after(buffer_span(&held->lines), held->passed);
    struct label label;

    if (!held_has_any(held))
        return CMS_END;
    memcpy(&label, rest.data, sizeof(label));
    struct span text = span_make(rest.data + sizeof(label), label.len);
    if (label.event == CMS_ROW)
        row_set(row, text);
    else
        cms_error_set(err, EAGAIN, "%.*s", (int)text.len, text.data);
    held->passed += sizeof(label) + label.len;
    if (held->passed == buffer_len(&held->lines))
        held_clear(held);
    return label.event;
}
