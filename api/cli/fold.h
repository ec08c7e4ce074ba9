/* fold.h - gathering a tail's records, so that a storm shows as one line for each pattern.
 * Times are on clock_steady(), and are passed in. Without memory, the output fails. */
#ifndef CLI_FOLD_H
#define CLI_FOLD_H

#include "cli/show.h"

struct fold;

/* The output is borrowed. NULL without memory. */
struct fold *fold_create(struct output *output, enum record_form form);
void fold_destroy(struct fold *fold);

void fold_add(struct fold *fold, struct cms_row *record, int64_t now);
/* When fold_show() should next be called; INT64_MAX while nothing is gathered. */
int64_t fold_due_at(const struct fold *fold);
/* Shows what was gathered, in the order in which each pattern first came, and starts afresh. */
void fold_show(struct fold *fold, int64_t now);

#endif
