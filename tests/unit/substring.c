#include "unit.h"

#include "common/ascii.h"
#include "common/substring.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static const char *find_plainly(struct span haystack, struct span needle, bool ignore_case)
{
    for (size_t at = 0; at + needle.len <= haystack.len; at++) {
        size_t len = 0;
        while (len < needle.len && (ignore_case ? ascii_lower(haystack.data[at + len])
                                                : haystack.data[at + len]) == needle.data[len])
            len++;
        if (len == needle.len)
            return haystack.data + at;
    }
    return NULL;
}

/* Pairs that differ in the bit of letter case, of which only the first are letters. */
static void fill(char *bytes, size_t len, size_t kinds, uint64_t *seed)
{
    static const char alphabet[] = "aAzZ@`[{\0 \xc1\xe1";

    for (size_t i = 0; i < len; i++)
        bytes[i] = alphabet[random_below(seed, kinds)];
}

static void agrees_with_a_plain_search_and_stays_inside_the_haystack(void **unused)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE), found = 0;
    char *pages = mmap(NULL, 3 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), wanted[40];
    uint64_t seed = 1;

    (void)unused;
    assert_int_equal(mprotect(pages + page, page, PROT_READ | PROT_WRITE), 0);
    for (int round = 0; round < 100000; round++) {
        size_t len = random_below(&seed, round % 16 ? 100 : 2000), kinds = 1 + random_below(&seed, 12);
        char *text = pages + page + (round % 2 ? page - len : 0);
        struct span needle = span_make(wanted, 1 + random_below(&seed, round % 3 ? 5 : sizeof(wanted)));
        bool ignore_case = random_below(&seed, 2);

        fill(text, len, kinds, &seed);
        fill(wanted, needle.len, kinds, &seed);
        if (needle.len <= len && random_below(&seed, 2))
            memcpy(wanted, text + random_below(&seed, len - needle.len + 1), needle.len);
        if (ignore_case)
            ascii_copy_lower(wanted, needle);
        const char *expected = find_plainly(span_make(text, len), needle, ignore_case);
        assert_ptr_equal(substring_find(span_make(text, len), needle, ignore_case), expected);
        found += expected != NULL;
    }
    assert_in_range(found, 30000, 90000);
    munmap(pages, 3 * page);
}

static void the_empty_needle_is_at_the_start(void **unused)
{
    const char *text = "abc";

    (void)unused;
    assert_ptr_equal(substring_find(span_of(text), span_of(""), false), text);
    assert_non_null(substring_find(span_of(NULL), span_of(NULL), true));
    assert_null(substring_find(span_of(NULL), span_of("a"), true));
}

/* Comparing at every place would take some 10^11 steps. */
static void finds_a_needle_that_almost_fits_everywhere(void **unused)
{
    const size_t len = 4 << 20, needle_len = 60000;
    char *text = malloc(len);

    (void)unused;
    assert_non_null(text);
    memset(text, 'a', len);
    text[len - 2] = 'b';
    struct span needle = span_make(text + len - needle_len, needle_len);
    for (int ignore_case = 0; ignore_case < 2; ignore_case++) {
        assert_ptr_equal(substring_find(span_make(text, len), needle, ignore_case), needle.data);
        assert_null(substring_find(span_make(text, len - 1), needle, ignore_case));
    }
    free(text);
}

static void counts_a_byte_at_any_length_and_density(void **unused)
{
    static char text[10000];
    uint64_t seed = 2;

    (void)unused;
    for (int round = 0; round < 500; round++) {
        size_t len = random_below(&seed, round % 2 ? 50 : sizeof(text)), expected = 0;
        char byte = round % 3 ? 'a' : '\xe1';

        fill(text, len, 1 + random_below(&seed, 12), &seed);
        for (size_t i = 0; i < len; i++)
            expected += text[i] == byte;
        assert_int_equal(substring_count_byte(span_make(text, len), byte), expected);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(agrees_with_a_plain_search_and_stays_inside_the_haystack),
        cmocka_unit_test(the_empty_needle_is_at_the_start),
        cmocka_unit_test(finds_a_needle_that_almost_fits_everywhere),
        cmocka_unit_test(counts_a_byte_at_any_length_and_density),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
