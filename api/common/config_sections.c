#include "common/config_sections.h"

#include "common/span.h"

static const struct config_key keys[] = {
    { .name = "client", .kind = SETTING_GROUP, .offset = offsetof(struct config_sections, client) },
    { .name = "database", .kind = SETTING_GROUP, .offset = offsetof(struct config_sections, database) },
    { .name = "access", .kind = SETTING_GROUP, .offset = offsetof(struct config_sections, access) },
    { .name = "logmgr", .kind = SETTING_GROUP, .offset = offsetof(struct config_sections, logmgr) },
    { .name = "stated", .kind = SETTING_GROUP, .offset = offsetof(struct config_sections, stated) },
    { .name = "triggerd", .kind = SETTING_GROUP, .offset = offsetof(struct config_sections, triggerd) },
    { .name = "agent", .kind = SETTING_GROUP, .offset = offsetof(struct config_sections, agent) },
};

int config_sections_read_group(const config_setting_t *group, struct config_sections *sections,
                               struct cms_error *err)
{
    *sections = (struct config_sections){ .root = group };
    return config_read_group(group, keys, ARRAY_SIZE(keys), sections, err);
}

int config_sections_read(const struct config_file *file, struct config_sections *sections,
                         struct cms_error *err)
{
    return config_sections_read_group(config_file_root(file), sections, err);
}
