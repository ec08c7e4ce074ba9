#include "common/pattern_words.h"

#include "common/take.h"

static bool is_break(char c)
{
    return pattern_class(c) & PATTERN_BREAK;
}

static bool is_no_break(char c)
{
    return !is_break(c);
}

static bool is_dot(char c)
{
    return c == '.';
}

/* Programs choose a unit to suit the number, so a unit goes with the mask before it. */
static bool is_unit(struct span text, struct span word)
{
    static const char units[][4] = { "b",   "kb", "mb", "gb", "tb", "kib", "mib", "gib",
                                     "tib", "ns", "us", "ms", "s",  "sec", "min" };
    char lower[sizeof(units[0])] = "";
    const size_t lead = PATTERN_MASK_LEN + 1;

    if (word.len >= sizeof(lower) || word.data - text.data < (ptrdiff_t)lead ||
        memcmp(word.data - lead, PATTERN_MASK " ", lead) != 0)
        return false;
    ascii_copy_lower(lower, word);
    for (size_t i = 0; i < ARRAY_SIZE(units); i++)
        if (memcmp(units[i], lower, sizeof(lower)) == 0)
            return true;
    return false;
}

void pattern_words_split(struct pattern_words *words, struct span text)
{
    struct span rest = text;

    words->text = text;
    words->count = 0;
    while (rest.len) {
        if (take_text(&rest, PATTERN_MASK) || take_while(&rest, is_dot).len)
            continue;
        if (is_break(take_peek(rest))) {
            take_bytes(&rest, 1);
            continue;
        }
        struct span word = words->count + 1 < PATTERN_MAX_WORDS ? take_while(&rest, is_no_break)
                                                                : take_bytes(&rest, rest.len);
        while (is_dot(word.data[word.len - 1]))
            word.len--;
        if (!is_unit(text, word))
            words->word[words->count++] = word;
    }
}

struct span pattern_words_gap(const struct pattern_words *words, size_t index)
{
    const char *start = index ? words->word[index - 1].data + words->word[index - 1].len : words->text.data;
    const char *end = index < words->count ? words->word[index].data : words->text.data + words->text.len;

    return span_make(start, (size_t)(end - start));
}

const char *pattern_find_mask(struct span text)
{
    for (size_t i = 0; i + PATTERN_MASK_LEN <= text.len; i++)
        if (memcmp(text.data + i, PATTERN_MASK, PATTERN_MASK_LEN) == 0)
            return text.data + i;
    return NULL;
}

void pattern_add_mask(struct buffer *out)
{
    char *end = buffer_reserve(out, PATTERN_MASK_LEN);

    if (!end)
        return;
    char *new_end = pattern_put_mask(buffer_data(out), end);
    if (new_end > end)
        buffer_commit(out, PATTERN_MASK_LEN);
    else
        buffer_truncate(out, (size_t)(new_end - buffer_data(out)));
}

void pattern_add_gap(struct buffer *out, struct span gap)
{
    const char *mask = pattern_find_mask(gap);

    if (mask) {
        buffer_add_span(out, take_bytes(&gap, (size_t)(mask - gap.data)));
        take_bytes(&gap, PATTERN_MASK_LEN);
        pattern_add_mask(out);
    }
    buffer_add_span(out, gap);
}
