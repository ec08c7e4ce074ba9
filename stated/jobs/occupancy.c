#include "stated/jobs/occupancy.h"

#include "common/take.h"
#include "common/text.h"
#include "server/memory.h"

struct tenant {
    struct tenant *next;
    const struct booking *run;
    uint32_t spelling; /* in names */
};

/* Tenants are listed under the short name in lower case, which every spelling with a domain shares. */
static struct span short_name(struct span name, char room[BOOKING_NAME_MAX])
{
    return ascii_copy_lower(room, text_cut(take_until(&name, '.'), BOOKING_NAME_MAX));
}

static uint32_t intern(struct occupancy *occupancy, struct span name)
{
    size_t count = occupancy->names.count;
    uint32_t number = memory_intern(&occupancy->names, name);

    if (number == count) {
        occupancy->tenants =
            memory_grow(occupancy->tenants, count, &occupancy->capacity, sizeof(struct tenant *));
        occupancy->tenants[count] = NULL;
    }
    return number;
}

static void move(struct occupancy *occupancy, const struct booking *run, bool is_moving_in)
{
    if (run->start == NO_TIME || run->end != NO_TIME || !run->texts[BOOKING_NODES])
        return;
    struct nodeset *set = memory_require(nodeset_create());
    char room[BOOKING_NAME_MAX];

    nodeset_add(set, run->texts[BOOKING_NODES], NULL);
    for (size_t i = 0; i < nodeset_count(set); i++) {
        uint32_t spelling = intern(occupancy, nodeset_name(set, i));
        uint32_t list = intern(occupancy, short_name(nodeset_name(set, i), room));
        struct tenant **link = &occupancy->tenants[list];
        while (*link && (is_moving_in || (*link)->run != run))
            link = &(*link)->next;
        struct tenant *found = *link;
        if (is_moving_in) {
            *link = memory_alloc(1, sizeof(**link));
            **link = (struct tenant){ NULL, run, spelling };
        } else if (found) {
            *link = found->next;
            free(found);
        }
    }
    nodeset_destroy(set);
}

void occupancy_add(struct occupancy *occupancy, const struct booking *run)
{
    move(occupancy, run, true);
}

void occupancy_remove(struct occupancy *occupancy, const struct booking *run)
{
    move(occupancy, run, false);
}

struct search {
    const struct occupancy *occupancy;
    const struct inventory *inventory;
    int node;
    int64_t now;
    const char **ids;
    size_t count, capacity;
};

static void search_spelling(struct span spelling, void *context)
{
    struct search *search = context;
    const struct occupancy *occupancy = search->occupancy;
    char room[BOOKING_NAME_MAX];
    int list = string_table_find(&occupancy->names, short_name(spelling, room));

    for (const struct tenant *tenant = list < 0 ? NULL : occupancy->tenants[list]; tenant;
         tenant = tenant->next) {
        if (!booking_is_running(tenant->run, search->now) ||
            inventory_find(search->inventory, string_table_get(&occupancy->names, tenant->spelling)) !=
                search->node)
            continue;
        search->ids = memory_grow(search->ids, search->count, &search->capacity, sizeof(*search->ids));
        search->ids[search->count++] = tenant->run->texts[BOOKING_ID];
    }
}

static int compare_ids(const void *a, const void *b)
{
    return strverscmp(*(const char *const *)a, *(const char *const *)b);
}

size_t occupancy_add_ids(const struct occupancy *occupancy, const struct inventory *inventory, size_t node,
                         int64_t now, struct buffer *out)
{
    struct search search = { .occupancy = occupancy, .inventory = inventory, .node = (int)node, .now = now };
    size_t added = 0;

    if (occupancy->names.count)
        inventory_visit_spellings(inventory, node, search_spelling, &search);
    if (search.count)
        qsort(search.ids, search.count, sizeof(*search.ids), compare_ids);
    for (size_t i = 0; i < search.count; i++) {
        if (i > 0 && strcmp(search.ids[i - 1], search.ids[i]) == 0)
            continue;
        buffer_add_text(out, added++ ? "," : "");
        text_add_json(out, span_of(search.ids[i]));
    }
    free(search.ids);
    return added;
}

void occupancy_release(struct occupancy *occupancy)
{
    for (size_t i = 0; i < occupancy->names.count; i++) {
        for (struct tenant *tenant = occupancy->tenants[i], *next; tenant; tenant = next) {
            next = tenant->next;
            free(tenant);
        }
    }
    free(occupancy->tenants);
    string_table_release(&occupancy->names);
    *occupancy = (struct occupancy){ 0 };
}
