/* fields.h - a record's fields: a flat JSON object of strings, kept as the text that fields_add() writes,
 * so that it goes into the journal, blocks and output unparsed. No fields is the empty span, never "{}". */
#ifndef COMMON_FIELDS_H
#define COMMON_FIELDS_H

#include "common/buffer.h"

/* object holds a whole object, or nothing, before and after each call.
 * fields_add() is for a key known to be new; fields_set() replaces an earlier value. */
void fields_add(struct buffer *object, struct span key, struct span value);
void fields_set(struct buffer *object, struct span key, struct span value);

/* Takes the next member off *rest, which starts as the whole object. Key and value are still encoded:
 * text_decode_json() gives their bytes. */
bool fields_next(struct span *rest, struct span *encoded_key, struct span *encoded_value);

/* Appends the key's value to out; false if the key is absent. */
bool fields_get(struct span object, struct span key, struct buffer *out);

#endif
