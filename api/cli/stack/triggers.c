#include "cli/stack/triggers.h"

#include "cli/stack/setting_text.h"
#include "common/config_text.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

/* Inside a string of the configuration. */
static void add_path(struct buffer *out, const char *path)
{
    for (; *path; path++) {
        if (*path == '"' || *path == '\\' || (unsigned char)*path < ' ')
            buffer_printf(out, "\\x%02x", *path);
        else
            buffer_add_char(out, *path);
    }
}

/* A link is not resolved, so that a reload follows it to wherever it then points. */
int triggers_choose(struct triggers *triggers, const char *path, struct cms_error *err)
{
    char folder[PATH_MAX];
    struct stat status;

    if (stat(path, &status) < 0 || (*path != '/' && !getcwd(folder, sizeof(folder))))
        return cms_error_set(err, errno, "%s: %m", path);
    if (!S_ISDIR(status.st_mode) && !S_ISREG(status.st_mode))
        return cms_error_set(err, EINVAL, "%s is no file or folder, so the daemon could not read it again",
                             path);
    if (*path != '/') {
        add_path(&triggers->rules, folder);
        buffer_add_char(&triggers->rules, '/');
    }
    add_path(&triggers->rules, path);
    return triggers->rules.failed ? cms_error_set(err, ENOMEM, "out of memory") : 0;
}

static int save_rules(const struct stack *stack, const config_setting_t *setting, const char *rules,
                      struct cms_error *err)
{
    struct buffer text = { 0 }, edited = { 0 };
    int result = config_text_read(stack->config, &text, err);
    const char *start = buffer_text(&text), *name = setting ? setting_text_find(start, setting) : NULL;
    const char *end = name ? setting_text_end(name) : NULL;

    if (result == 0 && end) {
        buffer_printf(&edited, "%.*srules = [ \"%s\" ]%s", (int)(name - start), start, rules, end);
        result = edited.failed ? cms_error_set(err, ENOMEM, "out of memory")
                               : stack_rewrite_config(buffer_span(&edited), err);
    } else if (result == 0) {
        result = cms_error_set(
            err, EINVAL, "cannot find triggerd.rules in the stack's %s; name the rules there", STACK_CONFIG);
    }
    buffer_release(&text);
    buffer_release(&edited);
    return result;
}

int triggers_reconcile(const struct stack *stack, struct triggers *triggers, struct cms_error *err)
{
    struct config_file *file = config_file_load(stack->config, err);
    int result = 0;

    if (!file)
        return -1;
    const config_setting_t *section = config_setting_get_member(config_file_root(file), "triggerd");
    triggers->are_configured = section;
    if (buffer_len(&triggers->rules))
        result = save_rules(stack, section ? config_setting_get_member(section, "rules") : NULL,
                            buffer_text(&triggers->rules), err);
    config_file_destroy(file);
    return result;
}
