/* pattern.c - the set of shapes, and the rounds of steps that turn them into patterns. */
#include "common/pattern.h"

#include "common/pattern_steps.h"

/* One mask can make texts alike enough to show the next. Later rounds find little. */
enum {
    MAX_ROUNDS = 4
};

struct pattern_set {
    struct string_table shapes;
    struct string_table patterns;
    int *pattern_of;  /* by shape */
    size_t clustered; /* shapes */
};

struct pattern_set *pattern_set_create(void)
{
    return calloc(1, sizeof(struct pattern_set));
}

static void forget_patterns(struct pattern_set *set)
{
    string_table_release(&set->patterns);
    free(set->pattern_of);
    set->pattern_of = NULL;
    set->clustered = 0;
}

void pattern_set_destroy(struct pattern_set *set)
{
    if (!set)
        return;
    forget_patterns(set);
    string_table_release(&set->shapes);
    free(set);
}

int pattern_set_add(struct pattern_set *set, struct span shape)
{
    return string_table_add(&set->shapes, shape) < 0 ? -1 : 0;
}

static int take_step(struct pattern_set *set, pattern_step *step, const struct string_table *old)
{
    struct string_table new = { 0 };
    int *renumber = calloc(old->count, sizeof(*renumber));
    int status = renumber ? step(old, &new, renumber) : -1;

    for (size_t i = 0; status == 0 && i < set->clustered; i++)
        set->pattern_of[i] = renumber[set->pattern_of[i]];
    free(renumber);
    string_table_release(&set->patterns);
    set->patterns = new;
    return status;
}

static int find_patterns(struct pattern_set *set)
{
    if (!(set->pattern_of = calloc(set->shapes.count, sizeof(*set->pattern_of))))
        return -1;
    for (; set->clustered < set->shapes.count; set->clustered++)
        set->pattern_of[set->clustered] = (int)set->clustered;
    if (take_step(set, pattern_unite, &set->shapes) < 0)
        return -1;
    for (size_t round = 0, before = 0; round < MAX_ROUNDS && before != set->patterns.count; round++) {
        before = set->patterns.count;
        if (take_step(set, pattern_mask_values, &set->patterns) < 0 ||
            take_step(set, pattern_unite, &set->patterns) < 0)
            return -1;
    }
    return 0;
}

int pattern_set_cluster(struct pattern_set *set)
{
    forget_patterns(set);
    if (set->shapes.count == 0 || find_patterns(set) == 0)
        return 0;
    forget_patterns(set);
    return -1;
}

struct span pattern_set_text(const struct pattern_set *set, size_t shape_number)
{
    if (shape_number >= set->clustered)
        return string_table_get(&set->shapes, shape_number);
    return string_table_get(&set->patterns, (size_t)set->pattern_of[shape_number]);
}
