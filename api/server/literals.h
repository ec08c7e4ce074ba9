/* literals.h - which of many texts occur in a line, at a cost that hardly depends on how many there are.
 * Threads: once made, a set is only read. */
#ifndef SERVER_LITERALS_H
#define SERVER_LITERALS_H

#include "common/span.h"

#include <stdint.h>

enum {
    LITERAL_LEN_MIN = 4
};

struct literal {
    struct span text; /* borrowed; of at least LITERAL_LEN_MIN bytes */
    uint32_t owner;
};

struct literals;

struct literals *literals_create(const struct literal *list, size_t count);
void literals_destroy(struct literals *literals);

#define LITERALS_NO_OWNER UINT32_MAX

/* The lowest owner, not below first, of a text that occurs in the line; or LITERALS_NO_OWNER. */
uint32_t literals_find(const struct literals *literals, struct span line, uint32_t first);
/* Sets the bit of each owner of a text that occurs in the line. */
void literals_mark(const struct literals *literals, struct span line, uint64_t *owners);

#endif
