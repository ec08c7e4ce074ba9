#include "common/units.h"

#include "common/clock.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <strings.h>

struct unit {
    const char *name;
    int64_t worth;
};

/* Largest first; people are shown only those up to SHOWN_TIME_UNITS. */
static const struct unit time_units[] = {
    { "d", USEC_PER_DAY },   { "h", 3600 * USEC_PER_SEC }, { "m", 60 * USEC_PER_SEC },
    { "s", USEC_PER_SEC },   { "w", 7 * USEC_PER_DAY },    { "min", 60 * USEC_PER_SEC },
    { "sec", USEC_PER_SEC }, { "ms", USEC_PER_MSEC },      { "us", 1 },
};
enum {
    SHOWN_TIME_UNITS = 4
};

static const char size_prefixes[] = "KMGTPE";

/* Kept as integers: strtod() depends on the locale, and rounds. */
struct decimal {
    int64_t whole, billionths;
    bool too_large;
};
enum {
    BILLION = 1000000000
};

static const char *skip_blanks(const char *text)
{
    return text + strspn(text, " \t");
}

/* Returns what follows the number, or NULL if there is none. */
static const char *read_decimal(const char *text, struct decimal *number)
{
    *number = (struct decimal){ 0 };
    if (!isdigit((unsigned char)text[*text == '.']))
        return NULL;
    for (; isdigit((unsigned char)*text); text++)
        number->too_large |= __builtin_mul_overflow(number->whole, 10, &number->whole) ||
                             __builtin_add_overflow(number->whole, *text - '0', &number->whole);
    if (*text == '.' && isdigit((unsigned char)text[1]))
        for (int64_t place = BILLION / 10; isdigit((unsigned char)*++text); place /= 10)
            number->billionths += (*text - '0') * place;
    return text;
}

/* Adds number times worth. Returns false if the sum does not fit. */
static bool add_scaled(int64_t *sum, struct decimal number, int64_t worth)
{
    int64_t whole;
    int64_t part = worth / BILLION * number.billionths + worth % BILLION * number.billionths / BILLION;

    return !number.too_large && !__builtin_mul_overflow(number.whole, worth, &whole) &&
           !__builtin_add_overflow(*sum, whole, sum) && !__builtin_add_overflow(*sum, part, sum);
}

static int64_t time_unit_worth(struct span name)
{
    for (size_t i = 0; i < ARRAY_SIZE(time_units); i++)
        if (span_is(name, time_units[i].name))
            return time_units[i].worth;
    return 0;
}

int units_parse_duration(const char *text, int64_t *duration, struct cms_error *err)
{
    const char *first = skip_blanks(text), *next = first;
    int64_t sum = 0;

    do {
        struct decimal number;
        const char *unit = read_decimal(next, &number);
        size_t unit_len = 0;
        int64_t worth = 0;
        if (unit) {
            unit = skip_blanks(unit);
            unit_len = strspn(unit, "abcdefghijklmnopqrstuvwxyz");
            worth = next == first && !*unit ? USEC_PER_SEC : time_unit_worth(span_make(unit, unit_len));
        }
        if (!worth)
            return cms_error_set(err, EINVAL, "'%.64s' is not a duration such as 90s, 15m, 2h or 7d", text);
        if (!add_scaled(&sum, number, worth))
            return cms_error_set(err, ERANGE, "the duration '%.64s' is too long", text);
        next = skip_blanks(unit + unit_len);
    } while (*next);
    *duration = sum;
    return 0;
}

static int64_t size_unit_worth(const char *name)
{
    if (!*name || strcasecmp(name, "B") == 0)
        return 1;
    const char *prefix = strchr(size_prefixes, toupper((unsigned char)*name));
    if (!prefix || (name[1] && strcasecmp(name + 1, "B") != 0 && strcasecmp(name + 1, "iB") != 0))
        return 0;
    return INT64_C(1) << 10 * (prefix - size_prefixes + 1);
}

int units_parse_size(const char *text, uint64_t *bytes, struct cms_error *err)
{
    struct decimal number;
    const char *unit = read_decimal(skip_blanks(text), &number);
    int64_t worth = unit ? size_unit_worth(skip_blanks(unit)) : 0, sum = 0;

    if (!worth || (worth == 1 && number.billionths))
        return cms_error_set(err, EINVAL, "'%.64s' is not a size such as 4096, 64K, 512M or 4G", text);
    if (!add_scaled(&sum, number, worth))
        return cms_error_set(err, ERANGE, "the size '%.64s' is too large", text);
    *bytes = (uint64_t)sum;
    return 0;
}

int units_parse_number(const char *text, int64_t min, int64_t max, int64_t *number, struct cms_error *err)
{
    char *end;

    errno = 0;
    int64_t value = strtoll(text, &end, 10);
    if (!isdigit((unsigned char)text[*text == '-']) || *end)
        return cms_error_set(err, EINVAL, "'%.64s' is not a whole number", text);
    if (value < min && max == INT64_MAX)
        return cms_error_set(err, ERANGE, "'%.64s' is less than %" PRId64, text, min);
    if (errno || value < min || value > max)
        return cms_error_set(err, ERANGE, "'%.64s' is not from %" PRId64 " to %" PRId64, text, min, max);
    *number = value;
    return 0;
}

void units_add_duration(struct buffer *out, int64_t duration)
{
    uint64_t length = duration < 0 ? -(uint64_t)duration : (uint64_t)duration;
    const struct unit *unit = time_units, *last = &time_units[SHOWN_TIME_UNITS - 1];

    if (duration < 0)
        buffer_add_char(out, '-');
    if (length < (uint64_t)USEC_PER_SEC) {
        if (length >= (uint64_t)USEC_PER_MSEC)
            buffer_printf(out, "%" PRIu64 "ms", length / USEC_PER_MSEC);
        else
            buffer_printf(out, "%" PRIu64 "%s", length, length ? "us" : "s");
        return;
    }
    while (unit < last && length < (uint64_t)unit->worth)
        unit++;
    buffer_printf(out, "%" PRIu64 "%s", length / unit->worth, unit->name);
    uint64_t rest = length % unit->worth;
    if (unit < last && rest >= (uint64_t)unit[1].worth)
        buffer_printf(out, " %" PRIu64 "%s", rest / unit[1].worth, unit[1].name);
}

void units_add_size(struct buffer *out, uint64_t bytes)
{
    if (bytes < 1024) {
        buffer_printf(out, "%" PRIu64 " B", bytes);
        return;
    }
    const char *prefix = size_prefixes;
    double amount = (double)bytes / 1024;
    for (; amount >= 1023.95; prefix++)
        amount /= 1024;
    unsigned tenths = (unsigned)((amount * 20 + 1) / 2);
    buffer_printf(out, "%u.%u %ciB", tenths / 10, tenths % 10, *prefix);
}

void units_add_count(struct buffer *out, uint64_t count)
{
    if (count < 1000) {
        buffer_add_number(out, count);
        return;
    }
    units_add_count(out, count / 1000);
    buffer_printf(out, ",%03u", (unsigned)(count % 1000));
}
