/* host_name.h - the short form of a host's name. */
#ifndef COMMON_HOST_NAME_H
#define COMMON_HOST_NAME_H

#include "common/ascii.h"

static inline bool host_is_address(struct span host)
{
    if (memchr(host.data, ':', host.len))
        return true;
    for (size_t i = 0; i < host.len; i++)
        if (!ascii_is_digit(host.data[i]) && host.data[i] != '.')
            return false;
    return true;
}

/* syslog-ng's chained names are SOURCE@HOST and HOST/RELAY/RELAY. Returns the HOST. */
static inline struct span host_unchained(struct span name)
{
    if (!name.len)
        return name;
    const char *slash = memchr(name.data, '/', name.len);
    if (slash && slash > name.data)
        name.len = (size_t)(slash - name.data);
    const char *at = memchr(name.data, '@', name.len), *end = name.data + name.len;
    return at && at + 1 < end ? span_make(at + 1, (size_t)(end - at - 1)) : name;
}

/* What comes before the first dot of the unchained name; all of an address. */
static inline struct span host_short_name(struct span chained)
{
    struct span name = host_unchained(chained);
    const char *dot = name.len ? memchr(name.data, '.', name.len) : NULL;

    return dot && dot > name.data && !host_is_address(name) ? span_make(name.data, (size_t)(dot - name.data))
                                                            : name;
}

#endif
