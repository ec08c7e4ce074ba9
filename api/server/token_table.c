#include "server/token_table.h"

#include "common/text.h"
#include "server/database.h"

#include <inttypes.h>

static void add_row(const struct span *columns, void *text)
{
    static const char *const keys[] = { "digest", "name", "role", "node" };

    for (size_t i = 0; i < ARRAY_SIZE(keys); i++) {
        if (columns[i].len) {
            buffer_printf(text, "%c\"%s\":", i ? ',' : '{', keys[i]);
            text_add_json(text, columns[i]);
        }
    }
    if (columns[ARRAY_SIZE(keys)].data)
        buffer_printf(text, ",\"expires\":%s", columns[ARRAY_SIZE(keys)].data);
    buffer_add_text(text, "}\n");
}

/* The stamp is read first: rows that are newer than it are only read again. */
static int read_table(struct database_connection *connection, int64_t known_stamp, struct buffer *text,
                      struct cms_error *err)
{
    int64_t stamp = 0;

    if (database_query_number(connection, "SELECT stamp FROM token_version", NULL, 0, &stamp, err) < 0)
        return -1;
    if (stamp == known_stamp)
        return 0;
    if (database_query(connection, "SELECT digest, name, role, node, expires FROM token", NULL, 0, add_row,
                       text, err) < 0)
        return -1;
    buffer_printf(text, "{\"stamp\":%" PRId64 "}\n", stamp);
    return 0;
}

static int read_tokens(struct database *database, int64_t known_stamp, struct buffer *text,
                       struct cms_error *err)
{
    struct database_connection *connection = database_acquire(database, err);
    int result = connection ? read_table(connection, known_stamp, text, err) : -1;

    database_release(connection);
    return result;
}

const struct token_table token_table = { database_create, read_tokens, database_shut_down, database_destroy };
