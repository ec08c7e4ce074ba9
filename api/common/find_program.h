/* find_program.h - where another program of ours, or of the system, is installed. */
#ifndef COMMON_FIND_PROGRAM_H
#define COMMON_FIND_PROGRAM_H

#include "common/error.h"

#include <limits.h>

/* Looks beside this program, in its ../sbin, in PATH and in the system's sbin folders. The path is absolute.
 */
int process_find_program(const char *name, char path[PATH_MAX], struct cms_error *err);

#endif
