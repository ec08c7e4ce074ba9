#include "cli/inventory_fetch.h"

#include "cli/session.h"

#include <errno.h>

static int add_node(struct inventory *inventory, struct cms_row *row, struct cms_error *err)
{
    struct buffer aliases = { 0 };
    const char *alias;

    for (size_t i = 0; (alias = cms_row_item_text(row, "aliases", i)); i++)
        buffer_printf(&aliases, "%s%s", i ? "," : "", alias);
    const struct node_names names = { .name = span_of(cms_row_text(row, "name")),
                                      .cname = span_of(cms_row_text(row, "cname")),
                                      .nid = cms_row_text(row, "nid") ? cms_row_number(row, "nid") : -1,
                                      .aliases = buffer_span(&aliases),
                                      .cabinet = span_of(cms_row_text(row, "cabinet")),
                                      .chassis = span_of(cms_row_text(row, "chassis")),
                                      .slot = span_of(cms_row_text(row, "slot")) };
    int result = inventory_add(inventory, &names, err);
    buffer_release(&aliases);
    return result;
}

static int read_nodes(struct cms_stream *stream, struct inventory *inventory, struct cms_error *err)
{
    int event;

    while ((event = cms_stream_next(stream, -1, err)) > CMS_END) {
        if (event == CMS_WARNING)
            session_warn(err->text);
        else if (event == CMS_ROW && add_node(inventory, cms_stream_row(stream), err) < 0)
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
