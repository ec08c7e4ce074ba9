/* json_member.h - members of a JSON object, which may be NULL or no object. */
#ifndef SERVER_JSON_MEMBER_H
#define SERVER_JSON_MEMBER_H

#include <stdint.h>

#include <jansson.h>

/* An object's member, or NULL unless that is a string. */
static inline const char *json_text(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

/* An object's member, or 0 unless that is a whole number. */
static inline int64_t json_whole(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

#endif
