#include "common/cursor.h"

#include <errno.h>
#include <stdio.h>

enum {
    HEX_DIGITS = 16
};

static void add_hex(struct buffer *out, uint64_t number)
{
    char digits[HEX_DIGITS];

    for (int i = HEX_DIGITS; i-- > 0; number >>= 4)
        digits[i] = "0123456789abcdef"[number & 15];
    buffer_add(out, digits, sizeof(digits));
}

void cursor_add(struct buffer *out, uint64_t journal, uint64_t position)
{
    add_hex(out, journal);
    buffer_add_char(out, '-');
    add_hex(out, position);
}

int cursor_parse(const char *text, uint64_t *journal, uint64_t *position, struct cms_error *err)
{
    const char *digits = "0123456789abcdef";

    if (strspn(text, digits) != HEX_DIGITS || text[HEX_DIGITS] != '-' ||
        strspn(text + HEX_DIGITS + 1, digits) != HEX_DIGITS || text[2 * HEX_DIGITS + 1] != '\0')
        return cms_error_set(err, EINVAL, "'%.60s' is not a cursor that a tail gave", text);
    *journal = strtoull(text, NULL, 16);
    *position = strtoull(text + HEX_DIGITS + 1, NULL, 16);
    return 0;
}

int cursor_parse_next(const char **text, uint64_t *journal, uint64_t *position, struct cms_error *err)
{
    const char *start = *text + strspn(*text, ",.");
    size_t len = strcspn(start, ",.");
    char place[4 * HEX_DIGITS];

    if (!len)
        return 0;
    snprintf(place, sizeof(place), "%.*s", len < sizeof(place) ? (int)len : (int)sizeof(place) - 1, start);
    *text = start + len;
    return cursor_parse(place, journal, position, err) < 0 ? -1 : 1;
}
