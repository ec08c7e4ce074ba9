/* token_set.h - one version of the tokens that "cms token create" made, known by their digests.
 * As text it is a JSON line for each token, and then one with the version's stamp. It never changes. */
#ifndef SERVER_TOKEN_SET_H
#define SERVER_TOKEN_SET_H

#include "server/access.h"

/* Only a token that starts so can be in a set. */
#define TOKEN_PREFIX "cms_"

struct token_set;

/* Fails if the text is damaged or cut short. */
struct token_set *token_set_parse(struct span text, struct cms_error *err);
void token_set_destroy(struct token_set *set);

struct span token_set_text(const struct token_set *set);
int64_t token_set_stamp(const struct token_set *set);
size_t token_set_count(const struct token_set *set);

/* Fails with ENOENT for an unknown token, and with EACCES for one that has expired. */
int token_set_find(const struct token_set *set, const char *digest, int64_t now, struct identity *identity,
                   struct cms_error *err);

#endif
