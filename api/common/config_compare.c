/* config_compare.c - tells a reload what has changed. */
#include "common/config.h"

#include <string.h>

static bool is_empty(const config_setting_t *setting)
{
    return !setting || (config_setting_is_aggregate(setting) && !config_setting_length(setting));
}

static bool has_same_items(const config_setting_t *a, const config_setting_t *b)
{
    if (config_setting_length(a) != config_setting_length(b))
        return false;
    for (int i = 0; i < config_setting_length(a); i++) {
        const config_setting_t *item = config_setting_get_elem(a, i);
        const char *name = config_setting_name(item);
        if (!config_is_same(item, name ? config_setting_get_member(b, name) : config_setting_get_elem(b, i)))
            return false;
    }
    return true;
}

bool config_is_same(const config_setting_t *a, const config_setting_t *b)
{
    if (is_empty(a) || is_empty(b))
        return is_empty(a) && is_empty(b);
    if (config_setting_type(a) != config_setting_type(b))
        return false;
    switch (config_setting_type(a)) {
    case CONFIG_TYPE_STRING:
        return strcmp(config_setting_get_string(a), config_setting_get_string(b)) == 0;
    case CONFIG_TYPE_BOOL:
        return config_setting_get_bool(a) == config_setting_get_bool(b);
    case CONFIG_TYPE_FLOAT:
        return config_setting_get_float(a) == config_setting_get_float(b);
    case CONFIG_TYPE_INT64:
        return config_setting_get_int64(a) == config_setting_get_int64(b);
    default:
        return has_same_items(a, b);
    }
}
