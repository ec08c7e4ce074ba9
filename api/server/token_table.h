/* token_table.h - reading the tokens from the database. The skeleton reaches it only through this struct, so
 * that a daemon without a database, such as the agent, links no client for one. */
#ifndef SERVER_TOKEN_TABLE_H
#define SERVER_TOKEN_TABLE_H

#include "common/buffer.h"
#include "common/config.h"

struct database;

struct token_table {
    struct database *(*open)(const config_setting_t *group, struct cms_error *err);
    /* Appends the tokens as the text of token_set.h; or nothing, if their stamp is still this one. */
    int (*read)(struct database *database, int64_t known_stamp, struct buffer *text, struct cms_error *err);
    void (*shut_down)(struct database *database);
    void (*close)(struct database *database);
};

extern const struct token_table token_table;

#endif
