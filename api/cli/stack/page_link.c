#include "cli/stack/page_link.h"

#include "common/ascii.h"
#include "common/config.h"

#include <stdio.h>
#include <stdlib.h>

static bool member_is(const config_setting_t *group, const char *name, const char *expected)
{
    const char *value;

    return config_setting_lookup_string(group, name, &value) && strcmp(value, expected) == 0;
}

static bool admits_reader(const struct stack *stack)
{
    struct config_file *file = config_file_load(stack->config, NULL);
    const config_setting_t *access =
        file ? config_setting_get_member(config_file_root(file), "access") : NULL;
    const config_setting_t *tokens = access ? config_setting_get_member(access, "tokens") : NULL;
    bool admits = false;

    for (int i = 0; tokens && i < config_setting_length(tokens); i++) {
        const config_setting_t *token = config_setting_get_elem(tokens, i);
        if (member_is(token, "file", STACK_READER_TOKEN))
            admits = member_is(token, "role", "reader");
    }
    config_file_destroy(file);
    return admits;
}

void page_link_print(const struct stack *stack, int port)
{
    if (!port)
        return;
    char *token = admits_reader(stack) ? config_read_secret(STACK_READER_TOKEN, NULL) : NULL;
    printf("Web page: http://127.0.0.1:%d/%s", port, token ? "#token=" : "");
    for (const char *at = token; at && *at; at++)
        printf(ascii_is_alnum(*at) ? "%c" : "%%%02X", (unsigned char)*at);
    putchar('\n');
    free(token);
}
