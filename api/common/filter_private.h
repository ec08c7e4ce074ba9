/* filter_private.h - the filter as filter.c builds it and filter_match.c reads it. */
#ifndef COMMON_FILTER_PRIVATE_H
#define COMMON_FILTER_PRIVATE_H

#include "common/filter.h"
#include "common/filter_hosts.h"
#include "common/filter_message.h"
#include "common/string_table.h"

struct filter {
    struct filter_bounds bounds; /* until it is finished, a set of no bits means that none was asked for */
    struct filter_hosts hosts;
    struct nodeset *values[RECORD_PARTS]; /* of the program, type and job; NULL takes any */
    struct string_table type_prefixes;
    struct string_table fields; /* "K=V" or "K" */
    struct filter_message message;
    int64_t now;
    const struct zone *zone;
};

#endif
