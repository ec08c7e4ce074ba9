#include "triggers/language/reader.h"

#include "server/memory.h"

const struct template *reader_template(const struct reader *reader, const config_setting_t *group,
                                       const char *name, const char *text, enum template_quoting quoting)
{
    struct value_scope scope = { config_locate(group, name), &reader->captures, true };

    return template_read(text, quoting, &scope, reader->err);
}

void *reader_alloc(const struct reader *reader, size_t count, size_t size)
{
    return memory_require(config_alloc(reader->rule->setting, count, size, NULL));
}

int reader_check(const struct reader *reader, const config_setting_t *group, const char *name, int result)
{
    if (result < 0)
        return config_fail(config_locate(group, name), reader->err, "%s: %s", name, reader->err->text);
    return result;
}
