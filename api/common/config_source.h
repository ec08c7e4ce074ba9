/* config_source.h - turns a configuration file and its includes into one text that libconfig reads right.
 * Left alone, libconfig wraps large integers, drops all that follows an unclosed comment or a stray quote,
 * exits the process on an included folder, and has only "syntax error" to say about most mistakes. */
#ifndef COMMON_CONFIG_SOURCE_H
#define COMMON_CONFIG_SOURCE_H

#include "common/buffer.h"
#include "common/error.h"

/* Where a line of the joined text came from. */
struct config_place {
    const char *path;
    const char *folder; /* absolute */
    unsigned line;
};

/* Zeroed at first. */
struct config_source {
    struct buffer text;
    struct buffer places; /* a struct config_place for each line of text */
    struct buffer kept;   /* pointers to free */
};

/* Reads the file, unless text is given in its place. The caller releases the source, after an error too. */
int config_source_load(struct config_source *source, const char *path, const char *text,
                       struct cms_error *err);
void config_source_release(struct config_source *source);

/* Lines count from 1; one that is out of range gives the nearest. */
struct config_place config_source_place(const struct config_source *source, unsigned line);
/* Frees memory when the source is released. Returns it, or NULL if it is NULL or had to be freed now. */
void *config_source_keep(struct config_source *source, void *memory);

#endif
