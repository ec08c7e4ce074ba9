/* inventory_expand.c - node sets whose names are aliases, nids and places. */
#include "common/inventory_private.h"
#include "common/record.h"
#include "common/string_table.h"
#include "common/take.h"
#include "common/text.h"

#include <errno.h>

enum {
    MAX_SHOWN_NAMES = 160 /* bytes */
};

struct expansion {
    const struct inventory *inventory;
    /* Names of no node, under equal numbers: so that letter case counts for them no more than for nodes. */
    struct string_table strangers_lower;
    struct nodeset *strangers;
    struct nodeset *result;
};

static int add_node(const struct inventory *inventory, int node, struct nodeset_term *term)
{
    return nodeset_term_add(term, inventory_names(inventory, (size_t)node).name);
}

static int add_stranger(struct expansion *expansion, struct span name, struct span lower,
                        struct nodeset_term *term)
{
    int number = string_table_add(&expansion->strangers_lower, lower);

    if (number < 0 || ((size_t)number == nodeset_count(expansion->strangers) &&
                       nodeset_add_name(expansion->strangers, name) < 0))
        return -1;
    return nodeset_term_add(term, nodeset_name(expansion->strangers, (size_t)number));
}

static int resolve(struct span name, struct nodeset_term *term, void *context)
{
    struct expansion *expansion = context;
    const struct inventory *inventory = expansion->inventory;
    int node = inventory_find(inventory, name);
    bool is_number = span_consists_of(name, ascii_is_digit);

    if (node < 0 && is_number)
        node = inventory_find_nid(inventory, name);
    if (node >= 0)
        return add_node(inventory, node, term);

    char text[RECORD_NAME_MAX];
    struct span lower = ascii_copy_lower(text, name);
    uint32_t cursor = 0;
    /* A mistaken nid must not stand for the slot of that number in every chassis. */
    if (is_number || (node = inventory_next_in_place(inventory, lower, &cursor)) < 0)
        return add_stranger(expansion, name, lower, term);
    for (; node >= 0; node = inventory_next_in_place(inventory, lower, &cursor))
        if (add_node(inventory, node, term) < 0)
            return -1;
    return 0;
}

static int evaluate(struct expansion *expansion, const char *expression, struct cms_error *err)
{
    if (!(expansion->strangers = nodeset_create()) || !(expansion->result = nodeset_create()))
        return cms_error_set(err, ENOMEM, "out of memory");
    return nodeset_add_resolved(expansion->result, expression,
                                &(struct nodeset_resolver){ resolve, expansion }, err);
}

static int hand_out(const struct expansion *expansion, struct nodeset *names, struct nodeset *unknown,
                    struct cms_error *err)
{
    for (size_t i = 0; i < nodeset_count(expansion->result); i++) {
        struct span name = nodeset_name(expansion->result, i);
        if (nodeset_add_name(nodeset_contains(expansion->strangers, name) ? unknown : names, name) < 0)
            return cms_error_set(err, ENOMEM, "out of memory");
    }
    return 0;
}

static void release(struct expansion *expansion)
{
    string_table_release(&expansion->strangers_lower);
    nodeset_destroy(expansion->strangers);
    nodeset_destroy(expansion->result);
}

int inventory_expand(const struct inventory *inventory, const char *expression, struct nodeset *names,
                     struct nodeset *unknown, struct cms_error *err)
{
    struct expansion expansion = { .inventory = inventory };
    int status = evaluate(&expansion, expression, err) < 0 ? -1 : hand_out(&expansion, names, unknown, err);

    release(&expansion);
    return status;
}

static int refuse_strangers(const struct nodeset *strangers, struct cms_error *err)
{
    struct buffer folded = { 0 };

    if (!nodeset_count(strangers))
        return 0;
    nodeset_fold(strangers, &folded);
    struct span shown = text_cut(span_of(buffer_text(&folded)), MAX_SHOWN_NAMES);
    cms_error_set(err, ENOENT, "not in the inventory: %.*s%s", (int)shown.len, shown.data,
                  shown.len < buffer_len(&folded) ? "..." : "");
    buffer_release(&folded);
    return -1;
}

int inventory_expand_known(const struct inventory *inventory, const char *expression, struct nodeset *names,
                           struct cms_error *err)
{
    struct expansion expansion = { .inventory = inventory };
    int status = -1;

    if (evaluate(&expansion, expression, err) == 0 && refuse_strangers(expansion.strangers, err) == 0)
        status = hand_out(&expansion, names, names, err);
    release(&expansion);
    return status;
}
