/* shell_word.h - text that a user can paste into a shell as one word. */
#ifndef CLI_SHELL_WORD_H
#define CLI_SHELL_WORD_H

#include "common/buffer.h"

/* In quotes only where it needs them. */
void shell_word_add(struct buffer *out, const char *text);

#endif
