/* inventory.c - every spelling of a node or place, in lower case, in one table. */
#include "common/host_name.h"
#include "common/inventory_private.h"
#include "common/record.h"
#include "common/string_table.h"
#include "common/take.h"

#include <errno.h>
#include <stdio.h>

enum {
    FIRST_PLACE = 3, /* the texts before it are the name, cname and aliases */
    PLACES = 3,
    FIRST_WHOLE_PLACE = FIRST_PLACE + PLACES, /* chassis and slot again; empty where they are the same */
    TEXTS = FIRST_WHOLE_PLACE + PLACES - 1,
    NID_DIGITS = 5, /* the spelling that is kept; the view log pads to it too */
    MAX_NID_DIGITS = 18,
    NID_SIZE = 24,
    NOBODY = -1,
    SEVERAL = -2
};

/* A link is 1 + PLACES * node + level: one node's membership of one place. 0 is none. */
struct meaning {
    int32_t owner;   /* the node that was given this spelling */
    int32_t implied; /* the node with a name that shortens to it; an owner comes first */
    uint32_t first_link, last_link;
};

struct node {
    int64_t nid;
    uint32_t texts[TEXTS + 1]; /* where each starts, and where the last ends */
    uint32_t next_link[PLACES];
    uint32_t first_spelling, spellings; /* in node_spellings */
};

struct inventory {
    struct buffer nodes, texts;
    struct string_table spellings;
    struct buffer meanings;       /* one for each spelling */
    struct buffer node_spellings; /* numbers of spellings, node by node */

    /* The spellings of the node being added: those it owns, those it implies, then its places. */
    struct string_table pending;
    size_t owned_end, implied_end;
};

struct inventory *inventory_create(void)
{
    return calloc(1, sizeof(struct inventory));
}

void inventory_destroy(struct inventory *inventory)
{
    if (!inventory)
        return;
    buffer_release(&inventory->nodes);
    buffer_release(&inventory->texts);
    string_table_release(&inventory->spellings);
    buffer_release(&inventory->meanings);
    buffer_release(&inventory->node_spellings);
    string_table_release(&inventory->pending);
    free(inventory);
}

size_t inventory_count(const struct inventory *inventory)
{
    return buffer_len(&inventory->nodes) / sizeof(struct node);
}

static struct node *node_at(const struct inventory *inventory, size_t node)
{
    return (struct node *)buffer_data(&inventory->nodes) + node;
}

static struct meaning *meaning_at(const struct inventory *inventory, int spelling)
{
    return (struct meaning *)buffer_data(&inventory->meanings) + spelling;
}

static uint32_t *next_link(const struct inventory *inventory, uint32_t link)
{
    return &node_at(inventory, (link - 1) / PLACES)->next_link[(link - 1) % PLACES];
}

static struct span text_of(const char *all_texts, const struct node *node, size_t which)
{
    return span_make(all_texts + node->texts[which], node->texts[which + 1] - node->texts[which] - 1);
}

static struct node_names read_names(const struct inventory *inventory, size_t node, bool are_whole)
{
    const struct node *found = node_at(inventory, node);
    const char *all_texts = buffer_data(&inventory->texts);
    struct span texts[FIRST_WHOLE_PLACE];

    for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
        texts[i] = text_of(all_texts, found, i);
    for (size_t i = 0; are_whole && i < PLACES - 1; i++) {
        struct span whole = text_of(all_texts, found, FIRST_WHOLE_PLACE + i);
        if (whole.len)
            texts[FIRST_PLACE + 1 + i] = whole;
    }
    return (struct node_names){ texts[0], texts[1], found->nid, texts[2], texts[3], texts[4], texts[5] };
}

struct node_names inventory_names(const struct inventory *inventory, size_t node)
{
    return read_names(inventory, node, false);
}

struct node_names inventory_whole_names(const struct inventory *inventory, size_t node)
{
    return read_names(inventory, node, true);
}

static int64_t read_nid(struct span digits)
{
    int64_t nid = 0;

    if (digits.len > MAX_NID_DIGITS || !span_consists_of(digits, ascii_is_digit))
        return -1;
    for (size_t i = 0; i < digits.len; i++)
        nid = nid * 10 + (digits.data[i] - '0');
    return nid;
}

int64_t nid_of_name(struct span name)
{
    char start[3];

    if (name.len <= sizeof(start) ||
        !span_is(ascii_copy_lower(start, take_bytes(&name, sizeof(start))), "nid"))
        return -1;
    return read_nid(name);
}

static struct span spell_nid(int64_t nid, int digits, char out[NID_SIZE])
{
    char *at = out + NID_SIZE;

    for (; nid || digits > 0; nid /= 10, digits--)
        *--at = (char)('0' + nid % 10);
    *--at = 'd';
    *--at = 'i';
    *--at = 'n';
    return span_make(at, (size_t)(out + NID_SIZE - at));
}

