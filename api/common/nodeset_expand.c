/* nodeset_expand.c - from an expression to its names. The whole expression is read and counted first, so a
 * bad or huge one costs nothing. */
#include "common/nodeset.h"
#include "common/nodeset_syntax.h"
#include "common/record.h"
#include "common/text.h"

#include <errno.h>

/* An expression is a list of terms, a term a list of pieces, and a piece one byte or a list of ranges. */
struct range {
    uint64_t first, last, step;
    size_t width, max_width;
};

struct piece {
    char byte; /* where there are no ranges */
    size_t first_range, ranges, max_width;
};

struct term {
    char operation;
    size_t pieces;
    struct piece piece[RECORD_NAME_MAX + 1];
    struct buffer ranges;
    uint64_t names;
};

struct reader {
    const char *expression, *at;
    struct cms_error *err;
};

static int refuse(const struct reader *reader, const char *cause)
{
    struct span shown = text_cut(span_of(reader->expression), 80);
    return cms_error_set(reader->err, EINVAL, "bad node set '%.*s%s': %s", (int)shown.len, shown.data,
                         reader->expression[shown.len] ? "..." : "", cause);
}

static int refuse_size(const struct reader *reader)
{
    _Static_assert(NODESET_MAX_NAMES == 1000000, "the message names the limit");
    return refuse(reader, "it has more than 1,000,000 names");
}

static void skip_space(struct reader *reader)
{
    while (ascii_is_space(*reader->at))
        reader->at++;
}

static bool take(struct reader *reader, char c)
{
    skip_space(reader);
    if (*reader->at != c)
        return false;
    reader->at++;
    return true;
}

struct number {
    uint64_t value;
    size_t digits;
    bool padded;
};

static int read_number(struct reader *reader, struct number *number)
{
    skip_space(reader);
    *number = (struct number){ .padded = reader->at[0] == '0' && ascii_is_digit(reader->at[1]) };
    for (; ascii_is_digit(*reader->at); reader->at++) {
        if (++number->digits > NODESET_MAX_DIGITS)
            return refuse(reader, "a number in brackets has too many digits");
        number->value = number->value * 10 + (uint64_t)(*reader->at - '0');
    }
    if (number->digits)
        return 0;
    return refuse(reader,
                  *reader->at ? "brackets take numbers and ranges, such as [1-4,7]" : "']' is missing");
}

static int read_range(struct reader *reader, struct range *range)
{
    struct number first, last, step = { .value = 1 };

    if (read_number(reader, &first) < 0)
        return -1;
    last = first;
    if (take(reader, '-') &&
        (read_number(reader, &last) < 0 || (take(reader, '/') && read_number(reader, &step) < 0)))
        return -1;
    if (first.value > last.value)
        return refuse(reader, "a range runs backwards");
    if (step.value == 0)
        return refuse(reader, "a step is 0");
    /* Slurm lets numbers outgrow their padding, as in [01-100]. */
    if (last.digits < first.digits || (last.padded && last.digits != first.digits))
        return refuse(reader, "the ends of a range are padded to different widths");
    *range = (struct range){ first.value, last.value, step.value, first.digits, last.digits };
    return 0;
}

static int read_brackets(struct reader *reader, struct term *term, struct piece *piece)
{
    uint64_t numbers = 0;

    piece->first_range = buffer_len(&term->ranges) / sizeof(struct range);
    do {
        struct range range = { .step = 1 };
        if (read_range(reader, &range) < 0)
            return -1;
        numbers += (range.last - range.first) / range.step + 1;
        if (numbers > NODESET_MAX_NAMES / term->names)
            return refuse_size(reader);
        buffer_add(&term->ranges, &range, sizeof(range));
        piece->ranges++;
        piece->max_width = range.max_width > piece->max_width ? range.max_width : piece->max_width;
    } while (take(reader, ','));
    if (!take(reader, ']'))
        return refuse(reader, "']' is missing");
    term->names *= numbers;
    return term->ranges.failed ? refuse(reader, "out of memory") : 0;
}

static int read_piece(struct reader *reader, struct term *term)
{
    bool starts_name = term->pieces == 0;
    char c = *reader->at++;

    struct piece *piece = &term->piece[term->pieces++];
    *piece = (struct piece){ .byte = c, .max_width = 1 };
    if (c == '[')
        return read_brackets(reader, term, piece);
    if (c == ']')
        return refuse(reader, "']' has no '[' before it");
    if (c == '*' || c == '?')
        return refuse(reader, "wildcards are not supported; use a range such as [1-64]");
    if (c == '@' && starts_name)
        return refuse(reader, "node groups are not supported; list the nodes");
    if (c == '\\' && nodeset_is_special(*reader->at, starts_name))
        piece->byte = *reader->at++;
    return 0;
}

static bool is_operator(char c)
{
    return c == ',' || c == '!' || c == '&' || c == '^';
}

