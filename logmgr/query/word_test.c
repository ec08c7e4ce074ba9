#include "logmgr/query/word_test.h"

#include "common/words.h"
#include "logmgr/store/word_filter.h"
#include "server/memory.h"

/* With more names than this, some false positive nearly always lets the block through. */
enum {
    MAX_ALTERNATIVES = 256
};

/* A clause is a run of alternatives, and every clause must hold. */
struct term {
    uint64_t hash;
    bool ends_clause;
};

struct word_test {
    struct term *terms;
    size_t count, capacity;
};

static void add_term(struct word_test *test, uint64_t hash, bool ends_clause)
{
    test->terms = memory_grow(test->terms, test->count, &test->capacity, sizeof(*test->terms));
    test->terms[test->count++] = (struct term){ hash, ends_clause };
}

static void add_literal(struct word_test *test, const struct filter_literal *literal)
{
    struct span text = literal->text;

    for (size_t start = 0, end; start < text.len; start = end + 1) {
        for (end = start; end < text.len && is_word_char(text.data[end]); end++)
            continue;
        /* A word at either end of a substring may be part of a longer one. */
        if (end > start && (literal->whole_word || (start > 0 && end < text.len)))
            add_term(test, word_hash(span_make(text.data + start, end - start)), true);
    }
}

struct word_test *word_test_create(const struct filter *filter)
{
    static const enum record_part listed[] = { PART_HOST, PART_PROGRAM, PART_TYPE, PART_JOB };
    struct word_test *test = memory_alloc(1, sizeof(*test));
    const struct filter_literal *literals;
    size_t literal_count = filter_literals(filter, &literals);

    for (size_t i = 0; i < literal_count; i++)
        add_literal(test, &literals[i]);
    for (size_t i = 0; i < ARRAY_SIZE(listed); i++) {
        const struct nodeset *names = filter_part_values(filter, listed[i]);
        size_t count = names ? nodeset_count(names) : 0;
        for (size_t name = 0; count <= MAX_ALTERNATIVES && name < count; name++)
            add_term(test, word_hash_name(listed[i], nodeset_name(names, name)), name + 1 == count);
    }
    if (test->count)
        return test;
    word_test_destroy(test);
    return NULL;
}

struct word_test *word_test_create_for_jobs(const struct filter *filter, const struct job_scope *scope)
{
    struct word_test *test = word_test_create(filter);

    if (!scope->count)
        return test;
    test = test ? test : memory_alloc(1, sizeof(*test));
    for (const struct job_span *job = scope->jobs; job < scope->jobs + scope->count; job++)
        for (size_t i = 0, count = nodeset_count(job->ids); i < count; i++)
            add_term(test, word_hash_name(PART_JOB, nodeset_name(job->ids, i)),
                     i + 1 == count && job + 1 == scope->jobs + scope->count);
    return test;
}

void word_test_destroy(struct word_test *test)
{
    if (test)
        free(test->terms);
    free(test);
}

bool word_test_passes(const struct word_test *test, struct span word_filter)
{
    bool holds = false;

    for (const struct term *term = test->terms; term < test->terms + test->count; term++) {
        holds = holds || word_filter_may_hold(word_filter, term->hash);
        if (term->ends_clause && !holds)
            return false;
        holds = holds && !term->ends_clause;
    }
    return true;
}
