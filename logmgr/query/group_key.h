/* group_key.h - what a search can group by, and a row's values for those keys. */
#ifndef LOGMGR_QUERY_GROUP_KEY_H
#define LOGMGR_QUERY_GROUP_KEY_H

#include "common/zone.h"
#include "logmgr/join/occupancy.h"
#include "logmgr/store/block_reader.h"

enum {
    GROUP_KEYS_MAX = 8
};

enum group_kind {
    BY_PART,
    BY_HOST,
    BY_CABINET,
    BY_CHASSIS,
    BY_SLOT,
    BY_JOB,
    BY_USER,
    BY_FIELD,
    BY_SEVERITY,
    BY_FACILITY,
    BY_SOURCE,
    BY_TIME,
    BY_PATTERN
};

struct group_key {
    struct span name; /* as the user gave it */
    enum group_kind kind;
    enum record_part part; /* the one that decides its value, if one does; else PART_MESSAGE */
    int64_t period;        /* for BY_TIME */
};

struct group_keys {
    struct group_key at[GROUP_KEYS_MAX];
    size_t count;
    const struct zone *zone;
    bool by_received;
    const struct roster *roster;
    const struct occupancy *occupancy; /* needed for BY_JOB and BY_USER */
};

/* Adds the keys of a list such as host,fields.K, and borrows its text. */
int group_keys_add(struct group_keys *keys, struct span list, struct cms_error *err);
/* The index of the first key of a kind, or -1. */
int group_keys_find(const struct group_keys *keys, enum group_kind kind);

/* A label holds a group's value for each key. A pattern's is a shape until shapes are clustered; a time's is
 * eight bytes that sort as the time does. */
void group_label_add(struct buffer *label, struct span value);
/* Takes the next value off a label. */
struct span group_label_next(struct span *label);
struct span group_label_value(struct span label, size_t index);
void group_label_of_row(const struct group_keys *keys, struct block_reader *reader, size_t row,
                        struct buffer *label);
/* Appends a label as JSON members, each followed by a comma. */
void group_label_add_json(const struct group_keys *keys, struct span label, struct buffer *out);

/* Rows of one block with the same code have the same label, which spares building it for each.
 * Sets codes[i] for rows[i], and returns a bound on them; or 0 if it would pass max_codes. */
size_t group_codes(const struct group_keys *keys, struct block_reader *reader, const uint16_t *rows,
                   size_t count, uint32_t *codes, size_t max_codes);

#endif
