#include "cli/stack/setting_text.h"

#include <string.h>

static const char *after_comment(const char *at)
{
    const char *end = strncmp(at, "/*", 2) == 0 ? strstr(at + 2, "*/") : NULL;

    return end ? end + 2 : *at == '#' || strncmp(at, "//", 2) == 0 ? strchrnul(at, '\n') : at;
}

static const char *after_string(const char *at)
{
    for (at++; *at && *at != '"'; at++)
        at += *at == '\\' && at[1];
    return at + (*at != '\0');
}

/* Where the count'th string or bracket ends that leaves this many brackets open. */
static const char *find_end(const char *at, int wanted_depth, int count)
{
    for (int depth = 0; *at;) {
        if (after_comment(at) != at) {
            at = after_comment(at);
            continue;
        }
        bool opens = strchr("([{", *at), closes = strchr(")]}", *at), is_string = *at == '"';
        depth += opens - closes;
        at = is_string ? after_string(at) : at + 1;
        if (depth < wanted_depth && (closes || is_string))
            return NULL;
        if (depth == wanted_depth && (closes || is_string) && --count == 0)
            return at;
    }
    return NULL;
}

const char *setting_text_item_end(const char *name, int count)
{
    return find_end(name, 1, count);
}

const char *setting_text_end(const char *name)
{
    return find_end(name, 0, 1);
}

const char *setting_text_find(const char *text, const config_setting_t *setting)
{
    for (unsigned line = config_setting_source_line(setting); line > 1 && *text; text++)
        line -= *text == '\n';
    const char *name = strstr(text, config_setting_name(setting));
    return name && name < strchrnul(text, '\n') ? name : NULL;
}
