/* pattern_values.c - telling the words that are values, such as user names, from those of a statement.
 * A word's place is the words before it and the words after it. A place that many words take holds a value.
 */
#include "common/pattern_steps.h"
#include "common/pattern_words.h"
#include "common/take.h"

#include <xxhash.h>

/* How many different words make a place a variable. */
enum {
    USUAL_VALUES = 4,
    FEWEST_VALUES = 3, /* among LONG_CONTEXT other words */
    MANY_VALUES = 8,   /* beside a single other word, or first in the text */
    LONG_CONTEXT = 5,
};

/* Counts by hash. A place, or a word, is never looked at again, so 48 bits of its hash stand for it. */
struct tally {
    struct count {
        uint64_t hash : 48;
        uint64_t words : 15;
        uint64_t has_mask : 1;
    } * counts;
    size_t used, capacity;
    bool failed;
};

static struct count *tally_slot(const struct tally *tally, uint64_t hash)
{
    hash >>= 16;
    for (size_t at = hash;; at++) {
        struct count *count = &tally->counts[at & (tally->capacity - 1)];
        if (count->hash == hash || !(count->words || count->has_mask))
            return count;
    }
}

static bool tally_grow(struct tally *tally)
{
    struct tally larger = { .used = tally->used, .capacity = tally->capacity ? 2 * tally->capacity : 256 };

    if (!(larger.counts = calloc(larger.capacity, sizeof(*larger.counts))))
        return false;
    for (struct count *count = tally->counts; count < tally->counts + tally->capacity; count++)
        if (count->words || count->has_mask)
            *tally_slot(&larger, (uint64_t)count->hash << 16) = *count;
    free(tally->counts);
    *tally = larger;
    return true;
}

/* Returns whether the hash is new. */
static bool tally_add(struct tally *tally, uint64_t hash, bool is_mask)
{
    if (tally->failed || (tally->used >= tally->capacity / 4 * 3 && !tally_grow(tally))) {
        tally->failed = true;
        return false;
    }
    struct count *count = tally_slot(tally, hash);
    bool is_new = !count->words && !count->has_mask;
    tally->used += is_new;
    count->hash = hash >> 16;
    count->has_mask |= is_mask;
    count->words += !is_mask && count->words < INT16_MAX;
    return is_new;
}

static struct count tally_get(const struct tally *tally, uint64_t hash)
{
    return tally->capacity ? *tally_slot(tally, hash) : (struct count){ 0 };
}

static uint64_t combine(uint64_t a, uint64_t b)
{
    uint64_t mixed = (a * UINT64_C(0x9e3779b97f4a7c15) ^ b) * UINT64_C(0xd6e8feb86659fd93);
    return mixed ^ mixed >> 32;
}

struct text {
    struct pattern_words words;
    uint64_t word[PATTERN_MAX_WORDS];
    uint64_t before[PATTERN_MAX_WORDS + 1],
        from[PATTERN_MAX_WORDS + 1]; /* all words before, and from, each */
};

static void read_text(struct text *text, struct span bytes)
{
    pattern_words_split(&text->words, bytes);
    size_t count = text->words.count;
    text->before[0] = 1;
    text->from[count] = 2;
    for (size_t i = 0; i < count; i++) {
        text->word[i] = XXH3_64bits(text->words.word[i].data, text->words.word[i].len);
        text->before[i + 1] = combine(text->before[i], text->word[i]);
    }
    for (size_t i = count; i-- > 0;)
        text->from[i] = combine(text->from[i + 1], text->word[i]);
}

static uint64_t place_of_word(const struct text *text, size_t index)
{
    return combine(text->before[index], text->from[index + 1]);
}

static uint64_t place_of_gap(const struct text *text, size_t index)
{
    return combine(text->before[index], text->from[index]);
}

static void count_places(struct tally *places, const struct text *text)
{
    for (size_t i = 0; i <= text->words.count; i++) {
        if (i < text->words.count)
            tally_add(places, place_of_word(text, i), false);
        if (pattern_has_mask(pattern_words_gap(&text->words, i)))
            tally_add(places, place_of_gap(text, i), true);
    }
}

static bool looks_like_name(struct span word)
{
    for (size_t i = 1; i + 1 < word.len; i++)
        if (ascii_is_one_of(word.data[i], "._-@"))
            return true;
    return ascii_is_digit(word.data[word.len - 1]);
}

/* "closed" in "session <*> closed" is no value of the mask in "session <*>", nor is "pid" in "pid=<*>". */
static bool adds_to_mask(const struct pattern_words *words, size_t index)
{
    struct span left = pattern_words_gap(words, index), right = pattern_words_gap(words, index + 1);

    if (pattern_has_mask(left))
        return true;
    if (!pattern_has_mask(right) || take_peek(right) == '(' || take_peek(right) == '[')
        return false;
    return !(take_peek(right) == ':' && looks_like_name(words->word[index]));
}

static bool is_value(const struct pattern_words *words, size_t index, struct count place)
{
    struct span left = pattern_words_gap(words, index), right = pattern_words_gap(words, index + 1);
    size_t context = words->count - 1;
    bool is_name = looks_like_name(words->word[index]);

    if (context == 0 || take_peek(right) == '=')
        return false;
    if (place.has_mask && context >= 2 && !adds_to_mask(words, index))
        return true;
    if (context == 1 || (index == 0 && !is_name && !place.has_mask))
        return place.words >= MANY_VALUES;
    if (context >= LONG_CONTEXT && !(left.len && left.data[left.len - 1] == '='))
        return place.words >= FEWEST_VALUES;
    return place.words >= USUAL_VALUES;
}

static void add_masked(struct buffer *out, const struct text *text, const struct tally *places)
{
    const struct pattern_words *words = &text->words;

    buffer_add_span(out, pattern_words_gap(words, 0));
    for (size_t i = 0; i < words->count; i++) {
        if (is_value(words, i, tally_get(places, place_of_word(text, i))))
            pattern_add_mask(out);
        else
            buffer_add_span(out, words->word[i]);
        pattern_add_gap(out, pattern_words_gap(words, i + 1));
    }
}

int pattern_mask_values(const struct string_table *old, struct string_table *new, int *renumber)
{
    struct tally places = { 0 };
    struct buffer masked = { 0 };
    struct text text;

    for (size_t i = 0; i < old->count; i++) {
        read_text(&text, string_table_get(old, i));
        count_places(&places, &text);
    }
    bool failed = places.failed;
    for (size_t i = 0; !failed && i < old->count; i++) {
        read_text(&text, string_table_get(old, i));
        buffer_clear(&masked);
        add_masked(&masked, &text, &places);
        renumber[i] = string_table_add(new, buffer_span(&masked));
        failed = masked.failed || renumber[i] < 0;
    }
    buffer_release(&masked);
    free(places.counts);
    return failed ? -1 : 0;
}
