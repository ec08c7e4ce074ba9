/* nodeset.c - the set itself. nodeset_expand.c reads expressions and nodeset_fold.c writes them. */
#include "common/nodeset.h"

#include "common/nodeset_syntax.h"

struct nodeset {
    struct string_table names;
};

struct nodeset *nodeset_create(void)
{
    return calloc(1, sizeof(struct nodeset));
}

void nodeset_destroy(struct nodeset *set)
{
    if (set)
        string_table_release(&set->names);
    free(set);
}

int nodeset_add(struct nodeset *set, const char *expression, struct cms_error *err)
{
    return nodeset_expand(expression, NULL, &set->names, err);
}

int nodeset_add_resolved(struct nodeset *set, const char *expression, const struct nodeset_resolver *resolver,
                         struct cms_error *err)
{
    return nodeset_expand(expression, resolver, &set->names, err);
}

int nodeset_add_name(struct nodeset *set, struct span name)
{
    return string_table_add(&set->names, name) < 0 ? -1 : 0;
}

size_t nodeset_count(const struct nodeset *set)
{
    return set->names.count;
}

struct span nodeset_name(const struct nodeset *set, size_t index)
{
    return string_table_get(&set->names, index);
}

bool nodeset_contains(const struct nodeset *set, struct span name)
{
    return string_table_find(&set->names, name) >= 0;
}
