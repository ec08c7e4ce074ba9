#include "common/text.h"

static const char hex_digits[] = "0123456789abcdef";
static const char base64_digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

#define EACH_BYTE(value) (UINT64_C(0x0101010101010101) * (value))

size_t text_char_len(struct span bytes)
{
    const unsigned char *at = (const unsigned char *)bytes.data;
    unsigned first = at[0];

    if (first < 0x80)
        return 1;
    size_t len = first < 0xc2 ? 0 : first < 0xe0 ? 2 : first < 0xf0 ? 3 : first < 0xf5 ? 4 : 0;
    if (len == 0 || len > bytes.len)
        return 0;
    /* The second byte's range rules out overlong forms, surrogates and values past U+10FFFF. */
    unsigned low = first == 0xe0 ? 0xa0 : first == 0xf0 ? 0x90 : 0x80;
    unsigned high = first == 0xed ? 0x9f : first == 0xf4 ? 0x8f : 0xbf;
    if (at[1] < low || at[1] > high)
        return 0;
    for (size_t i = 2; i < len; i++)
        if ((at[i] & 0xc0) != 0x80)
            return 0;
    return len;
}

static bool is_plain(unsigned char c)
{
    return c >= 0x20 && c < 0x7f && c != '"' && c != '\\';
}

static bool word_is_plain(const char *at)
{
    uint64_t word;

    memcpy(&word, at, sizeof(word));
    uint64_t special = word | (word + EACH_BYTE(1)) | (word - EACH_BYTE(0x20)) |
                       ((word ^ EACH_BYTE('"')) - EACH_BYTE(1)) | ((word ^ EACH_BYTE('\\')) - EACH_BYTE(1));
    return (special & EACH_BYTE(0x80)) == 0;
}

/* How many leading bytes need no escape in any of our forms: nearly always all of them. */
static size_t plain_len(struct span bytes)
{
    size_t len = 0;

    while (len + 8 <= bytes.len && word_is_plain(bytes.data + len))
        len += 8;
    if (len + 8 > bytes.len && bytes.len >= 8 && word_is_plain(bytes.data + bytes.len - 8))
        return bytes.len;
    while (len < bytes.len && is_plain((unsigned char)bytes.data[len]))
        len++;
    return len;
}

static size_t valid_len(struct span bytes, bool allow_nul)
{
    size_t len = 0;

    while ((len += plain_len(span_after(bytes, len))) < bytes.len) {
        size_t step = text_char_len(span_after(bytes, len));
        if (step == 0 || (!allow_nul && bytes.data[len] == '\0'))
            break;
        len += step;
    }
    return len;
}

bool text_is_utf8(struct span bytes)
{
    return valid_len(bytes, true) == bytes.len;
}

bool text_is_clean(struct span bytes)
{
    return valid_len(bytes, false) == bytes.len;
}

static void add_hex(struct buffer *out, const char *prefix, char byte)
{
    buffer_add_text(out, prefix);
    buffer_add_char(out, hex_digits[(unsigned char)byte >> 4]);
    buffer_add_char(out, hex_digits[byte & 15]);
}

void text_add_clean(struct buffer *out, struct span bytes)
{
    while (bytes.len) {
        size_t len = valid_len(bytes, false);
        buffer_add(out, bytes.data, len);
        if (len < bytes.len)
            add_hex(out, "\\x", bytes.data[len++]);
        bytes = span_after(bytes, len);
    }
}

struct span text_cut(struct span bytes, size_t max_len)
{
    if (bytes.len <= max_len)
        return bytes;
    for (size_t back = 1; back <= 3 && back <= max_len; back++)
        if (text_char_len(span_after(bytes, max_len - back)) > back)
            return span_make(bytes.data, max_len - back);
    return span_make(bytes.data, max_len);
}

static bool is_control(const unsigned char *at, size_t len)
{
    if (len == 1)
        return (at[0] < 0x20 && at[0] != '\t') || at[0] == 0x7f;
    if (len == 2)
        return at[0] == 0xc2 && at[1] < 0xa0;
    return at[0] == 0xe2 && ((at[1] == 0x80 && at[2] >= 0xaa && at[2] <= 0xae) ||
                             (at[1] == 0x81 && at[2] >= 0xa6 && at[2] <= 0xa9));
}