/* Returns 1 for a term, 0 at the end, or -1. */
static int read_term(struct reader *reader, struct term *term)
{
    bool is_first = reader->at == reader->expression;

    skip_space(reader);
    if (!*reader->at)
        return is_first ? refuse(reader, "it is empty") : 0;
    term->operation = ',';
    if (!is_first && is_operator(*reader->at))
        term->operation = *reader->at++;
    skip_space(reader);
    term->pieces = 0;
    term->names = 1;
    buffer_clear(&term->ranges);
    for (size_t len = 0; *reader->at && !is_operator(*reader->at) && !ascii_is_space(*reader->at);) {
        if (read_piece(reader, term) < 0)
            return -1;
        if ((len += term->piece[term->pieces - 1].max_width) > RECORD_NAME_MAX)
            return refuse(reader, "a name is too long");
    }
    return term->pieces ? 1 : refuse(reader, "each of , ! & ^ needs a name on both sides");
}

/* Every name that any term has, and whether it is in the result so far. An intersection starts a new round
 * and carries over only its own names, so no operator costs more than its term. */
struct result {
    struct string_table names;
    struct buffer marks; /* one for each name */
    uint32_t round, term;
    size_t applied;
    const struct nodeset_resolver *resolver;
};

struct mark {
    uint32_t round; /* the name is in while this is the current round */
    uint32_t term;  /* the last that had the name: n[1,1] has it once */
};

struct nodeset_term {
    struct result *result;
    char operation;
};

static struct mark *mark_of(const struct result *result, size_t number)
{
    return (struct mark *)buffer_data(&result->marks) + number;
}

int nodeset_term_add(struct nodeset_term *term, struct span name)
{
    struct result *result = term->result;
    char operation = term->operation;
    size_t known = result->names.count;
    int number = ++result->applied > NODESET_MAX_NAMES ? -1 : string_table_add(&result->names, name);

    if (result->names.count > known)
        buffer_add(&result->marks, &(struct mark){ 0 }, sizeof(struct mark));
    if (number < 0 || result->marks.failed)
        return -1;
    struct mark *mark = mark_of(result, (size_t)number);
    if (mark->term == result->term)
        return 0;
    bool was_in = mark->round == result->round - (operation == '&');
    bool is_in = operation == ',' || (operation == '&' && was_in) || (operation == '^' && !was_in);
    *mark = (struct mark){ is_in ? result->round : 0, result->term };
    return 0;
}

static int apply(struct result *result, char operation, struct span name)
{
    const struct nodeset_resolver *resolver = result->resolver;
    struct nodeset_term term = { result, operation };

    return resolver ? resolver->resolve(name, &term, resolver->context) : nodeset_term_add(&term, name);
}

static size_t write_number(char *out, uint64_t number, size_t width)
{
    size_t len = 1;

    for (uint64_t rest = number / 10; rest; rest /= 10)
        len++;
    len = len > width ? len : width;
    for (size_t i = len; i-- > 0; number /= 10)
        out[i] = (char)('0' + number % 10);
    return len;
}

/* Applies every name that starts with name[0..len) and goes on with the term's pieces from next. */
static int expand_term(struct result *result, const struct term *term, size_t next, char *name, size_t len)
{
    for (; next < term->pieces && !term->piece[next].ranges; next++)
        name[len++] = term->piece[next].byte;
    if (next == term->pieces)
        return apply(result, term->operation, span_make(name, len));

    for (size_t i = 0; i < term->piece[next].ranges; i++) {
        struct range range;
        memcpy(&range, buffer_data(&term->ranges) + (term->piece[next].first_range + i) * sizeof(range),
               sizeof(range));
        for (uint64_t number = range.first; number <= range.last; number += range.step) {
            size_t digits = write_number(name + len, number, range.width);
            if (expand_term(result, term, next + 1, name, len + digits) < 0)
                return -1;
        }
    }
    return 0;
}

/* Checks the expression, and returns how many names its terms have between them, or -1. */
static int count_names(struct reader reader, struct term *term)
{
    uint64_t names = 0;
    int status;

    while ((status = read_term(&reader, term)) > 0)
        if ((names += term->names) > NODESET_MAX_NAMES)
            return refuse_size(&reader);
    return status < 0 ? -1 : (int)names;
}

static int evaluate(struct reader reader, struct term *term, struct result *result)
{
    char name[RECORD_NAME_MAX];
    int status;

    while ((status = read_term(&reader, term)) > 0) {
        result->term++;
        result->round += term->operation == '&';
        if (expand_term(result, term, 0, name, 0) < 0)
            return result->applied > NODESET_MAX_NAMES ? refuse_size(&reader)
                                                       : refuse(&reader, "out of memory");
    }
    return status;
}

int nodeset_expand(const char *expression, const struct nodeset_resolver *resolver,
                   struct string_table *names, struct cms_error *err)
{
    struct reader reader = { expression, expression, err };
    struct result result = { .round = 1, .resolver = resolver };
    struct term term = { 0 };
    int status = -1;

    if (count_names(reader, &term) <= 0 || evaluate(reader, &term, &result) < 0)
        goto done;
    status = string_table_make_room(names, &result.names) < 0 ? refuse(&reader, "out of memory") : 0;
    for (size_t i = 0; status == 0 && i < result.names.count; i++)
        if (mark_of(&result, i)->round == result.round)
            string_table_add(names, string_table_get(&result.names, i));
done:
    buffer_release(&term.ranges);
    string_table_release(&result.names);
    buffer_release(&result.marks);
    return status;
}
