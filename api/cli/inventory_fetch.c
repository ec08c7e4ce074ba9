#include "cli/inventory_fetch.h"

#include "cli/session.h"
#include "lib/node_row.h"

#include <errno.h>

static int read_nodes(struct cms_stream *stream, struct inventory *inventory, struct cms_error *err)
{
    int event;

    while ((event = cms_stream_next(stream, -1, err)) > CMS_END) {
        if (event == CMS_WARNING)
            session_warn(err->text);
        else if (event == CMS_ROW && node_row_add_names(inventory, cms_stream_row(stream), err) < 0)
            return -1;
    }
    return event == CMS_END ? 0 : -1;
}

struct inventory *inventory_fetch(struct cms *cms, struct cms_error *err)
{
    struct inventory *inventory = inventory_create();

    if (!inventory) {
        cms_error_set(err, ENOMEM, "out of memory");
        return NULL;
    }
    struct cms_stream *stream = cms_nodes(cms, NULL, err);
    int result = stream ? read_nodes(stream, inventory, err) : -1;
    cms_stream_close(stream);
    if (result == 0)
        return inventory;
    inventory_destroy(inventory);
    return NULL;
}
