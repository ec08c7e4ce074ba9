/* pattern_values.c - telling the words that are values, such as user names, from those of a statement.
 * A word's place is all the words before it and all after it. A place that many words take holds a value. */
#include "common/pattern_steps.h"
#include "common/pattern_tally.h"
#include "common/pattern_words.h"
#include "common/take.h"

#include <strings.h>

#include <xxhash.h>

/* How many different words show a value: the less else two texts share, the more. */
enum {
    NUMBERED_VALUES = 2, /* eth0 and eth1 */
    FEW_VALUES = 3,      /* among LONG_CONTEXT other words */
    USUAL_VALUES = 4,
    MANY_VALUES = 8,     /* beside a single other word, or opening a sentence */
    CERTAIN_VALUES = 16, /* for a verb, or where only the neighbours and the number of words agree */
    LONG_CONTEXT = 5,
};

struct evidence {
    struct tally places;   /* how many words take each */
    struct tally numbered; /* the same, for words that differ only in their digit */
    struct tally masks;    /* the places that a mask takes */
    struct tally nearby;   /* how many words take each nearby place, up to CERTAIN_VALUES, and which */
};

/* A text with the hash of each word, of all the words before it, of all from it on, and of its places. */
struct text {
    struct pattern_words words;
    uint64_t word[PATTERN_MAX_WORDS + 1], before[PATTERN_MAX_WORDS + 1], from[PATTERN_MAX_WORDS + 1];
    uint64_t place[PATTERN_MAX_WORDS], nearby[PATTERN_MAX_WORDS];
};

static uint64_t combine(uint64_t a, uint64_t b)
{
    uint64_t mixed = (a * UINT64_C(0x9e3779b97f4a7c15) ^ b) * UINT64_C(0xd6e8feb86659fd93);
    return mixed ^ mixed >> 32;
}

static uint64_t hash_of(struct span bytes)
{
    return XXH3_64bits(bytes.data, bytes.len);
}

/* The punctuation that leads up to a word is part of its place. What follows may belong to the value. */
static uint64_t place_between(uint64_t before, uint64_t lead, uint64_t after)
{
    return combine(combine(before, lead), after);
}

static void read_words(struct text *text, struct span bytes)
{
    pattern_words_split(&text->words, bytes);
    size_t count = text->words.count;
    text->before[0] = text->from[count] = text->word[count] = hash_of(span_of(""));
    for (size_t i = 0; i < count; i++) {
        text->word[i] = hash_of(text->words.word[i]);
        text->before[i + 1] = combine(text->before[i], text->word[i]);
    }
    for (size_t i = count; i-- > 0;)
        text->from[i] = combine(text->from[i + 1], text->word[i]);
}

/* Texts with several values, as in "user=ann group=chem", may never agree in all words but one. So a word
 * also has a nearby place: its two neighbours, its position and the number of words. */
static void read_text(struct text *text, struct span bytes, const struct evidence *evidence)
{
    read_words(text, bytes);
    for (size_t i = 0; i < text->words.count; i++) {
        uint64_t lead = hash_of(pattern_words_gap(&text->words, i));
        uint64_t position = combine(text->words.count, i);

        text->place[i] = place_between(text->before[i], lead, text->from[i + 1]);
        text->nearby[i] =
            place_between(combine(position, i ? text->word[i - 1] : 0), lead, text->word[i + 1]);
        tally_prefetch(&evidence->places, text->place[i]);
        tally_prefetch(&evidence->nearby, text->nearby[i]);
    }
}

static bool is_numbered(struct span word)
{
    return ascii_is_digit(word.data[word.len - 1]);
}

static uint64_t numbered_place(uint64_t place, struct span word)
{
    return combine(place, hash_of(span_make(word.data, word.len - 1)));
}

static bool may_be_value(const struct pattern_words *words, size_t index)
{
    return words->count > 1 && take_peek(pattern_words_gap(words, index + 1)) != '=';
}

static void count_word(struct evidence *evidence, const struct text *text, size_t index)
{
    uint64_t nearby = text->nearby[index];

    tally_add(&evidence->places, text->place[index]);
    if (is_numbered(text->words.word[index]))
        tally_add(&evidence->numbered, numbered_place(text->place[index], text->words.word[index]));
    if (text->words.count > LONG_CONTEXT && tally_count(&evidence->nearby, nearby) < CERTAIN_VALUES &&
        tally_add(&evidence->nearby, combine(nearby, text->word[index])))
        tally_add(&evidence->nearby, nearby);
}

