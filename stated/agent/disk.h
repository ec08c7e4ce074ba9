/* disk.h - small files, read and written whole. Thread-safe. Errors name the file. */
#ifndef AGENT_DISK_H
#define AGENT_DISK_H

#include "common/buffer.h"
#include "common/error.h"

#include <jansson.h>

/* Replaces what out holds. folder is a descriptor. Sets errno. */
int disk_read(int folder, struct buffer *out, const char *format, ...) __attribute__((format(printf, 3, 4)));
/* The trimmed value of the first line "KEY: VALUE" in text, as /proc writes them; empty if there is none. */
struct span disk_find_value(struct span text, const char *key);

/* A saved object, or a new one if there is no such file. */
json_t *disk_load(int folder, const char *name, struct cms_error *err);
/* After a power cut the file is the old one or the new one. */
int disk_replace(int folder, const char *name, struct span bytes, struct cms_error *err);
/* The same with an object. */
int disk_save(int folder, const char *name, const json_t *object, struct cms_error *err);

#endif
