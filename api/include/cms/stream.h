/* stream.h - reading an answer row by row, in constant memory. cms.h has the rules for errors, ownership,
 * threads and fork. */
#ifndef CMS_STREAM_H
#define CMS_STREAM_H

#include <cms/error.h>

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

struct cms_stream;

/* One JSON object of an answer: a record, a group, a node, a job, a count or a status. */
struct cms_row;

/* More positive values may come; a caller skips those that it does not know. */
enum cms_event {
    CMS_FAILED = -1, /* err has the cause; the rows so far are a partial answer */
    CMS_END = 0,     /* the answer is complete */
    CMS_ROW = 1,     /* cms_stream_row() has it */
    CMS_WARNING = 2, /* err has the text; the stream goes on */
    CMS_GAP = 3,     /* a tail missed records, and err says why; the stream goes on */
    CMS_TIMEOUT = 4  /* nothing came in time; the stream goes on */
};

/* Waits for the next event, for at most timeout_ms: 0 only looks, and -1 is no limit. A signal does not end
 * the wait. After CMS_END or CMS_FAILED, every call returns the same. */
int cms_stream_next(struct cms_stream *stream, int timeout_ms, struct cms_error *err);

/* The row of the last CMS_ROW. It, and all that it gives, last until the next call on the stream. */
struct cms_row *cms_stream_row(struct cms_stream *stream);

/* Where a tail stands, just after the last event: cms_tail() resumes from there. NULL until the earlier
 * matches have all been read. Likewise for a watch, and NULL for other streams. It lasts until the next call
 * on the stream. */
const char *cms_stream_cursor(const struct cms_stream *stream);

/* Makes the current and all later waits fail with ECANCELED. Safe in any thread and in a signal handler. */
void cms_stream_cancel(struct cms_stream *stream);

/* Also stops the daemon's work on an unfinished answer. */
void cms_stream_close(struct cms_stream *stream);

/* The object as it came, with no newline and no NUL after it. This is the fastest way to read a row, which
 * is parsed only for the calls below. */
const char *cms_row_json(const struct cms_row *row, size_t *len);

/* A value as text, or NULL if it is absent: "host", "severity", "trusted". A dot reaches into an object:
 * "fields.uid". Numbers, booleans and arrays are given as JSON. */
const char *cms_row_text(struct cms_row *row, const char *key);
/* A whole number, such as "count", or 0. */
int64_t cms_row_number(struct cms_row *row, const char *key);
/* Microseconds since 1970, from "time", "received", "first" or "last", or 0. */
int64_t cms_row_time(struct cms_row *row, const char *key);
/* The exact bytes of a record's message, which may hold NULs, and a NUL after them; NULL if there is none. */
const char *cms_row_message(struct cms_row *row, size_t *len);
/* The name of a record's field, counting from 0, or NULL after the last. value may be NULL. */
const char *cms_row_field(struct cms_row *row, size_t index, const char **value);
/* The same for any object, such as a node's "attrs". */
const char *cms_row_member(struct cms_row *row, const char *object, size_t index, const char **value);
/* An item of a list, counting from 0, or NULL after the last: an object of "opinions" or "events", or a text
 * of "aliases" or "jobs". It lasts until the row is asked for another item. */
struct cms_row *cms_row_item(struct cms_row *row, const char *key, size_t index);
const char *cms_row_item_text(struct cms_row *row, const char *key, size_t index);

#ifdef __cplusplus
}
#endif
#endif
