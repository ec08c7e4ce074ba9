/* inventory_fetch.h - the names and places of all nodes, from a mirror. */
#ifndef CLI_INVENTORY_FETCH_H
#define CLI_INVENTORY_FETCH_H

#include "common/inventory.h"

#include <cms/cms.h>

/* Shows the mirror's warnings. The caller destroys the result, which may be empty. */
struct inventory *inventory_fetch(struct cms *cms, struct cms_error *err);

#endif
