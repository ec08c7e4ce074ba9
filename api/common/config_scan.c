#include "common/config_scan.h"

#include "common/config_text.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <strings.h>

static const char openers[] = "{([", closers[] = "})]";

static const struct {
    const char *word, *meaning;
} switches[] = {
    { "true", "true" },   { "yes", "true" }, { "on", "true" },
    { "false", "false" }, { "no", "false" }, { "off", "false" },
};

/* The last three come from web pages and joined files: no-break space, zero-width space and BOM. */
static const char *const blanks[] = { " ", "\t", "\f", "\v", "\xc2\xa0", "\xe2\x80\x8b", "\xef\xbb\xbf" };

__attribute__((format(printf, 3, 4))) static int fail(const struct config_scan *scan, struct cms_error *err,
                                                      const char *format, ...)
{
    struct cms_error cause;
    va_list args;

    va_start(args, format);
    vsnprintf(cause.text, sizeof(cause.text), format, args);
    va_end(args);
    return config_text_fail(scan->place.path, scan->place.line, err, EINVAL, cause.text);
}

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* U+2018 to U+201F */
static bool is_curly_quote(const char *text)
{
    return starts_with(text, "\xe2\x80") && ((unsigned char)text[2] & 0xf8) == 0x98;
}

static bool in_list(const struct config_scan *scan)
{
    return scan->depth && scan->open[scan->depth - 1].bracket != '{';
}

static void copy(struct config_scan *scan, size_t len)
{
    buffer_add(&scan->source->text, scan->next, len);
    scan->next += len;
}

static void end_line(struct config_scan *scan)
{
    buffer_add_char(&scan->source->text, '\n');
    buffer_add(&scan->source->places, &scan->place, sizeof(scan->place));
}

static int skip_block_comment(struct config_scan *scan, struct cms_error *err)
{
    const char *end = strstr(scan->next + 2, "*/");

    if (!end)
        return fail(scan, err, "the comment that opens here is never closed");
    for (const char *c = scan->next + 2; c < end; c++)
        if (isspace((unsigned char)c[-1]) && starts_with(c, "/*"))
            return fail(scan, err, "the comment that opens here is not closed before the next one");
    for (; scan->next < end + 2; scan->next++) {
        if (*scan->next == '\n') {
            end_line(scan);
            scan->place.line++;
        }
    }
    return 0;
}

static size_t blank_len(const char *text)
{
    if (*text == '#' || starts_with(text, "//"))
        return strcspn(text, "\n");
    for (size_t i = 0; i < ARRAY_SIZE(blanks); i++)
        if (starts_with(text, blanks[i]))
            return strlen(blanks[i]);
    return 0;
}

static int skip_space(struct config_scan *scan, struct cms_error *err)
{
    for (;;) {
        size_t len = blank_len(scan->next);
        if (len) {
            scan->next += len;
        } else if (*scan->next == '\n') {
            end_line(scan);
            scan->place.line++;
            scan->next++;
        } else if (!starts_with(scan->next, "/*")) {
            buffer_add_char(&scan->source->text, ' ');
            return 0;
        } else if (skip_block_comment(scan, err) < 0) {
            return -1;
        }
    }
}

static bool is_regex(const struct config_scan *scan)
{
    return span_is(scan->name, "regex") && (scan->after != AFTER_SEPARATOR || in_list(scan));
}

/* libconfig would turn \x28 into a bare bracket, where PCRE2 takes it for a quoted one. */
static void copy_regex(struct config_scan *scan, size_t len)
{
    for (const char *end = scan->next + len; scan->next < end;) {
        bool is_escape = *scan->next == '\\';
        if (is_escape && tolower((unsigned char)scan->next[1]) == 'x')
            buffer_add_char(&scan->source->text, '\\');
        copy(scan, is_escape ? 2 : 1);
    }
}

/* A string must end on its line: one that runs on is nearly always a lost quote, noticed far away. */
static int measure_string(const struct config_scan *scan, size_t *len, struct cms_error *err)
{
    const char *c = scan->next + 1;
    bool curly = false;

    for (; *c != '"'; c++) {
        curly |= is_curly_quote(c);
        if (*c == '\n')
            return fail(scan, err, "a quote is not closed on its line%s",
                        curly ? "; a curly quote does not close it" : "");
        if (!is_regex(scan) && (starts_with(c, "\\x00") || starts_with(c, "\\X00")))
            return fail(scan, err, "a string cannot hold \\x00");
        if (*c == '\\' && c[1] != '\n')
            c++;
    }
    *len = (size_t)(c + 1 - scan->next);
    return 0;
}