static int node_of(const struct inventory *inventory, int spelling)
{
    if (spelling < 0)
        return NOBODY;
    const struct meaning *meaning = meaning_at(inventory, spelling);
    if (meaning->owner != NOBODY)
        return meaning->owner;
    return meaning->implied == SEVERAL ? NOBODY : meaning->implied;
}

static int find_nid(const struct inventory *inventory, int64_t nid)
{
    char text[NID_SIZE];

    if (nid < 0)
        return NOBODY;
    return node_of(inventory, string_table_find(&inventory->spellings, spell_nid(nid, NID_DIGITS, text)));
}

int inventory_find_nid(const struct inventory *inventory, struct span digits)
{
    return find_nid(inventory, read_nid(digits));
}

static int find_whole(const struct inventory *inventory, struct span lower)
{
    int node = node_of(inventory, string_table_find(&inventory->spellings, lower));

    return node != NOBODY ? node : find_nid(inventory, nid_of_name(lower));
}

int inventory_find(const struct inventory *inventory, struct span host)
{
    char text[RECORD_NAME_MAX];

    if (!host.len || host.len > sizeof(text))
        return NOBODY;
    struct span lower = ascii_copy_lower(text, host);
    int node = find_whole(inventory, lower);
    if (node != NOBODY)
        return node;
    struct span brief = host_short_name(lower);
    return brief.len < lower.len ? find_whole(inventory, brief) : NOBODY;
}

void inventory_visit_spellings(const struct inventory *inventory, size_t node,
                               void (*visit)(struct span spelling, void *context), void *context)
{
    const struct node *found = node_at(inventory, node);
    const int *spellings = (const int *)buffer_data(&inventory->node_spellings) + found->first_spelling;

    for (size_t i = 0; i < found->spellings; i++)
        if (node_of(inventory, spellings[i]) == (int)node)
            visit(string_table_get(&inventory->spellings, (size_t)spellings[i]), context);
}

int inventory_next_in_place(const struct inventory *inventory, struct span place, uint32_t *cursor)
{
    if (*cursor) {
        *cursor = *next_link(inventory, *cursor);
    } else {
        int spelling = string_table_find(&inventory->spellings, place);
        *cursor = spelling < 0 ? 0 : meaning_at(inventory, spelling)->first_link;
    }
    return *cursor ? (int)((*cursor - 1) / PLACES) : NOBODY;
}

static int out_of_memory(struct cms_error *err)
{
    return cms_error_set(err, ENOMEM, "out of memory");
}

static int add_pending(struct inventory *inventory, struct span spelling, struct cms_error *err)
{
    char lower[RECORD_NAME_MAX];

    if (spelling.len > sizeof(lower))
        return cms_error_set(err, EINVAL, "the name '%.40s...' is longer than %zu bytes", spelling.data,
                             sizeof(lower));
    if (spelling.len && string_table_add(&inventory->pending, ascii_copy_lower(lower, spelling)) < 0)
        return out_of_memory(err);
    return 0;
}

static int add_pending_nid(struct inventory *inventory, int64_t nid, struct cms_error *err)
{
    char text[NID_SIZE];

    return nid < 0 ? 0 : add_pending(inventory, spell_nid(nid, NID_DIGITS, text), err);
}

static int list_owned(struct inventory *inventory, const struct node_names *names, struct cms_error *err)
{
    if (add_pending(inventory, names->name, err) < 0 || add_pending(inventory, names->cname, err) < 0 ||
        add_pending_nid(inventory, names->nid, err) < 0)
        return -1;
    for (struct span rest = names->aliases; rest.len; take_char(&rest, ','))
        if (add_pending(inventory, take_until(&rest, ','), err) < 0)
            return -1;
    inventory->owned_end = inventory->pending.count;
    return 0;
}

static int list_implied(struct inventory *inventory, struct cms_error *err)
{
    for (size_t i = 0; i < inventory->owned_end; i++) {
        struct span owned = string_table_get(&inventory->pending, i), brief = host_short_name(owned);
        int64_t nid = nid_of_name(brief);
        if ((brief.len < owned.len && add_pending(inventory, brief, err) < 0) ||
            add_pending_nid(inventory, nid, err) < 0)
            return -1;
    }
    inventory->implied_end = inventory->pending.count;
    return 0;
}

static int refuse_clashes(const struct inventory *inventory, struct cms_error *err)
{
    for (size_t i = 0; i < inventory->owned_end; i++) {
        struct span owned = string_table_get(&inventory->pending, i);
        int spelling = string_table_find(&inventory->spellings, owned);
        int owner = spelling < 0 ? NOBODY : meaning_at(inventory, spelling)->owner;
        if (owner != NOBODY)
            return cms_error_set(err, EEXIST, "'%s' already stands for the node %s", owned.data,
                                 inventory_names(inventory, (size_t)owner).name.data);
    }
    return 0;
}

