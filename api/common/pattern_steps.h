/* pattern_steps.h - the steps of clustering. Private to pattern*.c.
 * A step adds a more general text for each old one to new, which starts empty, and notes its number in
 * renumber. What a text becomes depends on the set of old texts, not on their order. -1 without memory. */
#ifndef COMMON_PATTERN_STEPS_H
#define COMMON_PATTERN_STEPS_H

#include "common/string_table.h"

typedef int pattern_step(const struct string_table *old, struct string_table *new, int *renumber);

/* Texts with the same words become one, with a mask wherever their gaps differ. */
pattern_step pattern_unite;

/* Masks the words in whose place other texts have other words. No two old texts have the same words. */
pattern_step pattern_mask_values;

#endif
