/* neighbours.h - which rows lie within so many lines of a match, counting each host's lines by themselves. */
#ifndef LOGMGR_QUERY_NEIGHBOURS_H
#define LOGMGR_QUERY_NEIGHBOURS_H

#include "logmgr/query/ordered.h"

struct neighbours;

/* For the matches from a key on. The scan must see all blocks. */
struct neighbours *neighbours_find(struct scan *scan, struct sort_key from, size_t lines,
                                   struct cms_error *err);
void neighbours_destroy(struct neighbours *neighbours);

/* These only read, and may run side by side. */
const struct filter_bounds *neighbours_bounds(const struct neighbours *neighbours);
/* Keeps the matches and their neighbours. */
void neighbours_narrow(const struct neighbours *neighbours, const struct scan_block *block);
bool neighbours_is_match(const struct neighbours *neighbours, struct span host, struct sort_key key);

#endif