static int check_value_fits(const struct config_scan *scan, struct cms_error *err)
{
    if (in_list(scan) && scan->after != AFTER_SEPARATOR)
        return fail(scan, err, "a comma is missing between two items");
    if (!in_list(scan) && scan->after != AFTER_EQUALS)
        return fail(scan, err, "a value without a name; write NAME = VALUE;");
    return 0;
}

static int scan_string(struct config_scan *scan, struct cms_error *err)
{
    size_t len = 0;
    bool continues = scan->after == AFTER_STRING && !in_list(scan);

    if (measure_string(scan, &len, err) < 0 || (!continues && check_value_fits(scan, err) < 0))
        return -1;
    (is_regex(scan) ? copy_regex : copy)(scan, len);
    scan->after = AFTER_STRING;
    return 0;
}

static bool is_fraction(const char *word)
{
    return isdigit((unsigned char)word[strspn(word, "+-.")]) && !word[strspn(word, "0123456789+-.eE")] &&
           strchr(word, '.') == strrchr(word, '.');
}

/* Every integer gets an L, without which libconfig keeps only 32 bits of it. */
static int add_bare_value(struct config_scan *scan, const char *word, struct cms_error *err)
{
    struct buffer *out = &scan->source->text;
    char *end;

    for (size_t i = 0; i < ARRAY_SIZE(switches); i++) {
        if (strcasecmp(word, switches[i].word) == 0) {
            buffer_add_text(out, switches[i].meaning);
            return 0;
        }
    }
    errno = 0;
    int64_t number = strtoll(word, &end, strncasecmp(word, "0x", 2) == 0 ? 16 : 10);
    if (end > word && !end[strspn(end, "L")]) {
        if (errno)
            return fail(scan, err, "the number %s is too large", word);
        buffer_printf(out, "%" PRId64 "L", number);
    } else if (is_fraction(word)) {
        buffer_add_text(out, word);
    } else {
        return fail(scan, err, "%s needs double quotes: \"%s\"", word, word);
    }
    return 0;
}

static int scan_bare_value(struct config_scan *scan, struct cms_error *err)
{
    char word[64];
    size_t len = 0;

    while (!strchr("\n\"=;,{}()[]", scan->next[len]) && !starts_with(scan->next + len, "/*") &&
           (!len || !blank_len(scan->next + len)))
        len++;
    snprintf(word, sizeof(word), "%.*s", (int)len, scan->next);
    if (in_list(scan) && scan->next[len + strspn(scan->next + len, " \t")] == '=')
        return fail(scan, err, "the setting '%s' is inside the '%c' of line %u; settings go in { }", word,
                    scan->open[scan->depth - 1].bracket, scan->open[scan->depth - 1].line);
    if (check_value_fits(scan, err) < 0 || add_bare_value(scan, word, err) < 0)
        return -1;
    scan->next += len;
    scan->after = AFTER_VALUE;
    return 0;
}

static int scan_name(struct config_scan *scan, struct cms_error *err)
{
    unsigned char first = (unsigned char)*scan->next;
    size_t len = 0;

    if (!isalpha(first) && isgraph(first))
        return fail(scan, err, "unexpected '%c' where a setting's name should be", first);
    if (!isalpha(first))
        return fail(scan, err, "unexpected byte 0x%02x where a setting's name should be", first);
    while (isalnum((unsigned char)scan->next[len]) || scan->next[len] == '_' || scan->next[len] == '-')
        len++;
    scan->name = span_make(scan->next, len);
    copy(scan, len);
    scan->after = AFTER_NAME;
    return 0;
}

static int scan_opener(struct config_scan *scan, struct cms_error *err)
{
    if (check_value_fits(scan, err) < 0)
        return -1;
    if (scan->depth && scan->open[scan->depth - 1].bracket == '[')
        return fail(scan, err,
                    "[ ] holds only plain values; a list of groups is written ( { ... }, { ... } )");
    if (scan->depth == CONFIG_MAX_NESTING)
        return fail(scan, err, "brackets are nested more than %d deep", CONFIG_MAX_NESTING);
    scan->open[scan->depth].bracket = *scan->next;
    scan->open[scan->depth++].line = scan->place.line;
    copy(scan, 1);
    scan->after = AFTER_SEPARATOR;
    return 0;
}

