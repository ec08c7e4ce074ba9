#include "cli/shell_word.h"

void shell_word_add(struct buffer *out, const char *text)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/._-+,:@";
    const char *quote = !*text || text[strspn(text, plain)] ? "'" : "";

    buffer_add_text(out, quote);
    for (; *text; text++) {
        if (*text == '\'')
            buffer_add_text(out, "'\\'");
        buffer_add_char(out, *text);
    }
    buffer_add_text(out, quote);
}
