/* query.h - the parameters of a request, and their form in a URL. */
#ifndef LIB_QUERY_H
#define LIB_QUERY_H

#include "common/buffer.h"

#include <cms/query.h>

/* Takes the parameter at *position, which starts at 0. A NULL query has none. */
bool query_next_param(const struct cms_query *query, size_t *position, const char **key, const char **value);
/* The last value of a key, or NULL. */
const char *query_find_param(const struct cms_query *query, const char *wanted);

/* Appends key=value to a query string. */
void query_encode_param(struct buffer *out, const char *key, const char *value);
void query_encode_number(struct buffer *out, const char *key, int64_t number);
/* Appends the name of our own zone, unless the query names one. */
void query_encode_zone(struct buffer *out, const struct cms_query *query);
/* Appends all parameters and the zone. */
void query_encode(struct buffer *out, const struct cms_query *query);

#endif
