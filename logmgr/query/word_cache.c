#include "logmgr/query/word_cache.h"

#include "common/clock.h"
#include "server/memory.h"

#include <uthash.h>
#include <utlist.h>

struct entry {
    int64_t checksum; /* of the block's data, from which the filter follows */
    int64_t used;
    struct entry *prev, *next;
    UT_hash_handle hh;
    size_t len;
    char filter[];
};

struct word_cache {
    pthread_mutex_t lock;
    struct entry *by_checksum, *by_use; /* least recently used first */
    size_t bytes, max_bytes;
};

struct word_cache *word_cache_create(size_t max_bytes)
{
    struct word_cache *cache = memory_alloc(1, sizeof(*cache));

    pthread_mutex_init(&cache->lock, NULL);
    cache->max_bytes = max_bytes;
    return cache;
}

static bool make_room(struct word_cache *cache, size_t needed, int64_t used_before)
{
    while (cache->bytes + needed > cache->max_bytes) {
        struct entry *oldest = cache->by_use;
        if (!oldest || !cache->by_checksum || oldest->used >= used_before)
            return false;
        HASH_DEL(cache->by_checksum, oldest);
        DL_DELETE(cache->by_use, oldest);
        cache->bytes -= sizeof(*oldest) + oldest->len;
        free(oldest);
    }
    return true;
}

void word_cache_set_limit(struct word_cache *cache, size_t max_bytes)
{
    pthread_mutex_lock(&cache->lock);
    cache->max_bytes = max_bytes;
    make_room(cache, 0, INT64_MAX);
    pthread_mutex_unlock(&cache->lock);
}

void word_cache_destroy(struct word_cache *cache)
{
    if (cache)
        word_cache_set_limit(cache, 0);
    free(cache);
}

size_t word_cache_bytes(struct word_cache *cache)
{
    pthread_mutex_lock(&cache->lock);
    size_t bytes = cache->bytes;
    pthread_mutex_unlock(&cache->lock);
    return bytes;
}

static struct entry *find(struct word_cache *cache, const struct block_info *info)
{
    struct entry *entry;

    HASH_FIND_BYHASHVALUE(hh, cache->by_checksum, &info->checksum, sizeof(info->checksum),
                          (unsigned)info->checksum, entry);
    return entry;
}

int word_cache_test(struct word_cache *cache, const struct block_info *info, const struct word_test *test)
{
    int passes = -1;

    pthread_mutex_lock(&cache->lock);
    struct entry *entry = find(cache, info);
    if (entry) {
        passes = word_test_passes(test, span_make(entry->filter, entry->len));
        entry->used = clock_steady();
        DL_DELETE(cache->by_use, entry);
        DL_APPEND(cache->by_use, entry);
    }
    pthread_mutex_unlock(&cache->lock);
    return passes;
}

void word_cache_offer(struct word_cache *cache, const struct block_info *info, struct span filter,
                      int64_t search_start)
{
    size_t size = sizeof(struct entry) + filter.len;

    pthread_mutex_lock(&cache->lock);
    if (filter.len && !find(cache, info) && make_room(cache, size, search_start)) {
        struct entry *entry = memory_alloc(1, size);
        entry->checksum = info->checksum;
        entry->used = clock_steady();
        entry->len = filter.len;
        memcpy(entry->filter, filter.data, filter.len);
        HASH_ADD_BYHASHVALUE(hh, cache->by_checksum, checksum, sizeof(entry->checksum),
                             (unsigned)entry->checksum, entry);
        DL_APPEND(cache->by_use, entry);
        cache->bytes += size;
    }
    pthread_mutex_unlock(&cache->lock);
}
