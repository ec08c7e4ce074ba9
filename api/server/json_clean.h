/* json_clean.h - a JSON string of any bytes. jansson's own calls give NULL unless they are UTF-8. */
#ifndef SERVER_JSON_CLEAN_H
#define SERVER_JSON_CLEAN_H

#include "common/span.h"

#include <jansson.h>

/* As text_add_clean() shows them. Never NULL. */
json_t *json_clean_string(struct span bytes);

#endif
