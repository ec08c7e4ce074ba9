/* token_keeper.h - a daemon's copy of the tokens, which follows the database or another daemon's copy.
 * While that is away the copy stays in use, also across a restart. Thread-safe. */
#ifndef SERVER_TOKEN_KEEPER_H
#define SERVER_TOKEN_KEEPER_H

#include "lib/call.h"
#include "server/token_set.h"
#include "server/token_table.h"

struct token_source {
    struct database *database;       /* the keeper takes it over; if NULL, it asks upstream */
    const struct token_table *table; /* with a database */
    struct service *upstream;
    const char *dir; /* for the copy; may be NULL */
    /* Called on the keeper's thread after each look at the source. */
    void (*after_look)(void *context);
    void *context;
};

struct token_keeper;

struct token_keeper *token_keeper_start(const struct token_source *source);
/* NULL is fine. */
void token_keeper_stop(struct token_keeper *keeper);

/* With may_wait, an unknown token makes it look at the source first. Errors: as access_identify_token(). */
int token_keeper_identify(struct token_keeper *keeper, const char *digest, bool may_wait,
                          struct identity *identity, struct cms_error *err);
/* Looks at the source now. Returns false if that failed, or is taking long. */
bool token_keeper_catch_up(struct token_keeper *keeper);

void token_keeper_add_status(struct token_keeper *keeper, json_t *status, json_t *problems);
/* GET /v1/token/digests, with the keeper as its context. */
void route_token_digests(struct http_request *request, void *context);

#endif
