/* tree.h - a folder with all that is under it. Symbolic links are not followed. */
#ifndef TRACE_CONTROL_TREE_H
#define TRACE_CONTROL_TREE_H

#include "common/error.h"

#include <stdint.h>

uint64_t tree_size(const char *path);
/* One that is not there is no error. */
int tree_remove(const char *path, struct cms_error *err);

#endif
