#include "stated/import/quantity.h"

#include "common/take.h"

#include <math.h>

#define MAX_VALUE 2147483647.0
enum {
    GROUP_DIGITS = 3,
    MAX_BARE_GHZ = 20,  /* no clock in a cluster is this slow in MHz, or this fast in GHz */
    MIN_BARE_MB = 4096, /* a smaller number could well be GB */
};

static const struct {
    const char *name;
    enum quantity kind;
    double factor;
} units[] = {
    { "kb", QUANTITY_SIZE, 1.0 / 1024 }, { "kib", QUANTITY_SIZE, 1.0 / 1024 },
    { "m", QUANTITY_SIZE, 1 },           { "mb", QUANTITY_SIZE, 1 },
    { "mib", QUANTITY_SIZE, 1 },         { "g", QUANTITY_SIZE, 1024 },
    { "gb", QUANTITY_SIZE, 1024 },       { "gib", QUANTITY_SIZE, 1024 },
    { "t", QUANTITY_SIZE, 1 << 20 },     { "tb", QUANTITY_SIZE, 1 << 20 },
    { "tib", QUANTITY_SIZE, 1 << 20 },   { "mhz", QUANTITY_SPEED, 1 },
    { "mt/s", QUANTITY_SPEED, 1 },       { "mts", QUANTITY_SPEED, 1 },
    { "ghz", QUANTITY_SPEED, 1000 },
};

double quantity_unit(enum quantity kind, struct span unit)
{
    char lower[8];

    if (unit.len > sizeof(lower))
        return 0;
    unit = ascii_copy_lower(lower, unit);
    for (size_t i = 0; i < ARRAY_SIZE(units); i++)
        if (units[i].kind == kind && span_is(unit, units[i].name))
            return units[i].factor;
    return 0;
}

static double append_digits(double number, struct span digits)
{
    for (size_t i = 0; i < digits.len; i++)
        number = number * 10 + (digits.data[i] - '0');
    return number;
}

/* Takes ",288" and the like, each with the same one of marks before it. */
static double take_groups(struct span *rest, double number, const char *marks)
{
    char mark = take_peek(*rest);

    for (struct span after = *rest; ascii_is_one_of(mark, marks) && take_char(&after, mark); *rest = after) {
        struct span digits = take_while(&after, ascii_is_digit);
        if (digits.len != GROUP_DIGITS)
            break;
        number = append_digits(number, digits);
    }
    return number;
}

/* All of text is a number, whose thousands may be set off by one of group_marks. */
static bool read_number(struct span rest, const char *group_marks, double *number)
{
    struct span digits = take_while(&rest, ascii_is_digit);
    int exponent = 0;

    if (!digits.len)
        return false;
    *number = append_digits(0, digits);
    if (digits.len <= GROUP_DIGITS && digits.data[0] != '0' &&
        !memchr(digits.data, 'E', digits.len + rest.len))
        *number = take_groups(&rest, *number, group_marks);
    struct span fraction = { 0 };
    if (take_char(&rest, '.') || take_char(&rest, ','))
        fraction = take_while(&rest, ascii_is_digit);
    if (take_text(&rest, "E+") && !take_number(&rest, 1, 2, &exponent))
        return false;
    *number = append_digits(*number, fraction) * pow(10, exponent) / pow(10, (double)fraction.len);
    return !rest.len;
}

static struct span cut_unit(struct span *text)
{
    size_t len = text->len;

    while (len && !ascii_is_digit(text->data[len - 1]))
        len--;
    struct span unit = span_trim(span_after(*text, len));
    text->len = len;
    return unit;
}

/* Nobody counts thousandths of a MB or MHz, or thousands of GHz or TB. */
static const char *group_marks(enum quantity kind, double unit, char decimal_mark)
{
    if (unit <= 1)
        return " ',.";
    if (kind == QUANTITY_SPEED || unit > quantity_unit(kind, span_of("GB")))
        return "";
    return decimal_mark == ',' ? " '." : " ',";
}

const char *quantity_read(enum quantity kind, struct span text, double unit, char decimal_mark,
                          int64_t *value)
{
    static const char *const not_one[] = {
        [QUANTITY_SIZE] = "is not a size such as 512 GB",
        [QUANTITY_SPEED] = "is not a speed such as 2450 MHz or 2.45 GHz",
        [QUANTITY_NUMBER] = "is not a whole number",
    };
    double number;

    if (kind == QUANTITY_SPEED && span_starts_with(text, "DDR")) {
        take_until(&text, '-');
        take_char(&text, '-');
    }
    struct span own_unit = cut_unit(&text);
    if ((own_unit.len && (unit = quantity_unit(kind, own_unit)) == 0) ||
        !read_number(text, group_marks(kind, unit, decimal_mark), &number) ||
        (kind == QUANTITY_NUMBER && number != floor(number)))
        return not_one[kind];
    if (unit == 0 && kind == QUANTITY_SIZE && number < MIN_BARE_MB)
        return "could be MB or GB; add the unit to it, or to the column's name";
    if (unit == 0)
        unit = kind == QUANTITY_SPEED && number < MAX_BARE_GHZ ? quantity_unit(kind, span_of("GHz")) : 1;
    if (!(number * unit <= MAX_VALUE))
        return "is too large";
    *value = llround(number * unit);
    return NULL;
}
