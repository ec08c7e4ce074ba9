/* substring.h - finding bytes in bytes, at memory speed over megabytes and quickly in one line. */
#ifndef COMMON_SUBSTRING_H
#define COMMON_SUBSTRING_H

#include "common/span.h"

/* The first occurrence, or NULL. With ignore_case, needle is in lower case and ASCII letters match both. */
const char *substring_find(struct span haystack, struct span needle, bool ignore_case);

/* How often the byte occurs. */
size_t substring_count_byte(struct span haystack, char byte);

#endif
