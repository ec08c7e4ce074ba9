/* config.h - reading libconfig files strictly. Every error starts with "FILE:LINE: " and names its cause.
 * Settings must come from config_file_load(). Threads: one at a time for each file. */
#ifndef COMMON_CONFIG_H
#define COMMON_CONFIG_H

#include "common/error.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <libconfig.h>

#define CONFIG_SYSTEM_PATH "/etc/cms/cms.conf"

struct config_file;

struct config_file *config_file_load(const char *path, struct cms_error *err);
/* A file that is built into the program. name, for errors, must outlive it. Its lines end in LF. */
struct config_file *config_file_parse(const char *name, const char *text, struct cms_error *err);
void config_file_destroy(struct config_file *file);
const config_setting_t *config_file_root(const struct config_file *file);

/* The file that clients use: path if not NULL, else $CMS_CONFIG, else the system's, else that of the user's
 * private stack. The caller frees it. */
char *config_find(const char *path, struct cms_error *err);
/* Where cms up keeps a private stack unless told otherwise. The caller frees it. */
char *config_default_stack_dir(struct cms_error *err);

enum config_kind {
    SETTING_TEXT,     /* const char * */
    SETTING_PATH,     /* const char *; a relative one counts from the file's folder */
    SETTING_BOOL,     /* bool */
    SETTING_NUMBER,   /* int64_t */
    SETTING_SIZE,     /* int64_t bytes, from "4G" */
    SETTING_DURATION, /* int64_t microseconds, from "90s" */
    SETTING_TEXTS,    /* struct config_texts, from one string or several */
    SETTING_GROUP,    /* const config_setting_t * */
    SETTING_GROUPS,   /* const config_setting_t *: a list of groups */
    SETTING_ANY,      /* const config_setting_t *: for the caller to look at */
};

struct config_texts {
    const char *const *items;
    size_t count;
};

struct config_key {
    const char *name;
    enum config_kind kind;
    size_t offset; /* of the member that takes the value */
    bool required;
    int64_t min, max; /* for numbers, sizes and durations; a max of 0 is no limit */
};

/* Reads a group into a struct that holds its defaults, and refuses keys that are not in the table.
 * A NULL group is an empty one. What the struct points to lives as long as the file. */
int config_read_group(const config_setting_t *group, const struct config_key *keys, size_t key_count,
                      void *settings, struct cms_error *err);

/* The name of the key that a misspelt one most likely means, or NULL. */
const char *config_find_similar(const char *name, const struct config_key *keys, size_t key_count);

/* An error about a setting's value, with its file and line. Returns -1. */
int config_fail(const config_setting_t *setting, struct cms_error *err, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* A group's member, or the group itself if it has none of that name: the best place for config_fail(). */
const config_setting_t *config_locate(const config_setting_t *group, const char *name);
/* Whether two settings, of any files, say the same. NULL equals an empty group or list. */
bool config_is_same(const config_setting_t *a, const config_setting_t *b);
/* The file that holds a setting, as it was named. */
const char *config_path_of(const config_setting_t *setting);
/* The absolute path of the folder whose file holds a setting. */
const char *config_folder(const config_setting_t *setting);
/* Memory that is freed with the file that holds a setting; zeroed. NULL if there is none. */
void *config_alloc(const config_setting_t *setting, size_t count, size_t size, struct cms_error *err);

/* A token or password: the file's first line, without a BOM or line end. The caller frees it. */
char *config_read_secret(const char *path, struct cms_error *err);
/* The same without blanks around it, and refused unless it can be sent as a bearer token. */
char *config_read_token(const char *path, struct cms_error *err);

#endif
