#include "logmgr/store/word_filter.h"

#include "common/words.h"
#include "server/memory.h"

#include <endian.h>

#include <xxhash.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

/* One block in about 300 is read for a word that it lacks. */
enum {
    BITS_PER_WORD = 12,
    PROBES = 8
};

#define CASE_BITS UINT64_C(0x2020202020202020)

static inline uint64_t mix(uint64_t hash, uint64_t bytes)
{
    hash = (hash ^ bytes) * UINT64_C(0x9e3779b97f4a7c15);
    hash ^= hash >> 32;
    hash *= UINT64_C(0xd6e8feb86659fd93);
    return hash ^ hash >> 29;
}

/* readable, at least len, says how far past the word a load may reach. */
static inline uint64_t hash_word(const char *word, size_t len, size_t readable)
{
    uint64_t hash = len, bytes;

    for (; len > 8; word += 8, len -= 8, readable -= 8) {
        memcpy(&bytes, word, 8);
        hash = mix(hash, le64toh(bytes) | CASE_BITS);
    }
    bytes = 0;
    if (readable >= 8)
        memcpy(&bytes, word, 8);
    else
        memcpy(&bytes, word, len);
    return mix(hash, (le64toh(bytes) | CASE_BITS) << (64 - 8 * len)) | 1; /* 0 marks a free slot */
}

uint64_t word_hash(struct span word)
{
    return word.len ? hash_word(word.data, word.len, word.len) : 1;
}

uint64_t word_hash_name(enum record_part part, struct span name)
{
    /* The inventory knows a nid with any number of zeros before it. */
    if (part == PART_HOST && span_starts_with(name, "nid"))
        for (name = span_after(name, strlen("nid")); span_starts_with(name, "0");)
            name = span_after(name, 1);
    return XXH3_64bits_withSeed(name.data, name.len, part) | 1;
}

static inline bool insert(uint64_t *slots, size_t slot_count, uint64_t hash)
{
    for (size_t at = hash >> 32;; at++) {
        uint64_t *slot = &slots[at & (slot_count - 1)];
        if (*slot == hash)
            return false;
        if (!*slot) {
            *slot = hash;
            return true;
        }
    }
}

/* Makes sure of room for 64 more. */
static void reserve(struct word_set *set)
{
    if (2 * (set->count + 64) <= set->slot_count)
        return;
    size_t count = set->slot_count ? 2 * set->slot_count : 1024;
    uint64_t *slots = memory_alloc(count, sizeof(*slots));

    for (size_t i = 0; i < set->slot_count; i++)
        if (set->slots[i])
            insert(slots, count, set->slots[i]);
    free(set->slots);
    set->slots = slots;
    set->slot_count = count;
}

void word_set_add(struct word_set *set, uint64_t hash)
{
    reserve(set);
    set->count += insert(set->slots, set->slot_count, hash);
}

/* A bit for each word character among the first 64 of len bytes. */
static inline uint64_t word_bits(const char *text, size_t len)
{
    uint64_t bits = 0;

#ifdef __SSE2__
    if (len >= 64) {
        for (int i = 0; i < 64; i += 16) {
            __m128i c = _mm_loadu_si128((const __m128i *)(text + i));
            __m128i lower = _mm_or_si128(c, _mm_set1_epi8(0x20));
            __m128i letter = _mm_and_si128(_mm_cmpgt_epi8(lower, _mm_set1_epi8('a' - 1)),
                                           _mm_cmplt_epi8(lower, _mm_set1_epi8('z' + 1)));
            __m128i digit = _mm_and_si128(_mm_cmpgt_epi8(c, _mm_set1_epi8('0' - 1)),
                                          _mm_cmplt_epi8(c, _mm_set1_epi8('9' + 1)));
            __m128i word = _mm_or_si128(_mm_or_si128(letter, digit), _mm_cmpeq_epi8(c, _mm_set1_epi8('_')));
            bits |= (uint64_t)(unsigned)_mm_movemask_epi8(word) << i;
        }
        return bits;
    }
#endif
    for (size_t i = 0; i < len && i < 64; i++)
        bits |= (uint64_t)is_word_char(text[i]) << i;
    return bits;
}

void word_set_add_text(struct word_set *set, struct span text)
{
    size_t start = 0;
    uint64_t in_word = 0;

    /* The last round may be empty: it ends a word that reaches the end of the text. */
    for (size_t base = 0; text.len && base <= text.len; base += 64) {
        uint64_t bits = word_bits(text.data + base, text.len - base);
        reserve(set);
        for (uint64_t edges = bits ^ (bits << 1 | in_word); edges; edges &= edges - 1) {
            size_t at = base + (size_t)__builtin_ctzll(edges);
            if (in_word)
                set->count += insert(set->slots, set->slot_count,
                                     hash_word(text.data + start, at - start, text.len - start));
            start = at;
            in_word ^= 1;
        }
    }
}

static size_t probe_bit(uint64_t hash, unsigned probe, size_t bytes)
{
    uint32_t spot = (uint32_t)(hash >> 32) + probe * (uint32_t)hash;

    return (size_t)((uint64_t)spot * (bytes * 8) >> 32);
}

void word_set_finish(struct word_set *set, struct buffer *out)
{
    size_t bytes = set->count * BITS_PER_WORD / 8 + 8;

    buffer_clear(out);
    unsigned char *filter = memory_require(buffer_reserve(out, bytes));
    memset(filter, 0, bytes);
    buffer_commit(out, bytes);
    for (size_t i = 0; i < set->slot_count; i++) {
        for (unsigned probe = 0; set->slots[i] && probe < PROBES; probe++) {
            size_t bit = probe_bit(set->slots[i], probe, bytes);
            filter[bit / 8] |= 1U << bit % 8;
        }
        set->slots[i] = 0;
    }
    if (set->slot_count > 16 * (set->count + 64))
        word_set_release(set);
    set->count = 0;
}

void word_set_release(struct word_set *set)
{
    free(set->slots);
    *set = (struct word_set){ 0 };
}

bool word_filter_may_hold(struct span filter, uint64_t hash)
{
    for (unsigned probe = 0; filter.len && probe < PROBES; probe++) {
        size_t bit = probe_bit(hash, probe, filter.len);
        if (!(filter.data[bit / 8] >> bit % 8 & 1))
            return false;
    }
    return true;
}
