#include "common/decimal.h"

#include "common/take.h"
#include "common/units.h"

#include <math.h>

static bool is_number_char(char c)
{
    return ascii_is_digit(c) || ascii_is_one_of(c, "+-.eE");
}

bool decimal_take(struct span *rest, double *number)
{
    struct span ahead = *rest, digits = take_while(&ahead, is_number_char);
    char text[64], *end;

    if (!digits.len || digits.len >= sizeof(text) || span_starts_with(*rest, "0x"))
        return false;
    memcpy(text, digits.data, digits.len);
    text[digits.len] = '\0';
    double value = strtod(text, &end);
    if (end == text || !isfinite(value))
        return false;
    take_bytes(rest, (size_t)(end - text));
    *number = value;
    return true;
}

bool decimal_parse(struct span text, double *number)
{
    text = span_trim(text);
    return decimal_take(&text, number) && !text.len;
}

void decimal_add(struct buffer *out, double number)
{
    if (fabs(number) >= 1e5 && fabs(number) < 1e20)
        buffer_printf(out, "%.0f", number);
    else
        buffer_printf(out, "%.6g", number);
}

void decimal_add_measure(struct buffer *out, double number, const char *unit)
{
    bool is_bytes = (strcmp(unit, "B") == 0 || strcmp(unit, "B/s") == 0) && number >= 0 && number < 1e19;

    if (is_bytes) {
        units_add_size(out, (uint64_t)number);
        buffer_add_text(out, unit + 1);
        return;
    }
    decimal_add(out, number);
    if (*unit && strcmp(unit, "c") != 0)
        buffer_printf(out, "%s%s", ascii_is_one_of(*unit, "%/") ? "" : " ", unit);
}
