/* nodeset_boxes.c - two boxes that differ in one side alone join into one. Which are joined first decides the
 * result, so the order is ClusterShell's: neighbours in its sort order, then any two. */
#include "common/nodeset_boxes.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* Trying any two boxes takes quadratic time. Past this many they are joined a dimension at a time, which
 * names the same nodes but may spell them differently. */
enum {
    MAX_BOXES_TO_PAIR = 3000
};

struct growing_side {
    numeral *numerals; /* NULL while it has only the first; in no order until the end */
    numeral first, last;
    uint64_t digest; /* the sum of a hash of each numeral */
    uint32_t count, capacity;
};

struct box {
    struct growing_side *sides; /* NULL once another box has taken it in */
    size_t names;
};

struct cover {
    struct box *boxes;
    size_t count, dimensions;
    size_t free_dimension; /* for compare_other_sides() */
    bool failed;
};

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

static int compare_numerals(const void *a, const void *b)
{
    return ORDER(*(const numeral *)a, *(const numeral *)b);
}

static void sort_numerals(numeral *numerals, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        if (numerals[i - 1] > numerals[i]) {
            qsort(numerals, count, sizeof(*numerals), compare_numerals);
            return;
        }
    }
}

static struct growing_side side_of(numeral n)
{
    uint64_t hash = n * UINT64_C(0x9e3779b97f4a7c15);
    hash = (hash ^ hash >> 32) * UINT64_C(0xd6e8feb86659fd93);
    return (struct growing_side){ .first = n, .last = n, .digest = hash ^ hash >> 32, .count = 1 };
}

static numeral *numerals_of(struct growing_side *side)
{
    return side->numerals ? side->numerals : &side->first;
}

static struct side sorted(struct growing_side *side)
{
    sort_numerals(numerals_of(side), side->count);
    return (struct side){ numerals_of(side), side->count };
}

static bool sides_equal(struct growing_side *a, struct growing_side *b)
{
    return a->digest == b->digest && a->count == b->count &&
           memcmp(sorted(a).numerals, sorted(b).numerals, a->count * sizeof(numeral)) == 0;
}

static bool extend_side(struct growing_side *side, struct growing_side *more)
{
    uint32_t count = side->count + more->count;

    if (count > side->capacity) {
        numeral *numerals = reallocarray(side->numerals, 2 * (size_t)count, sizeof(numeral));
        if (!numerals)
            return false;
        if (!side->numerals)
            numerals[0] = side->first;
        side->numerals = numerals;
        side->capacity = 2 * count;
    }
    memcpy(side->numerals + side->count, numerals_of(more), more->count * sizeof(numeral));
    side->first = more->first < side->first ? more->first : side->first;
    side->last = more->last > side->last ? more->last : side->last;
    side->digest += more->digest;
    side->count = count;
    return true;
}

static void release_box(const struct cover *cover, struct box *box)
{
    for (size_t i = 0; i < cover->dimensions; i++)
        free(box->sides[i].numerals);
    box->sides = NULL;
}

/* Boxes never overlap, so the one side in which two differ has no numeral in both. */
static bool join(struct cover *cover, struct box *box, struct box *other)
{
    size_t differing = cover->dimensions;

    for (size_t i = 0; i < cover->dimensions; i++) {
        if (sides_equal(&box->sides[i], &other->sides[i]))
            continue;
        if (differing < i)
            return false;
        differing = i;
    }
    if (!extend_side(&box->sides[differing], &other->sides[differing])) {
        cover->failed = true;
        return false;
    }
    box->names += other->names;
    release_box(cover, other);
    return true;
}

/* As their digits would sort in a dictionary: 10 before 2. */
static int compare_as_text(numeral a, numeral b)
{
    numeral long_a = a, long_b = b;

    /* Each starts with a 1, so one with fewer digits is less than a fifth of the other. */
    while (long_a <= long_b / 5)
        long_a *= 10;
    while (long_b <= long_a / 5)
        long_b *= 10;
    return long_a != long_b ? ORDER(long_a, long_b) : ORDER(a, b);
}