static void count_masks(struct evidence *evidence, const struct text *text, size_t index)
{
    struct span gap = pattern_words_gap(&text->words, index), rest = gap;

    for (const char *mask; (mask = pattern_find_mask(rest));) {
        struct span lead = span_make(gap.data, (size_t)(mask - gap.data));
        tally_add(&evidence->masks, place_between(text->before[index], hash_of(lead), text->from[index]));
        rest = span_after(gap, lead.len + PATTERN_MASK_LEN);
    }
}

/* "started" and "stopping" say what happened, which is what a reader wants kept apart. */
static bool looks_like_verb(struct span word)
{
    const char *end = word.data + word.len;

    return word.len > 5 && (strncasecmp(end - 2, "ed", 2) == 0 || strncasecmp(end - 3, "ing", 3) == 0);
}

static bool looks_like_name(struct span word)
{
    for (size_t i = 1; i + 1 < word.len; i++)
        if (word.data[i] == '.' || word.data[i] == '_' || word.data[i] == '-' || word.data[i] == '@')
            return true;
    return is_numbered(word);
}

/* "port" in "on port <*>" is no value of the mask in "on <*>"; "example.org:<*>" and "LOCAL(<*>)" are. */
static bool labels_mask(struct span word, struct span gap_after)
{
    char next = take_peek(gap_after);

    return pattern_find_mask(gap_after) && next != '(' && next != '[' &&
           !((next == ':' && looks_like_name(word)) || is_numbered(word));
}

static unsigned values_needed(const struct pattern_words *words, size_t index, bool has_mask)
{
    struct span lead = pattern_words_gap(words, index);
    size_t context = words->count - 1;

    if (context == 1 || (index == 0 && !has_mask && !looks_like_name(words->word[0])))
        return MANY_VALUES;
    /* After "key=", a few words are more often states that a reader wants apart. */
    if (context >= LONG_CONTEXT && !(lead.len && lead.data[lead.len - 1] == '='))
        return FEW_VALUES;
    return USUAL_VALUES;
}

static bool is_value(const struct evidence *evidence, const struct text *text, size_t index)
{
    const struct pattern_words *words = &text->words;
    struct span word = words->word[index];
    uint64_t place = text->place[index];
    unsigned values = tally_count(&evidence->places, place);

    if (values >= CERTAIN_VALUES || tally_count(&evidence->nearby, text->nearby[index]) >= CERTAIN_VALUES)
        return true;
    if (looks_like_verb(word) && !looks_like_name(word))
        return false;
    if (is_numbered(word) && tally_count(&evidence->numbered, numbered_place(place, word)) >= NUMBERED_VALUES)
        return true;
    bool has_mask = tally_count(&evidence->masks, place);
    if (has_mask && (words->count > 2 || is_numbered(word)) &&
        !labels_mask(word, pattern_words_gap(words, index + 1)))
        return true;
    return values >= values_needed(words, index, has_mask);
}

static void add_masked(struct buffer *out, const struct evidence *evidence, const struct text *text)
{
    const struct pattern_words *words = &text->words;
    size_t kept = 0;

    buffer_add_span(out, pattern_words_gap(words, 0));
    for (size_t i = 0; i < words->count; i++) {
        bool is_last_word = kept == 0 && i + 1 == words->count;
        if (!is_last_word && may_be_value(words, i) && is_value(evidence, text, i)) {
            pattern_add_mask(out);
        } else {
            buffer_add_span(out, words->word[i]);
            kept++;
        }
        pattern_add_gap(out, pattern_words_gap(words, i + 1));
    }
}

static int gather(struct evidence *evidence, const struct string_table *texts)
{
    struct text text;

    for (size_t number = 0; number < texts->count; number++) {
        read_text(&text, string_table_get(texts, number), evidence);
        for (size_t i = 0; i <= text.words.count; i++)
            count_masks(evidence, &text, i);
        for (size_t i = 0; i < text.words.count; i++)
            if (may_be_value(&text.words, i))
                count_word(evidence, &text, i);
    }
    return evidence->places.failed || evidence->numbered.failed || evidence->masks.failed ||
                   evidence->nearby.failed
               ? -1
               : 0;
}

int pattern_mask_values(const struct string_table *old, struct string_table *new, int *renumber)
{
    struct evidence evidence = { 0 };
    struct buffer masked = { 0 };
    struct text text;
    bool failed = gather(&evidence, old) < 0;

    for (size_t i = 0; !failed && i < old->count; i++) {
        read_text(&text, string_table_get(old, i), &evidence);
        buffer_clear(&masked);
        add_masked(&masked, &evidence, &text);
        renumber[i] = string_table_add(new, buffer_span(&masked));
        failed = masked.failed || renumber[i] < 0;
    }
    buffer_release(&masked);
    tally_release(&evidence.places);
    tally_release(&evidence.numbered);
    tally_release(&evidence.masks);
    tally_release(&evidence.nearby);
    return failed ? -1 : 0;
}
