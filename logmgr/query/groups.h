/* groups.h - counts the matching rows by label, with each group's time range and hosts. */
#ifndef LOGMGR_QUERY_GROUPS_H
#define LOGMGR_QUERY_GROUPS_H

#include "common/string_table.h"
#include "logmgr/query/group_key.h"
#include "logmgr/query/id_set.h"
#include "logmgr/query/scan.h"

struct group {
    uint64_t count;
    int64_t first, last;
    struct id_set hosts;
};

/* Zeroed at first. A group has the number of its label. */
struct group_table {
    struct string_table labels;
    struct group *groups;
    size_t capacity;
    uint32_t last_found;
};

/* Appends ,"nodes":"..." for a group's hosts, as the table numbers them. */
void group_add_nodes(struct buffer *out, const struct group *group, const struct string_table *hosts);

/* Adds a group's figures to the group with that label, whose number it returns. */
uint32_t group_table_merge(struct group_table *table, struct span label, const struct group *group);
void group_table_release(struct group_table *table);

/* Counts the matches within bounds (NULL: the filter's) into an empty table. The groups' hosts are numbered
 * by hosts; if that is NULL they have none. Fails with E2BIG if the groups need too much memory. */
int groups_count(struct scan *scan, const struct group_keys *keys, const struct filter_bounds *bounds,
                 struct group_table *table, struct string_table *hosts, struct cms_error *err);

/* The sum of the matches' counts. */
int groups_total(struct scan *scan, uint64_t *total, struct cms_error *err);

#endif
