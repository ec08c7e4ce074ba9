#include "lib/credentials.h"

#include "lib/munge_client.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <unistd.h>

struct credentials {
    char *token;
    struct cms_error why_no_token;
    char *ca_file, *cert_file, *key_file, *munge_socket;
    bool uses_munge;
    struct tls_client *_Atomic tls;
};

static bool copy(char **kept, const char *text)
{
    return !text || (*kept = strdup(text));
}

static bool is_for_others(const char *path)
{
    return path && faccessat(AT_FDCWD, path, R_OK, AT_EACCESS) < 0 && errno == EACCES;
}

struct credentials *credentials_create(const struct client_proofs *proofs)
{
    struct credentials *credentials = calloc(1, sizeof(*credentials));
    struct client_tls tls = proofs->tls;

    if (!credentials)
        return NULL;
    cms_error_set(&credentials->why_no_token, 0,
                  "the configuration has no client.token_file or client.munge");
    if (is_for_others(tls.key_file)) {
        cms_error_set(&credentials->why_no_token, 0, "%s: %s", tls.key_file, strerror(EACCES));
        tls.cert_file = tls.key_file = NULL;
    }
    if (proofs->token_file)
        credentials->token = config_read_token(proofs->token_file, &credentials->why_no_token);
    credentials->uses_munge = proofs->munge || proofs->munge_socket;
    if (copy(&credentials->ca_file, tls.ca_file) && copy(&credentials->cert_file, tls.cert_file) &&
        copy(&credentials->key_file, tls.key_file) && copy(&credentials->munge_socket, proofs->munge_socket))
        return credentials;
    credentials_destroy(credentials);
    return NULL;
}

void credentials_destroy(struct credentials *credentials)
{
    if (!credentials)
        return;
    tls_client_destroy(credentials->tls);
    free(credentials->token);
    free(credentials->ca_file);
    free(credentials->cert_file);
    free(credentials->key_file);
    free(credentials->munge_socket);
    free(credentials);
}

static bool shows_certificate(const struct credentials *credentials, const struct endpoint *endpoint)
{
    return endpoint->is_tls && credentials->cert_file;
}

int credentials_add_header(struct credentials *credentials, const struct endpoint *endpoint,
                           const char *method, const char *path, struct buffer *head, struct cms_error *err)
{
    if (!credentials || endpoint->is_unix)
        return 0;
    if (credentials->token)
        buffer_printf(head, "Authorization: Bearer %s\r\n", credentials->token);
    else if (credentials->uses_munge && !shows_certificate(credentials, endpoint))
        return munge_client_add_header(credentials->munge_socket, method, path, head, err);
    return 0;
}

const char *credentials_lack(struct credentials *credentials, const struct endpoint *endpoint)
{
    if (!credentials)
        return "no credentials are configured";
    if (credentials->token || credentials->uses_munge || shows_certificate(credentials, endpoint))
        return NULL;
    return credentials->why_no_token.text;
}

/* No lock, which a fork could leave held. */
struct tls_client *credentials_tls(struct credentials *credentials, struct cms_error *err)
{
    if (!credentials) {
        cms_error_set(err, EINVAL, "TLS is not configured");
        return NULL;
    }
    struct tls_client *current = credentials->tls;
    if (current)
        return current;
    const struct client_tls files = { credentials->ca_file, credentials->cert_file, credentials->key_file };
    struct tls_client *made = tls_client_create(&files, err);
    if (!made || atomic_compare_exchange_strong(&credentials->tls, &current, made))
        return made;
    tls_client_destroy(made); /* another thread was faster */
    return current;
}
