/* word_filter.h - a block's Bloom filter of words and names, by which a search skips it unread.
 * Words are those of words.h, in any letter case. The hashes are part of the block format. */
#ifndef LOGMGR_STORE_WORD_FILTER_H
#define LOGMGR_STORE_WORD_FILTER_H

#include "common/record.h"

uint64_t word_hash(struct span word);
/* Of a host's filter_host_key(), or of a program, type or job. */
uint64_t word_hash_name(enum record_part part, struct span name);

/* The distinct hashes of one block. Zeroed at first, and reusable. */
struct word_set {
    uint64_t *slots;
    size_t count, slot_count;
};

void word_set_add(struct word_set *set, uint64_t hash);
/* Adds every word of the text. */
void word_set_add_text(struct word_set *set, struct span text);
/* Replaces out's contents with the filter, and empties the set. */
void word_set_finish(struct word_set *set, struct buffer *out);
void word_set_release(struct word_set *set);

/* False only if the block certainly lacks the word. */
bool word_filter_may_hold(struct span filter, uint64_t hash);

#endif