static int compare_largest_first(const void *left, const void *right, void *context)
{
    const struct box *a = left, *b = right;
    const struct cover *cover = context;
    int order = ORDER(b->names, a->names);

    for (size_t i = 0; !order && i < cover->dimensions; i++) {
        const struct growing_side *x = &a->sides[i], *y = &b->sides[i];
        if (x->count != y->count)
            order = ORDER(y->count, x->count);
        else if (x->first != y->first)
            order = compare_as_text(x->first, y->first);
        else if (x->last != y->last)
            order = compare_as_text(x->last, y->last);
    }
    return order;
}

static int compare_other_sides(const void *left, const void *right, void *context)
{
    const struct box *a = left, *b = right;
    const struct cover *cover = context;

    for (size_t i = 0; i < cover->dimensions; i++)
        if (i != cover->free_dimension && a->sides[i].digest != b->sides[i].digest)
            return ORDER(a->sides[i].digest, b->sides[i].digest);
    return 0;
}

/* Sorts the boxes and lets each take in later ones: any, or only up to the first that does not fit.
 * Returns whether it joined some. */
static bool join_pass(struct cover *cover, int (*compare)(const void *, const void *, void *), bool any_two)
{
    size_t before = cover->count;

    qsort_r(cover->boxes, before, sizeof(*cover->boxes), compare, cover);
    cover->count = 0;
    for (size_t i = 0; i < before; i++) {
        struct box box = cover->boxes[i];
        if (!box.sides)
            continue;
        for (size_t later = i + 1; later < before; later++)
            if (cover->boxes[later].sides && !join(cover, &box, &cover->boxes[later]) && !any_two)
                break;
        cover->boxes[cover->count++] = box;
    }
    return cover->count < before;
}

static void join_all(struct cover *cover)
{
    while (join_pass(cover, compare_largest_first, false))
        continue;
    for (size_t i = cover->dimensions; i-- > 0 && cover->count > MAX_BOXES_TO_PAIR;) {
        cover->free_dimension = i;
        join_pass(cover, compare_other_sides, false);
    }
    while (join_pass(cover, compare_largest_first, cover->count <= MAX_BOXES_TO_PAIR))
        continue;
}

static int visit_line(const numeral *points, size_t count, box_visitor *visit, void *context)
{
    numeral *numerals = calloc(count, sizeof(*numerals));

    if (!numerals)
        return -1;
    memcpy(numerals, points, count * sizeof(*numerals));
    sort_numerals(numerals, count);
    visit(&(struct side){ numerals, count }, context);
    free(numerals);
    return 0;
}

int nodeset_visit_boxes(const numeral *points, size_t count, size_t dimensions, box_visitor *visit,
                        void *context)
{
    if (dimensions == 0) {
        visit(NULL, context);
        return 0;
    }
    if (dimensions == 1)
        return visit_line(points, count, visit, context);

    struct cover cover = { .boxes = calloc(count, sizeof(struct box)), .dimensions = dimensions };
    struct growing_side *sides = calloc(count * dimensions, sizeof(*sides));
    struct side *finished = calloc(dimensions, sizeof(*finished));

    cover.failed = !cover.boxes || !sides || !finished;
    if (cover.failed)
        goto done;
    for (size_t i = 0; i < count * dimensions; i++)
        sides[i] = side_of(points[i]);
    for (; cover.count < count; cover.count++)
        cover.boxes[cover.count] = (struct box){ sides + cover.count * dimensions, 1 };
    join_all(&cover);
    for (struct box *box = cover.boxes; box < cover.boxes + cover.count; box++) {
        for (size_t i = 0; i < dimensions; i++)
            finished[i] = sorted(&box->sides[i]);
        visit(finished, context);
        release_box(&cover, box);
    }
done:
    free(finished);
    free(sides);
    free(cover.boxes);
    return cover.failed ? -1 : 0;
}
