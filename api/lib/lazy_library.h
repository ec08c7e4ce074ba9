/* lazy_library.h - libraries that are loaded when first needed. Linking OpenSSL would add 2 ms to each start
 * of "cms log", and most never leave their Unix socket. */
#ifndef LIB_LAZY_LIBRARY_H
#define LIB_LAZY_LIBRARY_H

#include "common/error.h"

#include <stddef.h>

struct lazy_symbol {
    const char *name;
    void *pointer; /* to the pointer that takes its address */
};

/* For a list of names: the members of a struct of pointers to those functions. */
#define LAZY_MEMBER(name) __typeof__(name) *(name);

/* The library stays loaded. */
int lazy_library_load(const char *file, const struct lazy_symbol *symbols, size_t count,
                      struct cms_error *err);

#endif
