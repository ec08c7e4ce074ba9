/* token.h - bearer tokens; for admins. cms.h has the rules for errors, ownership, threads and fork. */
#ifndef CMS_TOKEN_H
#define CMS_TOKEN_H

#include <cms/error.h>

#ifdef __cplusplus
extern "C" {
#endif

struct cms;
struct cms_query;
struct cms_stream;

/* Each answers with a row a token: "name", "role", and perhaps "node" and "expires". Nothing is sent before
 * the first cms_stream_next(). */

/* The query has name, and role or nodes, and perhaps expires. Each node gets an agent's token of its own.
 * The rows have the secret in "token", which can never be read again. */
struct cms_stream *cms_token_create(struct cms *cms, const struct cms_query *query, struct cms_error *err);
/* The query may have name and nodes, or be NULL. */
struct cms_stream *cms_tokens(struct cms *cms, const struct cms_query *query, struct cms_error *err);
/* The query has name, and perhaps nodes. It is an error if no token matches. */
struct cms_stream *cms_token_revoke(struct cms *cms, const struct cms_query *query, struct cms_error *err);

#ifdef __cplusplus
}
#endif
#endif
