/* sighting.h - a record that a rule has matched, with what the rule made of it, and its values by name. */
#ifndef TRIGGERS_ENGINE_SIGHTING_H
#define TRIGGERS_ENGINE_SIGHTING_H

#include "common/inventory.h"
#include "triggers/language/template.h"

struct sighting {
    struct record record; /* a count of 0 makes it a blank: what a calendar or a first silence rests on */
    struct span node;     /* the inventory's name if it has one; else as the record gave it */
    struct span captures; /* kept as fields are */
    unsigned depth;
};

/* The copy owns its bytes, and is one block for free(). NULL stays NULL. */
struct sighting *sighting_copy(const struct sighting *sighting);
/* The memory of a copy; 0 for NULL. */
size_t sighting_size(const struct sighting *sighting);

/* Appends a value of a record. The inventory may be NULL. */
void sighting_add_value(struct buffer *out, const struct sighting *sighting, const struct value_name *name,
                        const struct inventory *inventory);
/* Appends the values as clean text with NULs between them. False if a place among them is unknown. */
bool sighting_add_values(struct buffer *out, const struct sighting *sighting, struct value_names names,
                         const struct inventory *inventory);
/* Sets the node: from the template, whose text then lies in scratch, or with NULL from the host. */
void sighting_find_node(struct sighting *sighting, const struct template *template,
                        const struct inventory *inventory, struct buffer *scratch);

/* inventory_find() that takes a NULL inventory and an empty name. */
int find_node(const struct inventory *inventory, struct span name);

#endif
