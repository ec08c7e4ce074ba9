/* page_link.h - the link that opens the web page of the open stack. */
#ifndef CLI_STACK_PAGE_LINK_H
#define CLI_STACK_PAGE_LINK_H

#include "cli/stack/stack.h"

/* Prints nothing if port is 0. The link has the reader's token, unless cms.conf gives that no role or a
 * higher one: links get passed around. */
void page_link_print(const struct stack *stack, int port);

#endif
