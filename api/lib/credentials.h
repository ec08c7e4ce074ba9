/* credentials.h - how a client proves itself over TCP, and whom it believes there. On a Unix socket the
 * daemon knows the user id, and none of this is used. Thread-safe. */
#ifndef LIB_CREDENTIALS_H
#define LIB_CREDENTIALS_H

#include "common/buffer.h"
#include "lib/tls_client.h"

struct credentials;

/* Copies what it keeps. Of a token, a certificate and MUNGE it uses the first that is set and that this user
 * may read, so that one configuration serves everyone. NULL without memory. */
struct credentials *credentials_create(const struct client_proofs *proofs);
void credentials_destroy(struct credentials *credentials);

/* The rest take NULL for no credentials. */

/* Appends a request's Authorization header, if it has one. A MUNGE credential is good for one request only.
 */
int credentials_add_header(struct credentials *credentials, const struct endpoint *endpoint,
                           const char *method, const char *path, struct buffer *head, struct cms_error *err);
/* Why the endpoint is shown nothing, or NULL if it is shown something. */
const char *credentials_lack(struct credentials *credentials, const struct endpoint *endpoint);
/* Made at the first call. */
struct tls_client *credentials_tls(struct credentials *credentials, struct cms_error *err);

#endif