static int scan_closer(struct config_scan *scan, struct cms_error *err)
{
    if (!scan->depth)
        return fail(scan, err, "this '%c' closes nothing", *scan->next);
    char opener = scan->open[--scan->depth].bracket;
    if (closers[strchr(openers, opener) - openers] != *scan->next)
        return fail(scan, err, "this '%c' does not close the '%c' of line %u", *scan->next, opener,
                    scan->open[scan->depth].line);
    if (scan->comma_end && !scan->source->text.failed)
        buffer_data(&scan->source->text)[scan->comma_end - 1] = ' ';
    copy(scan, 1);
    scan->after = AFTER_VALUE;
    return 0;
}

static int scan_separator(struct config_scan *scan, struct cms_error *err)
{
    if (*scan->next == ';' && in_list(scan))
        return fail(scan, err, "';' inside the '%c' of line %u, whose items are separated by commas",
                    scan->open[scan->depth - 1].bracket, scan->open[scan->depth - 1].line);
    if (scan->after == AFTER_SEPARATOR)
        return fail(scan, err, "a stray '%c'", *scan->next);
    copy(scan, 1);
    scan->after = AFTER_SEPARATOR;
    return 0;
}

static int scan_equals(struct config_scan *scan, struct cms_error *err)
{
    if (scan->after != AFTER_NAME)
        return fail(scan, err, "'%c' must follow a setting's name, which has no quotes", *scan->next);
    copy(scan, 1);
    scan->after = AFTER_EQUALS;
    return 0;
}

static int scan_token(struct config_scan *scan, struct cms_error *err)
{
    char c = *scan->next;

    if (c == '=' || c == ':')
        return scan_equals(scan, err);
    if (scan->after == AFTER_NAME)
        return fail(scan, err, "'=' must follow '%.*s'", (int)scan->name.len, scan->name.data);
    if (scan->after == AFTER_EQUALS && strchr(";,})]", c))
        return fail(scan, err, "'%.*s' has no value", (int)scan->name.len, scan->name.data);
    if (c == '\'' || is_curly_quote(scan->next))
        return fail(scan, err, "a %s quote; text goes in straight double quotes (\")",
                    c == '\'' ? "single" : "curly");
    if (c == '"')
        return scan_string(scan, err);
    if (c == ';' || c == ',')
        return scan_separator(scan, err);
    if (strchr(openers, c))
        return scan_opener(scan, err);
    if (strchr(closers, c))
        return scan_closer(scan, err);
    return in_list(scan) || scan->after == AFTER_EQUALS ? scan_bare_value(scan, err) : scan_name(scan, err);
}

static int scan_include(struct config_scan *scan, struct span *include, struct cms_error *err)
{
    size_t len = 0;

    if (in_list(scan) || scan->after == AFTER_NAME || scan->after == AFTER_EQUALS)
        return fail(scan, err, "@include may stand only where a setting may");
    scan->next += strlen("@include");
    scan->next += strspn(scan->next, " \t");
    if (*scan->next != '"')
        return fail(scan, err, "@include needs a file's name in straight double quotes");
    if (measure_string(scan, &len, err) < 0)
        return -1;
    *include = span_make(scan->next + 1, len - 2);
    scan->next += len + (scan->next[len] == ';');
    scan->after = AFTER_SEPARATOR;
    scan->comma_end = 0;
    end_line(scan);
    return 1;
}

static int check_end(struct config_scan *scan, struct cms_error *err)
{
    scan->place.line--; /* back before the last line's end */
    if (scan->after == AFTER_NAME || scan->after == AFTER_EQUALS)
        return fail(scan, err, "'%.*s' has no value", (int)scan->name.len, scan->name.data);
    if (!scan->depth)
        return 0;
    scan->place.line = scan->open[scan->depth - 1].line;
    return fail(scan, err, "the '%c' that opens here is never closed", scan->open[scan->depth - 1].bracket);
}

int config_scan_run(struct config_scan *scan, struct span *include, struct cms_error *err)
{
    while (skip_space(scan, err) == 0) {
        bool is_comma = *scan->next == ',';
        if (!*scan->next)
            return check_end(scan, err);
        if (starts_with(scan->next, "@include"))
            return scan_include(scan, include, err);
        if (scan_token(scan, err) < 0)
            break;
        scan->comma_end = is_comma ? buffer_len(&scan->source->text) : 0;
    }
    return -1;
}
