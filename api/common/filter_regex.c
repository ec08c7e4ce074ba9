#include "common/filter_regex.h"

#include "common/ascii.h"
#include "common/text.h"
#include "common/words.h"

#include <errno.h>

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

enum {
    MAX_STEPS = 500000, /* a few milliseconds, and several steps for each byte of the longest message */
    FIRST_STACK_BYTES = 32 << 10,
    MAX_STACK_BYTES = 4 << 20,
};

struct regex {
    pcre2_code *code;
    bool is_native;
};

struct regex_scratch {
    pcre2_match_data *data;
    pcre2_match_context *limits;
    pcre2_jit_stack *stack; /* made when a match first outgrows the small one that PCRE2 provides */
};

static void explain(struct span pattern, int code, size_t offset, struct cms_error *err)
{
    PCRE2_UCHAR cause[128];
    struct span shown = text_cut(pattern, 80);

    pcre2_get_error_message(code, cause, sizeof(cause));
    cms_error_set(err, EINVAL, "bad regex '%.*s%s' at offset %zu: %s", (int)shown.len, shown.data,
                  shown.len < pattern.len ? "..." : "", offset, (const char *)cause);
}

struct regex *regex_create(struct span pattern, bool ignore_case, struct cms_error *err)
{
    const uint32_t options = PCRE2_UTF | PCRE2_MATCH_INVALID_UTF | PCRE2_NEVER_BACKSLASH_C;
    struct regex *regex = calloc(1, sizeof(*regex));
    size_t offset, native_bytes = 0;
    int code;

    if (!regex) {
        cms_error_set(err, ENOMEM, "out of memory");
        return NULL;
    }
    regex->code = pcre2_compile((PCRE2_SPTR)(pattern.len ? pattern.data : ""), pattern.len,
                                options | (ignore_case ? PCRE2_CASELESS : 0), &code, &offset, NULL);
    if (!regex->code) {
        free(regex);
        explain(pattern, code, offset, err);
        return NULL;
    }
    /* Where the system forbids executable memory, or the pattern says (*NO_JIT), PCRE2 interprets it. */
    pcre2_jit_compile(regex->code, PCRE2_JIT_COMPLETE);
    pcre2_pattern_info(regex->code, PCRE2_INFO_JITSIZE, &native_bytes);
    regex->is_native = native_bytes > 0;
    return regex;
}

void regex_destroy(struct regex *regex)
{
    if (regex)
        pcre2_code_free(regex->code);
    free(regex);
}

struct regex_scratch *regex_scratch_create(void)
{
    struct regex_scratch *scratch = calloc(1, sizeof(*scratch));

    if (!scratch || !(scratch->data = pcre2_match_data_create(REGEX_GROUPS_MAX + 1, NULL)) ||
        !(scratch->limits = pcre2_match_context_create(NULL))) {
        regex_scratch_destroy(scratch);
        return NULL;
    }
    pcre2_set_match_limit(scratch->limits, MAX_STEPS);
    pcre2_set_heap_limit(scratch->limits, MAX_STACK_BYTES >> 10);
    return scratch;
}

void regex_scratch_destroy(struct regex_scratch *scratch)
{
    if (!scratch)
        return;
    pcre2_match_data_free(scratch->data);
    pcre2_match_context_free(scratch->limits);
    pcre2_jit_stack_free(scratch->stack);
    free(scratch);
}

/* The native code of PCRE2 10.42, when it allows invalid UTF-8, never lets \D, \S or \W match a character of
 * several bytes. The interpreter does. */
static int run(const struct regex *regex, struct span subject, struct regex_scratch *scratch)
{
    PCRE2_SPTR bytes = (PCRE2_SPTR)(subject.len ? subject.data : "");

    if (regex->is_native && ascii_is_all(subject))
        return pcre2_jit_match(regex->code, bytes, subject.len, 0, 0, scratch->data, scratch->limits);
    return pcre2_match(regex->code, bytes, subject.len, 0, PCRE2_NO_JIT, scratch->data, scratch->limits);
}

enum regex_result regex_match(const struct regex *regex, struct span subject, struct regex_scratch *scratch)
{
    int status = run(regex, subject, scratch);

    if (status == PCRE2_ERROR_JIT_STACKLIMIT && !scratch->stack) {
        scratch->stack = pcre2_jit_stack_create(FIRST_STACK_BYTES, MAX_STACK_BYTES, NULL);
        pcre2_jit_stack_assign(scratch->limits, NULL, scratch->stack);
        status = run(regex, subject, scratch);
    }
    if (status == PCRE2_ERROR_NOMATCH)
        return REGEX_NO_MATCH;
    return status >= 0 ? REGEX_MATCH : REGEX_GAVE_UP;
}

void regex_scratch_limit(struct regex_scratch *scratch, uint32_t steps)
{
    pcre2_set_match_limit(scratch->limits, steps);
}

const char *regex_group_name(const struct regex *regex, size_t index, unsigned *number)
{
    uint32_t count = 0, entry_size = 0;
    PCRE2_SPTR table;

    pcre2_pattern_info(regex->code, PCRE2_INFO_NAMECOUNT, &count);
    if (index >= count)
        return NULL;
    pcre2_pattern_info(regex->code, PCRE2_INFO_NAMEENTRYSIZE, &entry_size);
    pcre2_pattern_info(regex->code, PCRE2_INFO_NAMETABLE, (void *)&table);
    PCRE2_SPTR entry = table + index * entry_size;
    *number = (unsigned)entry[0] << 8 | entry[1];
    return (const char *)entry + 2;
}

struct span regex_captured(const struct regex_scratch *scratch, struct span subject, unsigned number)
{
    if (number > REGEX_GROUPS_MAX)
        return span_of(NULL);
    const PCRE2_SIZE *ends = pcre2_get_ovector_pointer(scratch->data) + 2 * (size_t)number;
    return ends[0] < ends[1] ? span_make(subject.data + ends[0], ends[1] - ends[0]) : span_of(NULL);
}

void regex_add_quoted(struct buffer *pattern, struct span text)
{
    for (size_t i = 0; i < text.len; i++) {
        if ((unsigned char)text.data[i] < 0x80 && !is_word_char(text.data[i]))
            buffer_add_char(pattern, '\\');
        buffer_add_char(pattern, text.data[i]);
    }
}
