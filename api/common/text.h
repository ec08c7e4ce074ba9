/* text.h - turning arbitrary bytes into text that is safe in JSON, SQL and a terminal.
 * A byte that is no part of valid UTF-8 shows as \xNN everywhere. */
#ifndef COMMON_TEXT_H
#define COMMON_TEXT_H

#include "common/buffer.h"

/* The length of the valid UTF-8 character that starts bytes (not empty), or 0. */
size_t text_char_len(struct span bytes);
bool text_is_utf8(struct span bytes);

/* Clean text is UTF-8 without NULs. Every part of a record but its message is clean. */
bool text_is_clean(struct span bytes);
void text_add_clean(struct buffer *out, struct span bytes);
/* The longest prefix of at most max_len bytes that splits no character. */
struct span text_cut(struct span bytes, size_t max_len);

/* For a terminal: control characters (C0 but tab, DEL, C1, bidirectional overrides) are escaped too. */
void text_add_printable(struct buffer *out, struct span bytes);

/* A JSON string with its quotes. Returns false if the bytes were not UTF-8. */
bool text_add_json(struct buffer *out, struct span bytes);

/* The inside of a JSON string, without quotes, from which text_decode_json() gives back the exact bytes:
 * the backslash of an invalid byte's \xNN is spelled \u005c, and a real one never is. */
void text_encode_json(struct buffer *out, struct span bytes);
/* Reads only what text_encode_json() or text_add_json() wrote. */
void text_decode_json(struct buffer *out, struct span encoded);

void text_add_base64(struct buffer *out, struct span bytes);
/* Returns false if encoded is not base64. */
bool text_decode_base64(struct buffer *out, struct span encoded);

#endif
