#include "lib/lazy_library.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>

int lazy_library_load(const char *file, const struct lazy_symbol *symbols, size_t count,
                      struct cms_error *err)
{
    void *library = dlopen(file, RTLD_LAZY | RTLD_LOCAL);

    if (!library)
        return cms_error_set(err, ELIBACC, "cannot load %s", dlerror());
    for (size_t i = 0; i < count; i++) {
        void *address = dlsym(library, symbols[i].name);
        if (!address)
            return cms_error_set(err, ELIBBAD, "%s has no function %s", file, symbols[i].name);
        memcpy(symbols[i].pointer, (const void *)&address, sizeof(address));
    }
    return 0;
}
