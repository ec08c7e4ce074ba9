/* nodeset_boxes.h - covering the numbers of names such as c1n3 with few boxes such as c[1-2]n[0-3].
 * Private to nodeset*.c. */
#ifndef COMMON_NODESET_BOXES_H
#define COMMON_NODESET_BOXES_H

#include <stddef.h>
#include <stdint.h>

/* A run of digits is held as the number that a 1 before it gives: 007 is 1007. So padding is kept, and
 * shorter runs sort first. */
typedef uint64_t numeral;

/* What a numeral's leading 1 is worth. */
static inline uint64_t numeral_lead(numeral n)
{
    uint64_t lead = 10;
    while (lead <= n / 10)
        lead *= 10;
    return lead;
}

/* A box is a side for each dimension. */
struct side {
    const numeral *numerals; /* ascending */
    size_t count;
};

typedef void box_visitor(const struct side *box, void *context);

/* points holds the numerals of count distinct names, dimensions for each. Visits the boxes in ClusterShell's
 * order. -1 without memory. */
int nodeset_visit_boxes(const numeral *points, size_t count, size_t dimensions, box_visitor *visit,
                        void *context);

#endif
