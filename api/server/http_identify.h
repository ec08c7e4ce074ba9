/* http_identify.h - who sent a request, and whether they may make it.
 * Errors: a call that returns false has answered the request. */
#ifndef SERVER_HTTP_IDENTIFY_H
#define SERVER_HTTP_IDENTIFY_H

#include "server/http_request.h"

/* Fills in the request's caller, by its socket, Authorization header or certificate. */
bool http_identify(const struct access *access, struct http_request *request);
/* Among the configuration's tokens and those of the keeper, which may be NULL. With may_be_new it may wait.
 */
int http_identify_token(const struct access *access, struct token_keeper *tokens, const char *digest,
                        bool may_be_new, struct identity *identity, struct cms_error *err);
/* For a request that is being handled; from any thread. Looking a user up may wait for the directory service.
 */
bool http_sender_keeps_role(const struct access *access, const struct http_request *request,
                            bool checks_users);
/* Once the parameters are read: takes out those that name another caller, who then replaces the sender. */
bool http_settle_caller(struct http_request *request);
/* action is for the message. */
bool http_require_role(struct http_request *request, const char *action, enum role needed);

#endif