void text_add_printable(struct buffer *out, struct span bytes)
{
    while (bytes.len) {
        size_t len = plain_len(bytes);
        bool escape = false;
        if (len == 0) {
            len = text_char_len(bytes);
            escape = len == 0 || is_control((const unsigned char *)bytes.data, len);
            len += len == 0;
        }
        if (!escape)
            buffer_add(out, bytes.data, len);
        for (size_t i = 0; escape && i < len; i++)
            add_hex(out, "\\x", bytes.data[i]);
        bytes = span_after(bytes, len);
    }
}

static void add_json_char(struct buffer *out, const char *at, size_t len)
{
    static const char *const short_forms[128] = {
        ['"'] = "\\\"", ['\\'] = "\\\\", ['\n'] = "\\n", ['\r'] = "\\r", ['\t'] = "\\t",
    };

    if (len == 1 && short_forms[(int)at[0]])
        buffer_add_text(out, short_forms[(int)at[0]]);
    else if (len <= 2 && is_control((const unsigned char *)at, len)) /* JSON is read on terminals too */
        add_hex(out, "\\u00", at[len - 1]);
    else
        buffer_add(out, at, len);
}

static bool add_json(struct buffer *out, struct span bytes, const char *invalid_prefix)
{
    bool valid = true;

    while (bytes.len) {
        size_t len = plain_len(bytes);
        if (len) {
            buffer_add(out, bytes.data, len);
        } else if ((len = text_char_len(bytes)) > 0) {
            add_json_char(out, bytes.data, len);
        } else {
            add_hex(out, invalid_prefix, bytes.data[len++]);
            valid = false;
        }
        bytes = span_after(bytes, len);
    }
    return valid;
}

bool text_add_json(struct buffer *out, struct span bytes)
{
    buffer_add_char(out, '"');
    bool valid = add_json(out, bytes, "\\\\x");
    buffer_add_char(out, '"');
    return valid;
}

void text_encode_json(struct buffer *out, struct span bytes)
{
    add_json(out, bytes, "\\u005cx");
}

static char hex_byte(const char *digits)
{
    unsigned value = 0;

    for (int i = 0; i < 2; i++)
        value = value << 4 | ((digits[i] & 15) + (digits[i] > '9' ? 9 : 0));
    return (char)value;
}

/* Returns the length of the escape that starts encoded. */
static size_t decode_escape(struct buffer *out, struct span encoded)
{
    const char *at = encoded.data;

    if (encoded.len >= 9 && span_starts_with(encoded, "\\u005cx")) {
        buffer_add_char(out, hex_byte(at + 7));
        return 9;
    }
    if (encoded.len >= 6 && at[1] == 'u') {
        char byte = hex_byte(at + 4);
        if (byte & 0x80)
            buffer_add_char(out, (char)0xc2);
        buffer_add_char(out, byte);
        return 6;
    }
    if (encoded.len < 2)
        return encoded.len;
    buffer_add_char(out, at[1] == 'n' ? '\n' : at[1] == 'r' ? '\r' : at[1] == 't' ? '\t' : at[1]);
    return 2;
}

void text_decode_json(struct buffer *out, struct span encoded)
{
    while (encoded.len) {
        const char *escape = memchr(encoded.data, '\\', encoded.len);
        size_t len = escape ? (size_t)(escape - encoded.data) : encoded.len;
        buffer_add(out, encoded.data, len);
        if (escape)
            len += decode_escape(out, span_after(encoded, len));
        encoded = span_after(encoded, len);
    }
}

void text_add_base64(struct buffer *out, struct span bytes)
{
    for (size_t at = 0; at < bytes.len; at += 3) {
        size_t taken = bytes.len - at < 3 ? bytes.len - at : 3;
        uint32_t group = 0;
        for (size_t i = 0; i < taken; i++)
            group |= (uint32_t)(unsigned char)bytes.data[at + i] << (16 - 8 * i);
        for (size_t i = 0; i < 4; i++)
            buffer_add_char(out, i <= taken ? base64_digits[group >> (18 - 6 * i) & 63] : '=');
    }
}

bool text_decode_base64(struct buffer *out, struct span encoded)
{
    uint32_t bits = 0;
    unsigned held = 0;

    while (encoded.len && encoded.data[encoded.len - 1] == '=')
        encoded.len--;
    for (size_t i = 0; i < encoded.len; i++) {
        const char *digit = encoded.data[i] ? strchr(base64_digits, encoded.data[i]) : NULL;
        if (!digit)
            return false;
        bits = bits << 6 | (uint32_t)(digit - base64_digits);
        held += 6;
        if (held >= 8) {
            held -= 8;
            buffer_add_char(out, (char)(bits >> held));
        }
    }
    return held < 6;
}
