/* sieve.c - each matcher is filed under one thing that its records must have: their type, else a text in the
 * message, else their program. Sets of owners are bits. */
#include "triggers/engine/sieve.h"

#include "common/ascii.h"
#include "server/literals.h"
#include "server/memory.h"

enum {
    WORD_BITS = 64
};

struct text_index {
    struct literal *list; /* whose texts it owns */
    size_t count, capacity;
    struct literals *literals;
};

struct name_index {
    struct string_table names;
    uint64_t *owners; /* a set for each name */
};

struct sieve {
    size_t words;
    uint64_t *always, *found;
    struct text_index texts[2]; /* by whether letter case is ignored */
    struct name_index programs, types;
    struct buffer lower;
    uint32_t *listed;
};

struct sieve *sieve_create(size_t owner_count)
{
    struct sieve *sieve = memory_alloc(1, sizeof(*sieve));

    sieve->words = owner_count / WORD_BITS + 1;
    sieve->always = memory_alloc(sieve->words, sizeof(uint64_t));
    sieve->found = memory_alloc(sieve->words, sizeof(uint64_t));
    sieve->listed = memory_alloc(owner_count + 1, sizeof(uint32_t));
    return sieve;
}

void sieve_destroy(struct sieve *sieve)
{
    for (struct text_index *index = sieve->texts; index < sieve->texts + ARRAY_SIZE(sieve->texts); index++) {
        for (size_t i = 0; i < index->count; i++)
            free((char *)index->list[i].text.data);
        free(index->list);
        literals_destroy(index->literals);
    }
    string_table_release(&sieve->programs.names);
    string_table_release(&sieve->types.names);
    buffer_release(&sieve->lower);
    free(sieve->programs.owners);
    free(sieve->types.owners);
    free(sieve->always);
    free(sieve->found);
    free(sieve->listed);
    free(sieve);
}

static void set_bit(uint64_t *set, uint32_t owner)
{
    set[owner / WORD_BITS] |= UINT64_C(1) << owner % WORD_BITS;
}

static struct regex_clue find_clue(const struct matcher *matcher)
{
    const struct filter_literal *literals;
    size_t count = filter_literals(matcher->filter, &literals);
    struct regex_clue best = { 0 };

    for (size_t i = 0; i < count; i++) {
        struct regex_clue clue = { .ignore_case = literals[i].ignore_case };
        if (!regex_clue_add(&clue, literals[i].text))
            memory_require(NULL);
        regex_clue_keep_better(&best, &clue);
    }
    for (size_t i = 0; i < matcher->match->regex.count; i++) {
        struct regex_clue clue =
            regex_find_clue(span_of(matcher->match->regex.items[i]), matcher->match->ignore_case);
        regex_clue_keep_better(&best, &clue);
    }
    return best;
}

static bool file_under_texts(struct sieve *sieve, const struct matcher *matcher, uint32_t owner)
{
    struct regex_clue clue = find_clue(matcher);
    struct text_index *index = &sieve->texts[clue.ignore_case];
    bool is_usable = clue.shortest >= LITERAL_LEN_MIN;

    for (size_t i = 0; is_usable && i < clue.texts.count; i++) {
        struct span text = string_table_get(&clue.texts, i);
        text.data = memcpy(memory_alloc(text.len, 1), text.data, text.len);
        index->list = memory_grow(index->list, index->count, &index->capacity, sizeof(*index->list));
        index->list[index->count++] = (struct literal){ text, owner };
    }
    string_table_release(&clue.texts);
    return is_usable;
}

static bool file_under_names(struct name_index *index, size_t words, const struct nodeset *names,
                             uint32_t owner)
{
    for (size_t i = 0; names && i < nodeset_count(names); i++) {
        size_t known = index->names.count, number = memory_intern(&index->names, nodeset_name(names, i));
        if (number == known) {
            index->owners = memory_resize(index->owners, (known + 1) * words, sizeof(uint64_t));
            memset(index->owners + known * words, 0, words * sizeof(uint64_t));
        }
        set_bit(index->owners + number * words, owner);
    }
    return names;
}

void sieve_add(struct sieve *sieve, const struct matcher *matcher, uint32_t owner)
{
    const struct filter *filter = matcher->filter;

    if (filter &&
        !file_under_names(&sieve->types, sieve->words, filter_part_values(filter, PART_TYPE), owner) &&
        !file_under_texts(sieve, matcher, owner) &&
        !file_under_names(&sieve->programs, sieve->words, filter_part_values(filter, PART_PROGRAM), owner))
        set_bit(sieve->always, owner);
}

void sieve_finish(struct sieve *sieve)
{
    for (struct text_index *index = sieve->texts; index < sieve->texts + ARRAY_SIZE(sieve->texts); index++)
        if (index->count)
            index->literals = literals_create(index->list, index->count);
}

static void mark_name(struct sieve *sieve, const struct name_index *index, struct span name)
{
    int number = index->names.count && name.len ? string_table_find(&index->names, name) : -1;

    for (size_t word = 0; number >= 0 && word < sieve->words; word++)
        sieve->found[word] |= index->owners[(size_t)number * sieve->words + word];
}

size_t sieve_sift(struct sieve *sieve, const struct record *record, const uint32_t **owners)
{
    size_t count = 0;

    memcpy(sieve->found, sieve->always, sieve->words * sizeof(uint64_t));
    mark_name(sieve, &sieve->programs, record->program);
    mark_name(sieve, &sieve->types, record->type);
    if (sieve->texts[false].literals)
        literals_mark(sieve->texts[false].literals, record->message, sieve->found);
    if (sieve->texts[true].literals) {
        char *room = memory_require(buffer_reserve(&sieve->lower, record->message.len + 1));
        literals_mark(sieve->texts[true].literals, ascii_copy_lower(room, record->message), sieve->found);
    }
    for (size_t word = 0; word < sieve->words; word++)
        for (uint64_t bits = sieve->found[word]; bits; bits &= bits - 1)
            sieve->listed[count++] = (uint32_t)(word * WORD_BITS) + (uint32_t)__builtin_ctzll(bits);
    *owners = sieve->listed;
    return count;
}
