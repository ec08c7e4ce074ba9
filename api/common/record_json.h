/* record_json.h - records as the JSON lines of the HTTP API and of cms export. */
#ifndef COMMON_RECORD_JSON_H
#define COMMON_RECORD_JSON_H

#include "common/record.h"

#include <jansson.h>

/* Appends the members, from "time" on, without braces: the caller may add its own around them. */
void record_add_json_members(struct buffer *out, const struct record *record);
/* The same with fewer members: those of a line of text output, or only the message and its count. */
enum record_detail {
    DETAIL_ALL,
    DETAIL_LINE,
    DETAIL_MESSAGE
};
void record_add_json_detail(struct buffer *out, const struct record *record, enum record_detail detail);
/* Appends the whole object and a newline. */
void record_add_json_line(struct buffer *out, const struct record *record);

/* Fills in the record from an object, over the defaults that the caller put there. Only "message" (or
 * "message_base64") is required, and unknown keys are ignored. Numbers and booleans count as text in
 * "pid", "job" and "fields". Load the object with JSON_ALLOW_NUL. The record borrows from it and from
 * scratch. It takes origin, trusted and received as written: a server must overrule them. */
int record_from_json(struct record *record, const json_t *object, struct record_scratch *scratch,
                     struct cms_error *err);

/* Whether a script may write this key in a record. record_from_json() keeps any other as a field. */
bool record_json_is_key(const char *key);

#endif
