#include "cli/stack/mirrors.h"

#include "cli/stack/setting_text.h"
#include "common/config_text.h"

#include <errno.h>

static void add_address(struct buffer *out, int number)
{
    buffer_printf(out, ", " MIRROR_ADDRESS("%d"), number);
}

static void add_group(struct buffer *out, int number)
{
    buffer_printf(out, ",\n    " MIRROR_GROUP("%d"), number, number);
}

struct list {
    const char *section;
    void (*add_item)(struct buffer *out, int number);
};

static const struct list addresses = { "client", add_address }, groups = { "stated", add_group };

static const config_setting_t *find_list(const struct config_file *file, const struct list *list)
{
    const config_setting_t *section = config_setting_get_member(config_file_root(file), list->section);

    return section ? config_setting_get_member(section, "mirrors") : NULL;
}

static bool resize(struct buffer *text, const config_setting_t *setting, const struct list *list, int count)
{
    int length = config_setting_length(setting), kept = length < count ? length : count;
    const char *start = buffer_text(text), *name = setting_text_find(start, setting);
    const char *kept_end = name ? setting_text_item_end(name, kept) : NULL,
               *end = name ? setting_text_item_end(name, length) : NULL;
    struct buffer edited = { 0 };

    if (!kept_end || !end)
        return false;
    buffer_add(&edited, start, (size_t)(kept_end - start));
    for (int number = kept + 1; number <= count; number++)
        list->add_item(&edited, number);
    buffer_add_text(&edited, end);
    buffer_release(text);
    *text = edited;
    return !edited.failed;
}

/* The later list first, so that the number of the other's line stays true. */
static bool resize_both(const struct config_file *file, struct buffer *text, int count)
{
    const config_setting_t *client = find_list(file, &addresses), *stated = find_list(file, &groups);

    if (!client || !stated || config_setting_source_line(client) == config_setting_source_line(stated))
        return false;
    if (config_setting_source_line(client) > config_setting_source_line(stated))
        return resize(text, client, &addresses, count) && resize(text, stated, &groups, count);
    return resize(text, stated, &groups, count) && resize(text, client, &addresses, count);
}

static int save_count(const struct stack *stack, const struct config_file *file, int count,
                      struct cms_error *err)
{
    struct buffer text = { 0 };
    int result = config_text_read(stack->config, &text, err);

    if (result == 0 && !resize_both(file, &text, count))
        result = cms_error_set(err, EINVAL,
                               "cannot find client.mirrors and stated.mirrors in the stack's %s; "
                               "list the %d mirrors there",
                               STACK_CONFIG, count);
    if (result == 0)
        result = stack_rewrite_config(buffer_span(&text), err);
    buffer_release(&text);
    return result;
}

int mirrors_reconcile(const struct stack *stack, struct mirrors *mirrors, struct cms_error *err)
{
    struct config_file *file = config_file_load(stack->config, err);
    int result = 0;

    if (!file)
        return -1;
    const config_setting_t *list = find_list(file, &groups);
    int saved = list ? config_setting_length(list) : 0;
    mirrors->count = mirrors->count ? mirrors->count : saved;
    mirrors->changed = mirrors->count != saved;
    if (mirrors->count > MIRRORS_MAX)
        result = cms_error_set(err, EINVAL, "a private stack has at most %d mirrors", MIRRORS_MAX);
    else if (mirrors->changed)
        result = save_count(stack, file, mirrors->count, err);
    config_file_destroy(file);
    return result;
}
