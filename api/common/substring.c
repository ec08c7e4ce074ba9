/* substring.c - compares three bytes of the needle at many places at once, and the rest only where they fit.
 */
#include "common/substring.h"

#include "common/ascii.h"

#include <stdint.h>

#ifdef __x86_64__
#include <immintrin.h>
#endif

#define ALWAYS_INLINE inline __attribute__((always_inline))

/* How many bytes of the needle are at the start of text. */
static ALWAYS_INLINE size_t common_length(const char *text, struct span needle, bool ignore_case)
{
    size_t len = 0;

    while (len < needle.len && (ignore_case ? ascii_lower(text[len]) : text[len]) == needle.data[len])
        len++;
    return len;
}

/* Rabin and Karp's rolling hash. */
static const char *find_by_hash(struct span haystack, struct span needle)
{
    const uint64_t base = UINT64_C(0x9e3779b97f4a7c15);
    uint64_t wanted = 0, window = 0, oldest_weight = 1;

    for (size_t i = 0; i < needle.len; i++) {
        wanted = wanted * base + (unsigned char)needle.data[i];
        window = window * base + (unsigned char)ascii_lower(haystack.data[i]);
        oldest_weight *= base;
    }
    for (size_t at = 0;; at++) {
        if (window == wanted && common_length(haystack.data + at, needle, true) == needle.len)
            return haystack.data + at;
        if (at + needle.len == haystack.len)
            return NULL;
        window = window * base + (unsigned char)ascii_lower(haystack.data[at + needle.len]) -
                 oldest_weight * (unsigned char)ascii_lower(haystack.data[at]);
    }
}

/* Slower than the vectors on real text, but takes linear time on any, and runs on every processor. */
static const char *find_steadily(struct span haystack, struct span needle, bool ignore_case)
{
    return ignore_case ? find_by_hash(haystack, needle)
                       : memmem(haystack.data, haystack.len, needle.data, needle.len);
}

#ifdef __x86_64__

struct probe {
    size_t offset;
    char byte;
    char case_bit; /* set in the text's byte before the two are compared */
};

static ALWAYS_INLINE struct probe probe_at(struct span needle, size_t offset, bool ignore_case)
{
    char byte = needle.data[offset];
    return (struct probe){ offset, byte, ignore_case && ascii_is_letter(byte) ? 0x20 : 0 };
}

/* Has a bit for each of the places from text on where the probe fits. */
typedef uint32_t probe_test(const char *text, struct probe probe);

static inline uint32_t test_16(const char *text, struct probe probe)
{
    __m128i bytes = _mm_loadu_si128((const __m128i *)(text + probe.offset)) | _mm_set1_epi8(probe.case_bit);
    return (uint32_t)_mm_movemask_epi8(_mm_cmpeq_epi8(bytes, _mm_set1_epi8(probe.byte)));
}

__attribute__((target("avx2"))) static inline uint32_t test_32(const char *text, struct probe probe)
{
    __m256i bytes =
        _mm256_loadu_si256((const __m256i *)(text + probe.offset)) | _mm256_set1_epi8(probe.case_bit);
    return (uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(bytes, _mm256_set1_epi8(probe.byte)));
}

/* The needle must have at least width places to start. The last step overlaps the one before it, so that
 * nothing past the haystack is read. */
static ALWAYS_INLINE const char *find_by_probes(struct span haystack, struct span needle, bool ignore_case,
                                                size_t width, probe_test *test)
{
    const struct probe first = probe_at(needle, 0, ignore_case);
    const struct probe middle = probe_at(needle, needle.len / 2, ignore_case);
    const struct probe last = probe_at(needle, needle.len - 1, ignore_case);
    const size_t last_step = haystack.len - needle.len + 1 - width;
    size_t wasted = 0;

    for (size_t at = 0;; at = at + width < last_step ? at + width : last_step) {
        const char *text = haystack.data + at;
        uint32_t places = test(text, first) & test(text, middle) & test(text, last);

        for (; __builtin_expect(places != 0, 0); places &= places - 1) {
            const char *place = text + __builtin_ctz(places);
            size_t len = common_length(place, needle, ignore_case);
            if (len == needle.len)
                return place;
            wasted += len;
            if (wasted > 2 * at + 256)
                return find_steadily(span_after(haystack, at), needle, ignore_case);
        }
        if (at == last_step)
            return NULL;
    }
}

__attribute__((target("avx2"))) static const char *find_avx2(struct span haystack, struct span needle,
                                                             bool ignore_case)
{
    return find_by_probes(haystack, needle, ignore_case, 32, test_32);
}

#endif

const char *substring_find(struct span haystack, struct span needle, bool ignore_case)
{
    if (needle.len == 0)
        return haystack.data ? haystack.data : "";
    if (needle.len > haystack.len)
        return NULL;
#ifdef __x86_64__
    size_t places = haystack.len - needle.len + 1;
    if (places >= 32 && __builtin_cpu_supports("avx2"))
        return find_avx2(haystack, needle, ignore_case);
    if (places >= 16)
        return find_by_probes(haystack, needle, ignore_case, 16, test_16);
#endif
    return find_steadily(haystack, needle, ignore_case);
}

size_t substring_count_byte(struct span haystack, char byte)
{
    typedef unsigned char lanes __attribute__((vector_size(16)));
    size_t count = 0, at = 0;

    while (haystack.len - at >= sizeof(lanes)) {
        lanes counts = { 0 }, bytes;
        for (int step = 0; step < UINT8_MAX && haystack.len - at >= sizeof(lanes); step++) {
            memcpy(&bytes, haystack.data + at, sizeof(lanes));
            counts -= (lanes)(bytes == (unsigned char)byte); /* true is -1 */
            at += sizeof(lanes);
        }
        for (size_t lane = 0; lane < sizeof(lanes); lane++)
            count += counts[lane];
    }
    for (; at < haystack.len; at++)
        count += haystack.data[at] == byte;
    return count;
}
