/* word_cache.h - blocks' word filters, kept in bounded memory between searches. Thread-safe. */
#ifndef LOGMGR_QUERY_WORD_CACHE_H
#define LOGMGR_QUERY_WORD_CACHE_H

#include "logmgr/query/word_test.h"
#include "logmgr/store/block.h"

struct word_cache;

struct word_cache *word_cache_create(size_t max_bytes);
void word_cache_destroy(struct word_cache *cache);
void word_cache_set_limit(struct word_cache *cache, size_t max_bytes);
size_t word_cache_bytes(struct word_cache *cache);

/* word_test_passes() on the block's filter, or -1 if that is not cached. */
int word_cache_test(struct word_cache *cache, const struct block_info *info, const struct word_test *test);

/* Makes room only by dropping what was last used before search_start (clock_steady()). So a search over more
 * than fits keeps the part that does, where plain LRU would keep nothing useful. */
void word_cache_offer(struct word_cache *cache, const struct block_info *info, struct span filter,
                      int64_t search_start);

#endif
