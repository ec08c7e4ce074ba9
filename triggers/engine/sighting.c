#include "triggers/engine/sighting.h"

#include "common/fields.h"
#include "common/text.h"
#include "server/memory.h"

int find_node(const struct inventory *inventory, struct span name)
{
    return inventory && name.len ? inventory_find(inventory, name) : -1;
}

size_t sighting_size(const struct sighting *sighting)
{
    if (!sighting)
        return 0;
    size_t size =
        sizeof(*sighting) + sighting->node.len + sighting->captures.len + sighting->record.cname.len;

    for (int part = 0; part < RECORD_PARTS; part++)
        size += sighting->record.parts[part].len;
    return size;
}

static char *move_to(char *room, struct span *bytes)
{
    char *end = bytes->len ? mempcpy(room, bytes->data, bytes->len) : room;

    bytes->data = room;
    return end;
}

struct sighting *sighting_copy(const struct sighting *sighting)
{
    if (!sighting)
        return NULL;
    struct sighting *copy = memory_require(malloc(sighting_size(sighting)));
    char *room = (char *)(copy + 1);

    *copy = *sighting;
    for (int part = 0; part < RECORD_PARTS; part++)
        room = move_to(room, &copy->record.parts[part]);
    room = move_to(room, &copy->record.cname);
    room = move_to(room, &copy->node);
    move_to(room, &copy->captures);
    return copy;
}

/* A node that the inventory lacks may still spell out its place. */
static struct node_names names_of(const struct sighting *sighting, const struct inventory *inventory)
{
    int node = find_node(inventory, sighting->node);
    struct node_names names = { .name = sighting->node };

    if (node >= 0)
        return inventory_whole_names(inventory, (size_t)node);
    if (span_equal(sighting->node, sighting->record.host))
        names.cname = sighting->record.cname;
    place_of_cname(names.cname.len ? names.cname : names.name, &names.cabinet, &names.chassis, &names.slot);
    return names;
}

static struct span plain_value(const struct sighting *sighting, const struct value_name *name,
                               const struct inventory *inventory)
{
    const struct record *record = &sighting->record;

    switch (name->kind) {
    case VALUE_PART:
        return record->parts[name->part];
    case VALUE_SOURCE:
        return span_of(record_source_name(record->source));
    case VALUE_SEVERITY:
        return span_of(record_severity_name(record->priority % RECORD_SEVERITIES));
    case VALUE_FACILITY:
        return span_of(record_facility_name(record->priority / RECORD_SEVERITIES));
    case VALUE_CNAME:
        return names_of(sighting, inventory).cname;
    case VALUE_CABINET:
        return names_of(sighting, inventory).cabinet;
    case VALUE_CHASSIS:
        return names_of(sighting, inventory).chassis;
    case VALUE_SLOT:
        return names_of(sighting, inventory).slot;
    default:
        return sighting->node;
    }
}

void sighting_add_value(struct buffer *out, const struct sighting *sighting, const struct value_name *name,
                        const struct inventory *inventory)
{
    if (name->kind == VALUE_FIELD)
        fields_get(sighting->record.fields, name->key, out);
    else if (name->kind == VALUE_CAPTURE)
        fields_get(sighting->captures, name->key, out);
    else
        buffer_add_span(out, plain_value(sighting, name, inventory));
}

static void clean_from(struct buffer *out, size_t start)
{
    struct span value = span_after(buffer_span(out), start);
    struct buffer clean = { 0 };

    if (text_is_clean(value))
        return;
    text_add_clean(&clean, value);
    buffer_truncate(out, start);
    buffer_add_span(out, buffer_span(&clean));
    buffer_release(&clean);
}

bool sighting_add_values(struct buffer *out, const struct sighting *sighting, struct value_names names,
                         const struct inventory *inventory)
{
    for (size_t i = 0; i < names.count; i++) {
        enum value_kind kind = names.items[i].kind;
        if (i)
            buffer_add_char(out, '\0');
        size_t start = buffer_len(out);
        sighting_add_value(out, sighting, &names.items[i], inventory);
        if (buffer_len(out) == start && kind >= VALUE_CABINET && kind <= VALUE_SLOT)
            return false;
        clean_from(out, start);
    }
    memory_require_buffer(out);
    return true;
}

struct lookup {
    const struct sighting *sighting;
    const struct inventory *inventory;
};

static void add_looked_up(struct buffer *out, const struct value_name *name, const void *context)
{
    const struct lookup *lookup = context;

    sighting_add_value(out, lookup->sighting, name, lookup->inventory);
}

void sighting_find_node(struct sighting *sighting, const struct template *template,
                        const struct inventory *inventory, struct buffer *scratch)
{
    sighting->node = sighting->record.host;
    if (!template)
        return;
    buffer_clear(scratch);
    template_expand(template, add_looked_up, &(struct lookup){ sighting, inventory }, scratch);
    sighting->node = text_cut(buffer_span(scratch), RECORD_NAME_MAX);

    int node = find_node(inventory, sighting->node);
    if (node >= 0)
        sighting->node = inventory_names(inventory, (size_t)node).name;
}
