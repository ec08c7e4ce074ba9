/* pattern_unite.c - one text for all that differ only between their words, as "from () at" and
 * "from (<*>) at" do. */
#include "common/pattern_steps.h"
#include "common/pattern_words.h"

/* What the same gap of several texts has in common. */
struct agreement {
    size_t prefix, suffix, shortest;
    bool differs;
};

static void compare_gaps(struct agreement *agreement, struct span a, struct span b)
{
    size_t prefix = 0, suffix = 0;

    if (span_equal(a, b))
        return;
    agreement->differs = true;
    agreement->shortest = b.len < agreement->shortest ? b.len : agreement->shortest;
    while (prefix < agreement->prefix && prefix < b.len && a.data[prefix] == b.data[prefix])
        prefix++;
    while (suffix < agreement->suffix && suffix < b.len &&
           a.data[a.len - 1 - suffix] == b.data[b.len - 1 - suffix])
        suffix++;
    agreement->prefix = prefix;
    agreement->suffix = suffix;
}

static void add_agreed_gap(struct buffer *out, struct span gap, struct agreement agreement)
{
    if (!agreement.differs) {
        buffer_add_span(out, gap);
        return;
    }
    size_t overlap = agreement.prefix + agreement.suffix > agreement.shortest
                         ? agreement.prefix + agreement.suffix - agreement.shortest
                         : 0;
    struct span prefix = span_make(gap.data, agreement.prefix);
    struct span suffix = span_after(gap, gap.len - agreement.suffix);

    /* Spaces may serve on both sides; masks and units are kept whole or not at all. */
    while (overlap-- && !(suffix.len == 1 && suffix.data[0] == ' '))
        suffix = span_after(suffix, 1);
    while (prefix.len && (prefix.data[prefix.len - 1] == '<' ||
                          !(pattern_class(prefix.data[prefix.len - 1]) & PATTERN_BREAK)))
        prefix.len--;
    while (suffix.len && (suffix.data[0] == '>' ||
                          (suffix.data[0] != '.' && !(pattern_class(suffix.data[0]) & PATTERN_BREAK))))
        suffix = span_after(suffix, 1);
    buffer_add_span(out, prefix);
    pattern_add_mask(out);
    pattern_add_gap(out, suffix);
}

static void add_united(struct buffer *out, const struct string_table *texts, int last, const int *previous)
{
    struct agreement agreements[PATTERN_MAX_WORDS + 1];
    struct pattern_words words, other;

    pattern_words_split(&words, string_table_get(texts, (size_t)last));
    for (size_t i = 0; i <= words.count; i++) {
        size_t len = pattern_words_gap(&words, i).len;
        agreements[i] = (struct agreement){ len, len, len, false };
    }
    for (int member = previous[last]; member >= 0; member = previous[member]) {
        pattern_words_split(&other, string_table_get(texts, (size_t)member));
        for (size_t i = 0; i <= words.count; i++)
            compare_gaps(&agreements[i], pattern_words_gap(&words, i), pattern_words_gap(&other, i));
    }
    for (size_t i = 0; i <= words.count; i++) {
        add_agreed_gap(out, pattern_words_gap(&words, i), agreements[i]);
        if (i < words.count)
            buffer_add_span(out, words.word[i]);
    }
}

/* Numbers the distinct lists of words, and chains the texts of each. Returns how many there are, or -1. */
static int find_families(const struct string_table *texts, int *last, int *previous)
{
    struct string_table lists = { 0 };
    struct buffer list = { 0 };
    int family = 0;

    for (size_t i = 0; family >= 0 && i < texts->count; i++) {
        struct pattern_words words;
        size_t known = lists.count;

        pattern_words_split(&words, string_table_get(texts, i));
        buffer_clear(&list);
        buffer_add_char(&list, words.text.len ? '+' : '-'); /* the empty text is no case of "<*>" */
        for (size_t w = 0; w < words.count; w++) {
            buffer_add_span(&list, words.word[w]);
            buffer_add_char(&list, ' ');
        }
        family = list.failed ? -1 : string_table_add(&lists, buffer_span(&list));
        if (family >= 0) {
            previous[i] = lists.count > known ? -1 : last[family];
            last[family] = (int)i;
        }
    }
    int count = family < 0 ? -1 : (int)lists.count;
    buffer_release(&list);
    string_table_release(&lists);
    return count;
}

int pattern_unite(const struct string_table *old, struct string_table *new, int *renumber)
{
    int *last = calloc(old->count, sizeof(int)), *previous = calloc(old->count, sizeof(int));
    int families = last && previous ? find_families(old, last, previous) : -1;
    int number = families < 0 ? -1 : 0;
    struct buffer text = { 0 };

    for (int family = 0; number >= 0 && family < families; family++) {
        buffer_clear(&text);
        if (previous[last[family]] < 0)
            buffer_add_span(&text, string_table_get(old, (size_t)last[family]));
        else
            add_united(&text, old, last[family], previous);
        number = text.failed ? -1 : string_table_add(new, buffer_span(&text));
        for (int member = last[family]; member >= 0; member = previous[member])
            renumber[member] = number;
    }
    buffer_release(&text);
    free(last);
    free(previous);
    return number < 0 ? -1 : 0;
}
