#include "stated/agent/monitors/limit.h"

#include "common/decimal.h"
#include "common/take.h"

#include <math.h>

bool limit_range_parse(const char *text, struct limit_range *range)
{
    struct span rest = span_trim(span_of(text));

    *range = (struct limit_range){ .is_set = true, .fails_inside = take_char(&rest, '@'), .high = INFINITY };
    if (!rest.len)
        return false;
    if (take_text(&rest, "~:"))
        range->low = -INFINITY;
    else if (memchr(rest.data, ':', rest.len) && !take_char(&rest, ':') &&
             !(decimal_take(&rest, &range->low) && take_char(&rest, ':')))
        return false;
    decimal_take(&rest, &range->high);
    return !rest.len && range->low <= range->high;
}

struct limit_range limit_above(double high)
{
    return (struct limit_range){ .is_set = true, .low = -INFINITY, .high = high };
}

static bool objects(const struct limit_range *range, double value, struct buffer *text)
{
    if (!range->is_set || range->fails_inside != (value >= range->low && value <= range->high))
        return false;
    if (range->fails_inside) {
        buffer_add_text(text, ", between ");
        decimal_add(text, range->low);
        buffer_add_text(text, " and ");
    } else {
        buffer_add_text(text, value < range->low ? ", below " : ", above ");
    }
    decimal_add(text, value < range->low ? range->low : range->high);
    return true;
}

enum check_status limit_judge(const struct limit *limit, double value, struct buffer *text)
{
    if (objects(&limit->critical, value, text))
        return CHECK_CRITICAL;
    return objects(&limit->warning, value, text) ? CHECK_WARNING : CHECK_OK;
}