/* After this, adding the node cannot fail. */
static bool make_room(struct inventory *inventory, const struct span texts[TEXTS])
{
    size_t len = TEXTS, spellings = inventory->pending.count;

    for (size_t i = 0; i < TEXTS; i++)
        len += texts[i].len;
    return buffer_reserve(&inventory->nodes, sizeof(struct node)) && buffer_reserve(&inventory->texts, len) &&
           buffer_reserve(&inventory->meanings, spellings * sizeof(struct meaning)) &&
           buffer_reserve(&inventory->node_spellings, spellings * sizeof(int)) &&
           string_table_make_room(&inventory->spellings, &inventory->pending) == 0;
}

static int add_spelling(struct inventory *inventory, struct span lower)
{
    size_t known = inventory->spellings.count;
    int spelling = string_table_add(&inventory->spellings, lower);

    if (inventory->spellings.count > known)
        buffer_add(&inventory->meanings, &(struct meaning){ NOBODY, NOBODY, 0, 0 }, sizeof(struct meaning));
    return spelling;
}

static void store_node(struct inventory *inventory, int64_t nid, const struct span texts[TEXTS])
{
    struct node node = { .nid = nid < 0 ? -1 : nid,
                         .first_spelling = (uint32_t)(buffer_len(&inventory->node_spellings) / sizeof(int)),
                         .spellings = (uint32_t)inventory->implied_end };

    for (size_t i = 0; i < TEXTS; i++) {
        node.texts[i] = (uint32_t)buffer_len(&inventory->texts);
        buffer_add_span(&inventory->texts, texts[i]);
        buffer_add_char(&inventory->texts, '\0');
    }
    node.texts[TEXTS] = (uint32_t)buffer_len(&inventory->texts);
    buffer_add(&inventory->nodes, &node, sizeof(node));
}

static void store_spellings(struct inventory *inventory, int node)
{
    for (size_t i = 0; i < inventory->implied_end; i++) {
        int spelling = add_spelling(inventory, string_table_get(&inventory->pending, i));
        struct meaning *meaning = meaning_at(inventory, spelling);
        if (i < inventory->owned_end)
            meaning->owner = node;
        else
            meaning->implied = meaning->implied == NOBODY ? node : SEVERAL;
        buffer_add(&inventory->node_spellings, &spelling, sizeof(spelling));
    }
}

static void join_place(struct inventory *inventory, struct span place, uint32_t link)
{
    char lower[RECORD_NAME_MAX];
    struct meaning *meaning = meaning_at(inventory, add_spelling(inventory, ascii_copy_lower(lower, place)));

    *(meaning->last_link ? next_link(inventory, meaning->last_link) : &meaning->first_link) = link;
    meaning->last_link = link;
}

void inventory_complete_places(const struct node_names *names, struct span places[PLACES])
{
    struct span spelt[PLACES];

    place_of_cname(names->cname.len ? names->cname : names->name, &spelt[0], &spelt[1], &spelt[2]);
    /* A node that is merely called x1 stands in no cabinet. */
    if (!names->cname.len && !spelt[PLACES - 1].len)
        return;
    for (size_t level = 0; level < PLACES; level++)
        if (!places[level].len)
            places[level] = spelt[level];
}

enum {
    WHOLE_PLACE_SIZE = PLACES * (RECORD_NAME_MAX + 1)
};

static void spell_whole_places(struct span texts[TEXTS], char room[PLACES - 1][WHOLE_PLACE_SIZE])
{
    struct span above = texts[FIRST_PLACE];

    for (size_t i = 0; i < PLACES - 1; i++) {
        struct span place = texts[FIRST_PLACE + 1 + i];
        texts[FIRST_WHOLE_PLACE + i] = span_of("");
        if (above.len && place.len && span_consists_of(place, ascii_is_digit)) {
            snprintf(room[i], WHOLE_PLACE_SIZE, "%.*s/%.*s", (int)above.len, above.data, (int)place.len,
                     place.data);
            place = texts[FIRST_WHOLE_PLACE + i] = span_of(room[i]);
        }
        above = place.len ? place : above;
    }
}

int inventory_add(struct inventory *inventory, const struct node_names *names, struct cms_error *err)
{
    struct span texts[TEXTS] = { names->name,    names->cname,   names->aliases,
                                 names->cabinet, names->chassis, names->slot };
    struct span *places = texts + FIRST_PLACE;
    char whole_places[PLACES - 1][WHOLE_PLACE_SIZE];
    int node = (int)inventory_count(inventory);

    if (!names->name.len)
        return cms_error_set(err, EINVAL, "a node needs a name");
    inventory_complete_places(names, places);
    spell_whole_places(texts, whole_places);
    string_table_clear(&inventory->pending);
    if (list_owned(inventory, names, err) < 0 || refuse_clashes(inventory, err) < 0 ||
        list_implied(inventory, err) < 0)
        return -1;
    for (size_t level = 0; level < PLACES; level++)
        if (add_pending(inventory, places[level], err) < 0)
            return -1;
    if (!make_room(inventory, texts))
        return out_of_memory(err);
    store_node(inventory, names->nid, texts);
    store_spellings(inventory, node);
    for (uint32_t level = 0; level < PLACES; level++)
        if (places[level].len)
            join_place(inventory, places[level], 1 + PLACES * (uint32_t)node + level);
    return node;
}
