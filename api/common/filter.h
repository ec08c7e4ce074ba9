/* filter.h - which records a search, a tail or a rule wants.
 * Threads: once built, a filter is only read. Each thread matches with a filter_scratch of its own. */
#ifndef COMMON_FILTER_H
#define COMMON_FILTER_H

#include "common/inventory.h"
#include "common/record.h"
#include "common/zone.h"

#define FILTER_WORD_NEEDS_TEXT "'word' is for texts; in a regex, write \\b around the word"

struct filter;

/* An empty filter takes every record. Ages count back from now; zone, which is borrowed until
 * filter_finish(), is that of times without an offset. */
struct filter *filter_create(int64_t now, const struct zone *zone);
void filter_destroy(struct filter *filter);

/* Before any condition: node sets may then name aliases and places, and a host matches by any name of its
 * node. The filter borrows the inventory. */
void filter_use_inventory(struct filter *filter, const struct inventory *inventory);
/* Takes only records of these nodes of the inventory, whatever else the filter allows. It takes over names.
 */
void filter_confine_to_nodes(struct filter *filter, struct nodeset *names);
/* Leaves out records stamped before a time, unless the filter compares arrivals. After filter_finish(). */
void filter_confine_since(struct filter *filter, int64_t since);

/* Adds a condition by its name in the HTTP API: text, ignore_case, word, regex, not, nodes, program,
 * severity, facility, source, type, field, job, trusted, since, until, received.
 * Every text, regex and field must match, and no "not". Repeats of the others are alternatives, but since and
 * until cannot repeat. facility and source take comma lists, a type may end in *, and a field is K=V or K.
 * An empty text or regex matches everything; any other empty value is an error. Switches take 1 or 0.
 * Returns 0, 1 if key is none of these, or -1 for a bad value. */
int filter_add(struct filter *filter, const char *key, struct span value, struct cms_error *err);
/* Call once, after the last condition and before matching. */
int filter_finish(struct filter *filter, struct cms_error *err);

struct filter_scratch;
struct filter_scratch *filter_scratch_create(void);
void filter_scratch_destroy(struct filter_scratch *scratch);
/* How many messages a regex gave up on, at its work limit, with this scratch. They did not match. */
uint64_t filter_scratch_gave_up(const struct filter_scratch *scratch);

bool filter_match(const struct filter *filter, const struct record *record, struct filter_scratch *scratch);

/* The rest takes filter_match() apart, so that a search can test one column at a time. */

struct filter_bounds {
    int64_t since, until; /* INT64_MIN and INT64_MAX when open; until is exclusive */
    bool by_received;     /* compare received, cut to whole seconds, instead of time */
    uint8_t severities;   /* a bit for each accepted value */
    uint32_t facilities, sources;
    uint8_t trust; /* bit 0: untrusted records pass; bit 1: trusted ones do */
};

const struct filter_bounds *filter_bounds(const struct filter *filter);
bool filter_tests_part(const struct filter *filter, enum record_part part);
bool filter_match_part(const struct filter *filter, enum record_part part, struct span value,
                       struct filter_scratch *scratch);

/* Bytes that every matching message holds. */
struct filter_literal {
    struct span text;
    bool ignore_case; /* of ASCII letters; text is in lower case then */
    bool whole_word;  /* no word character (see words.h) touches a word character at either end */
};

/* Returns how many there are. They come from texts, and from regexes where that is certain. */
size_t filter_literals(const struct filter *filter, const struct filter_literal **literals);

/* The only values of the host, program, type or job that can match, or NULL if they cannot be listed.
 * Hosts are listed by their filter_host_key(). */
const struct nodeset *filter_part_values(const struct filter *filter, enum record_part part);

/* What all spellings of one host share: its name in lower case, up to the first dot unless it is an address.
 * The result lies in key. */
struct span filter_host_key(struct span host, char key[RECORD_NAME_MAX]);

#endif
