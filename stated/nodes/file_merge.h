/* file_merge.h - takes the nodes of a file into the inventory: it adds and updates, and never removes. */
#ifndef STATED_NODES_FILE_MERGE_H
#define STATED_NODES_FILE_MERGE_H

#include "common/zone.h"
#include "stated/import/node_file.h"
#include "stated/nodes/draft.h"

struct merge_tally {
    size_t added, changed;
};

/* The file's times are read in the zone. EINVAL names the row. */
int merge_node_file(struct draft *draft, const struct node_file *file, const char *set_by,
                    const struct zone *zone, struct merge_tally *tally, struct cms_error *err);

#endif
