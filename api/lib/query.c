#include "lib/query.h"

#include "common/error.h"
#include "common/words.h"
#include "common/zone.h"

#include <errno.h>

struct cms_query {
    struct buffer params; /* keys and values in turn, each with its NUL */
};

struct cms_query *cms_query_create(struct cms_error *err)
{
    struct cms_query *query = calloc(1, sizeof(*query));

    if (!query)
        cms_error_set(err, ENOMEM, "out of memory");
    return query;
}

void cms_query_destroy(struct cms_query *query)
{
    if (query)
        buffer_release(&query->params);
    free(query);
}

int cms_query_add(struct cms_query *query, const char *key, const char *value, struct cms_error *err)
{
    if (!key || !value)
        return cms_error_set(err, EINVAL, "a parameter needs a key and a value");
    if (!buffer_reserve(&query->params, strlen(key) + strlen(value) + 2))
        return cms_error_set(err, ENOMEM, "out of memory");
    buffer_add(&query->params, key, strlen(key) + 1);
    buffer_add(&query->params, value, strlen(value) + 1);
    return 0;
}

bool query_next_param(const struct cms_query *query, size_t *position, const char **key, const char **value)
{
    if (!query || *position >= buffer_len(&query->params))
        return false;
    *key = buffer_data(&query->params) + *position;
    *value = *key + strlen(*key) + 1;
    *position += strlen(*key) + strlen(*value) + 2;
    return true;
}

const char *query_find_param(const struct cms_query *query, const char *wanted)
{
    const char *key, *value, *found = NULL;

    for (size_t position = 0; query_next_param(query, &position, &key, &value);)
        if (strcmp(key, wanted) == 0)
            found = value;
    return found;
}

static void add_encoded(struct buffer *out, const char *text)
{
    for (; *text; text++) {
        if (is_word_char(*text) || strchr("-.,:/", *text))
            buffer_add_char(out, *text);
        else
            buffer_printf(out, "%%%02X", (unsigned char)*text);
    }
}

void query_encode_param(struct buffer *out, const char *key, const char *value)
{
    if (buffer_len(out))
        buffer_add_char(out, '&');
    add_encoded(out, key);
    buffer_add_char(out, '=');
    add_encoded(out, value);
}

void query_encode_number(struct buffer *out, const char *key, int64_t number)
{
    query_encode_param(out, key, "");
    buffer_add_number(out, (uint64_t)number);
}

void query_encode_zone(struct buffer *out, const struct cms_query *query)
{
    char name[256];

    if (!query_find_param(query, "tz")) {
        zone_local_name(name, sizeof(name));
        query_encode_param(out, "tz", name);
    }
}

void query_encode(struct buffer *out, const struct cms_query *query)
{
    const char *key, *value;

    for (size_t position = 0; query_next_param(query, &position, &key, &value);)
        query_encode_param(out, key, value);
    query_encode_zone(out, query);
}
