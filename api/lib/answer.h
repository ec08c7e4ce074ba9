/* answer.h - requests about state, whose answers are read whole so that another mirror can begin again.
 * Only an answer of many megabytes is passed on as it comes, and is partial if its mirror is lost. */
#ifndef LIB_ANSWER_H
#define LIB_ANSWER_H

#include "lib/stream.h"

#include <cms/query.h>

/* Asks for no older state than the service has seen. The parameters of query follow those of the request,
 * and may be NULL; both are copied, and the body is borrowed. A request that changes something must be
 * safe to repeat, and fails with ETIMEDOUT if it is not known whether it was applied. */
struct cms_stream *answer_open(struct service *service, const struct exchange_request *request,
                               const struct cms_query *query, struct cms_error *err);

/* Makes the status 404 an empty answer. stream may be NULL, and is returned. */
struct cms_stream *answer_allow_absence(struct cms_stream *stream);

/* Passes on the rows that came before a failure, as a search does past a damaged block. Likewise for NULL. */
struct cms_stream *answer_allow_part(struct cms_stream *stream);

/* Waits for the next row: 0, or CMS_WARNING if one came before it, with the first in err. A NULL stream
 * fails and leaves err alone; an answer without a row fails with ENODATA. */
int answer_take_row(struct cms_stream *stream, struct cms_error *err);

/* Appends min_change to a query string, once the service has seen a change. */
void answer_encode_min_change(struct buffer *out, const struct service *service);

#endif
