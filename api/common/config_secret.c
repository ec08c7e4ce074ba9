/* config_secret.c - passwords and tokens, which the configuration keeps in files of their own. */
#include "common/config.h"

#include "common/config_text.h"

#include <errno.h>

enum {
    MAX_TOKEN_LEN = 1024
};

char *config_read_secret(const char *path, struct cms_error *err)
{
    struct buffer text = { 0 };
    char *secret = NULL;

    if (config_text_read(path, &text, err) == 0) {
        const char *lines = buffer_text(&text);
        if (!(secret = strndup(lines, strcspn(lines, "\n"))))
            config_text_fail(path, 0, err, ENOMEM, "out of memory");
    }
    buffer_release(&text);
    return secret;
}

static const char *find_token_fault(const char *token)
{
    if (!*token)
        return "the first line holds no token";
    if (strlen(token) > MAX_TOKEN_LEN)
        return "a token has at most 1024 characters";
    for (; *token; token++)
        if ((unsigned char)*token <= ' ' || (unsigned char)*token > '~')
            return "a token is made of visible ASCII characters, without spaces";
    return NULL;
}

char *config_read_token(const char *path, struct cms_error *err)
{
    char *token = config_read_secret(path, err);

    if (!token)
        return NULL;
    const char *start = token + strspn(token, " \t");
    size_t len = strlen(start);
    while (len && (start[len - 1] == ' ' || start[len - 1] == '\t'))
        len--;
    memmove(token, start, len);
    token[len] = '\0';

    const char *fault = find_token_fault(token);
    if (!fault)
        return token;
    free(token);
    config_text_fail(path, 0, err, EINVAL, fault);
    return NULL;
}
