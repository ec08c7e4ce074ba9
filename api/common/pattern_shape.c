/* pattern_shape.c - masking what one message alone shows to be variable: words with digits, paths, host
 * names and dates. */
#include "common/pattern.h"

#include "common/pattern_syntax.h"
#include "common/take.h"
#include "common/text.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum {
    BREAK = PATTERN_BREAK,
    JOIN = PATTERN_BREAK | PATTERN_JOINS,
    DIGIT = PATTERN_DIGIT,
    STRIDE = 16,
};

/* clang-format off */
const uint8_t pattern_classes[256] = {
    [' '] = JOIN, ['\t'] = JOIN, ['\n'] = JOIN, ['\r'] = JOIN, [':'] = JOIN, [','] = JOIN,
    [';'] = BREAK, ['='] = BREAK, ['|'] = BREAK, ['"'] = BREAK, ['\''] = BREAK, ['`'] = BREAK, ['\0'] = BREAK,
    ['('] = BREAK, [')'] = BREAK, ['['] = BREAK, [']'] = BREAK,
    ['{'] = BREAK, ['}'] = BREAK, ['<'] = BREAK, ['>'] = BREAK,
    ['0'] = DIGIT, ['1'] = DIGIT, ['2'] = DIGIT, ['3'] = DIGIT, ['4'] = DIGIT,
    ['5'] = DIGIT, ['6'] = DIGIT, ['7'] = DIGIT, ['8'] = DIGIT, ['9'] = DIGIT,
    ['/'] = PATTERN_SLASH, ['\\'] = PATTERN_SLASH, ['.'] = PATTERN_DOT,
};
/* clang-format on */

struct shaper {
    const char *in, *in_end;
    char *start, *out;
};

/* Only a word with one of these can be variable. They are neighbours in ASCII. */
static bool is_sign(char c)
{
    return c >= '.' && c <= '9';
}

/* Copies up to the next sign, and returns whether there is one. May write STRIDE bytes past the limit. */
static bool copy_to_sign(struct shaper *s)
{
    const char *in = s->in, *limit = s->start + PATTERN_MAX_SHAPE;
    char *out = s->out;

#ifdef __SSE2__
    while (s->in_end - in >= STRIDE && out < limit) {
        __m128i bytes = _mm_loadu_si128((const __m128i *)in);
        unsigned signs = (unsigned)_mm_movemask_epi8(_mm_cmpgt_epi8(bytes, _mm_set1_epi8('.' - 1)) &
                                                     _mm_cmplt_epi8(bytes, _mm_set1_epi8('9' + 1)));
        size_t plain = (size_t)__builtin_ctz(signs | 1U << STRIDE);
        _mm_storeu_si128((__m128i *)out, bytes);
        in += plain;
        out += plain;
        if (signs)
            break;
    }
#endif
    while (in < s->in_end && out < limit && !is_sign(*in))
        *out++ = *in++;
    s->in = in;
    s->out = out;
    return in < s->in_end && out < limit;
}

static bool is_hex_letter(char c)
{
    return (unsigned char)((c | 0x20) - 'a') < 6;
}

static size_t count_class(struct span word, unsigned class)
{
    size_t count = 0;

    for (size_t i = 0; i < word.len; i++)
        count += (pattern_class(word.data[i]) & class) != 0;
    return count;
}

static bool has_upper(struct span word)
{
    for (size_t i = 0; i < word.len; i++)
        if (ascii_is_upper(word.data[i]))
            return true;
    return false;
}

/* Not I/O, main.c or java.io.IOException. */
static bool is_path_or_host(struct span word)
{
    size_t slashes = count_class(word, PATTERN_SLASH);

    if (slashes)
        return word.len > slashes && (slashes > 1 || word.data[0] == '/' || word.data[0] == '.');
    return count_class(word, PATTERN_DOT) > 1 && word.len > 5 && !has_upper(word);
}

/* Such as eth0, ssh2 or IPv6: more often a name than a value, so clustering decides. */
static bool is_name_with_digit(struct span word)
{
    bool is_hex = true;

    if (word.len < 3 || !ascii_is_digit(word.data[word.len - 1]))
        return false;
    for (size_t i = 0; i < word.len - 1; i++) {
        if (!ascii_is_letter(word.data[i]))
            return false;
        is_hex &= is_hex_letter(word.data[i]);
    }
    return !is_hex;
}

