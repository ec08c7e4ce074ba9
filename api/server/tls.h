/* tls.h - the server's side of TLS, from a group tls = { cert_file; key_file; ca_file; peers; }.
 * With ca_file a client must show a certificate that it signed. With peers, one of that certificate's names
 * must also match one of them; a * stands for any part of one label. */
#ifndef SERVER_TLS_H
#define SERVER_TLS_H

#include "common/config.h"

#include <openssl/ssl.h>

/* Borrows from the configuration file. */
struct tls_settings {
    const char *cert_file, *key_file;
    const char *ca_file; /* may be NULL */
    struct config_texts peers;
    bool admits_anonymous; /* a client may show no certificate at all; not a setting */
};

int tls_settings_read(const config_setting_t *group, struct tls_settings *settings, struct cms_error *err);

/* Reads the files now, and keeps nothing of settings. The caller frees it with SSL_CTX_free(). */
SSL_CTX *tls_context_create(const struct tls_settings *settings, struct cms_error *err);

/* Patterns like those of peers, in one block that the caller frees. */
char *tls_patterns_join(struct config_texts patterns);
bool tls_certificate_matches(X509 *certificate, const char *joined_patterns);
/* Its first DNS name, else its common name. Returns false if it has none that fits. */
bool tls_certificate_name(X509 *certificate, char *name, size_t size);

/* Why this thread's last call of OpenSSL failed, as a constant text. ssl may be NULL. */
const char *tls_failure(const SSL *ssl);

#endif
