/* mirrors.h - how many state mirrors a stack has: reading and changing that in its cms.conf.
 * They are called 1, 2 and so on. Errors: -1, with the cause in err. */
#ifndef CLI_STACK_MIRRORS_H
#define CLI_STACK_MIRRORS_H

#include "cli/stack/stack.h"

enum {
    MIRRORS_MAX = 16
};

/* The socket of a mirror, and its items in the lists client.mirrors and stated.mirrors. */
#define MIRROR_SOCKET(name) "run/stated-" name ".sock"
#define MIRROR_ADDRESS(name) "\"unix:" MIRROR_SOCKET(name) "\""
#define MIRROR_GROUP(name) "{ name = \"" name "\"; listen = [ " MIRROR_ADDRESS(name) " ]; }"

struct mirrors {
    int count;    /* 0: as many as the file has */
    bool changed; /* set by mirrors_reconcile() */
};

/* Makes the open stack's cms.conf list that many, adding or removing the last ones and changing nothing else
 * in it, or else fills in the count. */
int mirrors_reconcile(const struct stack *stack, struct mirrors *mirrors, struct cms_error *err);

#endif
