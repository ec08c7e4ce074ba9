/* nodeset_fold.c - from names to an expression. Names that differ only in their numbers form a family. */
#include "common/nodeset.h"
#include "common/nodeset_boxes.h"
#include "common/nodeset_syntax.h"
#include "common/take.h"

struct family {
    struct span format;   /* "%s" for each number and "%%" for "%": ClusterShell sorts families by this */
    struct buffer points; /* the numerals of each name */
    size_t names;
};

struct families {
    struct string_table formats;
    struct family *list; /* by the number of the format */
};

static void split_name(struct span name, struct buffer *format, struct buffer *point)
{
    while (name.len) {
        struct span digits = take_while(&name, ascii_is_digit);
        numeral n = 1;

        if (digits.len == 0) {
            if (take_peek(name) == '%')
                buffer_add_char(format, '%');
            buffer_add_span(format, take_bytes(&name, 1));
        } else if (digits.len > NODESET_MAX_DIGITS) {
            buffer_add_span(format, digits);
        } else {
            for (size_t i = 0; i < digits.len; i++)
                n = n * 10 + (numeral)(digits.data[i] - '0');
            buffer_add(point, &n, sizeof(n));
            buffer_add_text(format, "%s");
        }
    }
}

static int gather(const struct nodeset *set, struct families *families)
{
    struct buffer format = { 0 }, point = { 0 };
    bool failed = false;

    for (size_t i = 0; !failed && i < nodeset_count(set); i++) {
        buffer_clear(&format);
        buffer_clear(&point);
        split_name(nodeset_name(set, i), &format, &point);
        int number = string_table_add(&families->formats, buffer_span(&format));
        failed = number < 0 || format.failed || point.failed;
        if (!failed) {
            buffer_add_span(&families->list[number].points, buffer_span(&point));
            families->list[number].names++;
            failed = families->list[number].points.failed;
        }
    }
    for (size_t i = 0; i < families->formats.count; i++)
        families->list[i].format = string_table_get(&families->formats, i);
    buffer_release(&format);
    buffer_release(&point);
    return failed ? -1 : 0;
}

static void add_numeral(struct buffer *out, numeral n)
{
    char digits[NODESET_MAX_DIGITS];
    size_t start = sizeof(digits);

    for (; n > 1; n /= 10)
        digits[--start] = (char)('0' + n % 10);
    buffer_add(out, digits + start, sizeof(digits) - start);
}

/* 09 leads to 10 and 99 to 100, but the 99 of a range that started at 01 leads nowhere. */
static bool continues_range(numeral start, numeral last, numeral next)
{
    if (next == last + 1)
        return true;
    uint64_t start_lead = numeral_lead(start), lead = numeral_lead(last);
    bool padded = start_lead > 10 && start - start_lead < start_lead / 10;
    return !padded && last == 2 * lead - 1 && next == 11 * lead;
}

static void add_side(struct buffer *out, struct side side)
{
    for (size_t first = 0, last; first < side.count; first = last + 1) {
        for (last = first; last + 1 < side.count; last++)
            if (!continues_range(side.numerals[first], side.numerals[last], side.numerals[last + 1]))
                break;
        if (side.count > 1)
            buffer_add_char(out, first ? ',' : '[');
        add_numeral(out, side.numerals[first]);
        if (last > first) {
            buffer_add_char(out, '-');
            add_numeral(out, side.numerals[last]);
        }
    }
    if (side.count > 1)
        buffer_add_char(out, ']');
}

struct writer {
    struct buffer *out;
    size_t start;
    struct span format;
};

static void add_box(const struct side *box, void *context)
{
    const struct writer *writer = context;
    const char *format = writer->format.data;

    if (buffer_len(writer->out) > writer->start)
        buffer_add_char(writer->out, ',');
    for (size_t i = 0; i < writer->format.len; i++) {
        if (format[i] == '%' && format[++i] == 's') {
            add_side(writer->out, *box++);
            continue;
        }
        if (nodeset_is_special(format[i], i == 0))
            buffer_add_char(writer->out, '\\');
        buffer_add_char(writer->out, format[i]);
    }
}

static int add_family(struct writer *writer, const struct family *family)
{
    const numeral *points = (const void *)buffer_data(&family->points);
    size_t dimensions = buffer_len(&family->points) / sizeof(numeral) / family->names;

    writer->format = family->format;
    return nodeset_visit_boxes(points, family->names, dimensions, add_box, writer);
}

static int compare_formats(const void *a, const void *b)
{
    return span_compare(((const struct family *)a)->format, ((const struct family *)b)->format);
}

void nodeset_fold(const struct nodeset *set, struct buffer *out)
{
    struct families families = { .list = calloc(nodeset_count(set) + 1, sizeof(struct family)) };
    struct writer writer = { .out = out, .start = buffer_len(out) };

    if (!families.list) {
        out->failed = true;
        return;
    }
    int status = gather(set, &families);
    qsort(families.list, families.formats.count, sizeof(struct family), compare_formats);
    for (size_t i = 0; i < families.formats.count; i++) {
        if (status == 0)
            status = add_family(&writer, &families.list[i]);
        buffer_release(&families.list[i].points);
    }
    out->failed |= status < 0;
    string_table_release(&families.formats);
    free(families.list);
}