/* If the output ends in one of the names, of three letters each, and then spaces, takes that off. */
static bool drop_name(struct shaper *s, const char *names)
{
    char *end = s->out;

    while (end > s->start && (end[-1] == ' ' || end[-1] == ','))
        end--;
    if (end - s->start < 3 || !ascii_is_upper(end[-3]) || (end - 3 > s->start && ascii_is_letter(end[-4])))
        return false;
    for (; *names; names += 3) {
        if (memcmp(names, end - 3, 3) == 0) {
            s->out = end - 3;
            return true;
        }
    }
    return false;
}

/* The length of a group such as ":ab" or "::face" that starts text, or 0. */
static size_t hex_group_len(struct span text)
{
    struct span rest = text;

    if (!take_char(&rest, ':'))
        return 0;
    take_char(&rest, ':');
    size_t letters = take_while(&rest, is_hex_letter).len;
    return letters && letters <= 4 && pattern_class(take_peek(rest)) & BREAK ? text.len - rest.len : 0;
}

/* A mask also takes the parts of a date, or of a MAC or IPv6 address, that happen to have no digit. */
static void put_mask(struct shaper *s)
{
    while (drop_name(s, "JanFebMarAprMayJunJulAugSepOctNovDecMonTueWedThuFriSatSun"))
        continue;
    while (s->out - s->start >= 3 && s->out[-1] == ':' && is_hex_letter(s->out[-2]) &&
           is_hex_letter(s->out[-3]) && (s->out - 3 == s->start || pattern_class(s->out[-4]) & BREAK))
        s->out -= 3;
    for (size_t len; (len = hex_group_len(span_make(s->in, (size_t)(s->in_end - s->in))));)
        s->in += len;
    s->out = pattern_put_mask(s->start, s->out);
}

/* Where a path has a query, as in /jobs?user=ann&all=yes, this is the end of that. */
static const char *skip_query(struct span path, const char *limit)
{
    const char *end = path.data + path.len;

    if (end < limit && *end == '=' && memchr(path.data, '?', path.len))
        while (end < limit && (*end == '=' || *end == ':' || !(pattern_class(*end) & BREAK)))
            end++;
    return end;
}

/* Deals with the word around the sign at s->in. Its start, no earlier than copied, is already in the output.
 */
static void shape_word(struct shaper *s, const char *copied)
{
    const char *first = s->in, *end = s->in;
    unsigned classes = 0;

    while (first > copied && !(pattern_class(first[-1]) & BREAK))
        first--;
    for (unsigned class; end < s->in_end && !((class = pattern_class(*end)) & BREAK); end++)
        classes |= class;
    while (end > s->in && end[-1] == '.')
        end--;
    struct span word = span_make(first, (size_t)(end - first));
    /* Dots that end a sentence, or lead up to a value as in "errors.....0", are punctuation. */
    if (end == s->in || (s->in[0] == '.' && s->in[1] == '.' && s->in[2] != '/')) {
        while (s->in < s->in_end && *s->in == '.' && s->out < s->start + PATTERN_MAX_SHAPE)
            *s->out++ = *s->in++;
    } else if ((classes & DIGIT && !is_name_with_digit(word)) || is_path_or_host(word)) {
        s->out -= s->in - first;
        s->in = skip_query(word, s->in_end);
        put_mask(s);
    } else {
        while (s->in < end && s->out < s->start + PATTERN_MAX_SHAPE)
            *s->out++ = *s->in++;
    }
}

void pattern_add_shape(struct buffer *out, struct span message)
{
    char *start = message.len ? buffer_reserve(out, PATTERN_MAX_SHAPE + STRIDE) : NULL;

    if (!start)
        return;
    struct shaper s = { message.data, message.data + message.len, start, start };
    for (const char *copied = s.in; copy_to_sign(&s); copied = s.in)
        shape_word(&s, copied);
    if (s.in < s.in_end || s.out > start + PATTERN_MAX_SHAPE) {
        struct span kept =
            text_cut(span_make(start, PATTERN_MAX_SHAPE), PATTERN_MAX_SHAPE - PATTERN_MASK_LEN);
        const char *split = memmem(start + kept.len - (PATTERN_MASK_LEN - 1),
                                   (size_t)2 * (PATTERN_MASK_LEN - 1), PATTERN_MASK, PATTERN_MASK_LEN);
        s.out = pattern_put_mask(start, start + (split ? (size_t)(split - start) : kept.len));
    }
    while (s.out > start && ascii_is_space(s.out[-1]))
        s.out--;
    buffer_commit(out, (size_t)(s.out - start));
}
