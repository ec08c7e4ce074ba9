#include "logmgr/input/file_names.h"

#include "server/memory.h"

#include <errno.h>
#include <fnmatch.h>
#include <limits.h>
#include <unistd.h>

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

enum {
    DATE_LEN_MIN = 8, /* "node-17" is a name, "node-20261224" a rotation */
    COUNTER_LEN_MAX = 3,
};

int file_naming_set_regex(struct file_naming *naming, const char *regex, struct cms_error *err)
{
    PCRE2_UCHAR cause[128];
    PCRE2_SIZE offset;
    int code;

    naming->host_regex = pcre2_compile((PCRE2_SPTR)regex, PCRE2_ZERO_TERMINATED, 0, &code, &offset, NULL);
    if (naming->host_regex)
        return 0;
    pcre2_get_error_message(code, cause, sizeof(cause));
    return cms_error_set(err, EINVAL, "bad host_regex '%s': %s", regex, (const char *)cause);
}

void file_naming_release(struct file_naming *naming)
{
    pcre2_code_free(naming->host_regex);
}

bool file_naming_claims(const struct file_naming *naming, const char *path)
{
    for (const char *const *glob = naming->taken; glob && *glob; glob++)
        if (fnmatch(*glob, path, FNM_PATHNAME | FNM_PERIOD) == 0)
            return false;
    return fnmatch(naming->glob, path, FNM_PATHNAME | FNM_PERIOD) == 0;
}

static bool cut_suffix(struct span *text, const char *suffix)
{
    size_t len = strlen(suffix);
    bool found = text->len > len && span_is(span_after(*text, text->len - len), suffix);

    text->len -= found ? len : 0;
    return found;
}

static struct span match_host(const pcre2_code *regex, const char *path)
{
    pcre2_match_data *match = memory_require(pcre2_match_data_create_from_pattern(regex, NULL));
    int groups = pcre2_match(regex, (PCRE2_SPTR)path, PCRE2_ZERO_TERMINATED, 0, 0, match, NULL);
    const PCRE2_SIZE *bounds = pcre2_get_ovector_pointer(match) + (groups > 1 ? 2 : 0);
    struct span host = { 0 };

    if (groups > 0 && bounds[0] < bounds[1])
        host = span_make(path + bounds[0], bounds[1] - bounds[0]);
    pcre2_match_data_free(match);
    return host;
}

/* NODE.log, console.NODE and NODE.console are what console servers write. */
static struct span host_in_name(const char *path)
{
    struct span name = span_of(basename(path));

    cut_suffix(&name, ".log");
    cut_suffix(&name, ".console");
    return span_starts_with(name, "console.") ? span_after(name, strlen("console.")) : name;
}

char *file_naming_host(const struct file_naming *naming, const char *path)
{
    struct span host = naming->host_regex ? match_host(naming->host_regex, path) : span_of(naming->host);
    char own_name[HOST_NAME_MAX + 1] = "";

    if (!host.len && naming->named_for_host)
        host = host_in_name(path);
    if (host.len)
        return memory_require(strndup(host.data, host.len));
    gethostname(own_name, sizeof(own_name) - 1);
    return memory_copy_text(own_name);
}

/* Removes .N, .old or a date from the end of a name. */
static bool cut_rotation(struct span *name)
{
    size_t digits = 0;

    if (cut_suffix(name, ".old"))
        return true;
    for (size_t at = name->len; at-- > 1;) {
        char c = name->data[at];
        size_t after = name->len - at - 1;
        if (c >= '0' && c <= '9') {
            digits++;
            continue;
        }
        if (!strchr(".-_", c))
            return false;
        bool is_counter = c == '.' && digits && digits == after && digits <= COUNTER_LEN_MAX;
        if (is_counter || (digits >= DATE_LEN_MIN && span_starts_with(span_after(*name, at + 1), "20"))) {
            name->len = at;
            return true;
        }
    }
    return false;
}

char *file_name_before_rotation(const char *path)
{
    const char *base = basename(path);
    struct span name = span_of(base);
    bool has_extension = cut_suffix(&name, ".log");

    if (!cut_rotation(&name))
        return NULL;
    size_t kept = (size_t)(base - path) + name.len;
    char *original = memory_copy_text(path);
    stpcpy(original + kept, has_extension ? ".log" : "");
    return original;
}

bool file_name_is_compressed(const char *path)
{
    static const char *const suffixes[] = { ".gz", ".bz2", ".xz", ".zst", ".lz4", ".zip", ".Z" };
    struct span name = span_of(path);

    for (size_t i = 0; i < ARRAY_SIZE(suffixes); i++)
        if (cut_suffix(&name, suffixes[i]))
            return true;
    return false;
}
