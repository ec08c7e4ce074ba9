#include "lib/tls_client.h"

#include "common/host_name.h"
#include "lib/lazy_library.h"

#include <errno.h>
#include <pthread.h>

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

/* clang-format off */
#define FUNCTIONS(F) \
    F(BIO_clear_flags) F(BIO_get_data) F(BIO_meth_new) F(BIO_meth_set_ctrl) F(BIO_meth_set_read) \
    F(BIO_meth_set_write) F(BIO_new) F(BIO_set_data) F(BIO_set_flags) F(ERR_clear_error) F(ERR_peek_error) \
    F(ERR_reason_error_string) F(OPENSSL_init_ssl) F(SSL_CTX_check_private_key) F(SSL_CTX_ctrl) F(SSL_CTX_free) \
    F(SSL_CTX_load_verify_file) F(SSL_CTX_new) F(SSL_CTX_set_default_passwd_cb_userdata) \
    F(SSL_CTX_set_default_verify_paths) F(SSL_CTX_set_verify) F(SSL_CTX_use_PrivateKey_file) \
    F(SSL_CTX_use_certificate_chain_file) F(SSL_ctrl) F(SSL_free) F(SSL_get_error) F(SSL_get_verify_result) \
    F(SSL_is_init_finished) F(SSL_new) F(SSL_read_ex) F(SSL_set1_host) F(SSL_set_bio) F(SSL_set_connect_state) \
    F(SSL_set_hostflags) F(SSL_write_ex) F(TLS_client_method) F(X509_verify_cert_error_string)
/* clang-format on */
#define SYMBOL(name) { #name, (void *)&openssl.name },

struct tls_client {
    SSL_CTX *context;
    bool has_certificate;
};

struct tls_session {
    SSL *ssl;
    struct tls_wire wire;
    int wire_errno; /* of its last call; 0 if that worked */
    bool has_ended;
    bool awaits_verdict; /* TLS 1.3 judges our certificate after the handshake */
};

static struct {
    FUNCTIONS(LAZY_MEMBER)
} openssl;
static BIO_METHOD *wire_method; /* NULL if OpenSSL cannot be had */
static struct cms_error load_failure;

static int note_wire(BIO *bio, ssize_t moved, int direction)
{
    struct tls_session *session = openssl.BIO_get_data(bio);

    session->wire_errno = moved < 0 ? errno : 0;
    session->has_ended |= moved == 0;
    openssl.BIO_clear_flags(bio, BIO_FLAGS_RWS | BIO_FLAGS_SHOULD_RETRY);
    if (session->wire_errno == EAGAIN)
        openssl.BIO_set_flags(bio, direction | BIO_FLAGS_SHOULD_RETRY);
    return (int)moved;
}

static int write_wire(BIO *bio, const char *bytes, int len)
{
    const struct tls_wire *wire = &((struct tls_session *)openssl.BIO_get_data(bio))->wire;

    return note_wire(bio, wire->send(wire->context, span_make(bytes, (size_t)len)), BIO_FLAGS_WRITE);
}

static int read_wire(BIO *bio, char *bytes, int size)
{
    const struct tls_wire *wire = &((struct tls_session *)openssl.BIO_get_data(bio))->wire;

    return note_wire(bio, wire->receive(wire->context, bytes, (size_t)size), BIO_FLAGS_READ);
}

static long control_wire(BIO *bio, int command, long number, void *pointer)
{
    (void)bio, (void)number, (void)pointer;
    return command == BIO_CTRL_FLUSH;
}

/* OpenSSL's own socket BIO would raise SIGPIPE in the program that links us. */
static void load_openssl(void)
{
    static const struct lazy_symbol symbols[] = { FUNCTIONS(SYMBOL) };

    if (lazy_library_load("libssl.so." OPENSSL_MSTR(OPENSSL_SHLIB_VERSION), symbols, ARRAY_SIZE(symbols),
                          &load_failure) < 0)
        return;
    cms_error_set(&load_failure, 0, "cannot start OpenSSL");
    /* A sender's thread may still be at work while the program exits. */
    if (!openssl.OPENSSL_init_ssl(OPENSSL_INIT_NO_ATEXIT, NULL) ||
        !(wire_method = openssl.BIO_meth_new(BIO_TYPE_SOURCE_SINK, "cms")))
        return;
    openssl.BIO_meth_set_write(wire_method, write_wire);
    openssl.BIO_meth_set_read(wire_method, read_wire);
    openssl.BIO_meth_set_ctrl(wire_method, control_wire);
}

static const char *take_reason(void)
{
    unsigned long code = openssl.ERR_peek_error();
    const char *reason =
        ERR_SYSTEM_ERROR(code) ? strerror(ERR_GET_REASON(code)) : openssl.ERR_reason_error_string(code);

    openssl.ERR_clear_error();
    return reason ? reason : "unknown error";
}

static int fail_file(const char *key, const char *path, struct cms_error *err)
{
    return cms_error_set(err, EINVAL, "cannot use %s %s: %s", key, path, take_reason());
}

static int load_files(SSL_CTX *context, const struct client_tls *files, struct cms_error *err)
{
    openssl.SSL_CTX_set_default_passwd_cb_userdata(context, ""); /* or an encrypted key prompts */
    if (!files->ca_file)
        openssl.SSL_CTX_set_default_verify_paths(context);
    else if (openssl.SSL_CTX_load_verify_file(context, files->ca_file) != 1)
        return fail_file("ca_file", files->ca_file, err);
    if (!files->cert_file)
        return 0;
    if (openssl.SSL_CTX_use_certificate_chain_file(context, files->cert_file) != 1)
        return fail_file("cert_file", files->cert_file, err);
    if (openssl.SSL_CTX_use_PrivateKey_file(context, files->key_file, SSL_FILETYPE_PEM) != 1 ||
        openssl.SSL_CTX_check_private_key(context) != 1)
        return fail_file("key_file", files->key_file, err);
    return 0;
}

struct tls_client *tls_client_create(const struct client_tls *files, struct cms_error *err)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, load_openssl);
    if (!wire_method) {
        cms_error_set(err, ELIBACC, "%s", load_failure.text);
        return NULL;
    }
    openssl.ERR_clear_error();
    struct tls_client *client = calloc(1, sizeof(*client));
    if (!client || !(client->context = openssl.SSL_CTX_new(openssl.TLS_client_method()))) {
        cms_error_set(err, ENOMEM, "out of memory");
    } else if (load_files(client->context, files, err) == 0) {
        openssl.SSL_CTX_ctrl(client->context, SSL_CTRL_SET_MIN_PROTO_VERSION, TLS1_2_VERSION, NULL);
        openssl.SSL_CTX_ctrl(client->context, SSL_CTRL_MODE, SSL_MODE_ENABLE_PARTIAL_WRITE, NULL);
        openssl.SSL_CTX_set_verify(client->context, SSL_VERIFY_PEER, NULL);
        client->has_certificate = files->cert_file != NULL;
        return client;
    }
    tls_client_destroy(client);
    return NULL;
}

void tls_client_destroy(struct tls_client *client)
{
    int saved_errno = errno;

    if (client)
        openssl.SSL_CTX_free(client->context);
    free(client);
    errno = saved_errno;
}

/* SSL_set1_host() takes an address too; RFC 6066 allows none as the server's name. */
static bool expect_host(SSL *ssl, const char *host)
{
    openssl.SSL_set_hostflags(ssl, X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
    return openssl.SSL_set1_host(ssl, host) == 1 &&
           (host_is_address(span_make(host, strlen(host))) ||
            openssl.SSL_ctrl(ssl, SSL_CTRL_SET_TLSEXT_HOSTNAME, TLSEXT_NAMETYPE_host_name, (void *)host) ==
                1);
}

struct tls_session *tls_session_open(struct tls_client *client, const char *host, struct tls_wire wire,
                                     struct cms_error *err)
{
    struct tls_session *session = calloc(1, sizeof(*session));
    BIO *bio = NULL;

    if (!session || !(session->ssl = openssl.SSL_new(client->context)) || !expect_host(session->ssl, host) ||
        !(bio = openssl.BIO_new(wire_method))) {
        cms_error_set(err, ENOMEM, "cannot start TLS: %s", take_reason());
        tls_session_close(session);
        return NULL;
    }
    session->wire = wire;
    session->awaits_verdict = client->has_certificate;
    openssl.BIO_set_data(bio, session);
    openssl.SSL_set_bio(session->ssl, bio, bio);
    openssl.SSL_set_connect_state(session->ssl);
    return session;
}

void tls_session_close(struct tls_session *session)
{
    int saved_errno = errno;

    if (session)
        openssl.SSL_free(session->ssl);
    free(session);
    errno = saved_errno;
}

/* A bad certificate is no refusal: records wait until it is mended. */
static int fail_session(const struct tls_session *session, struct cms_error *err)
{
    long verdict = openssl.SSL_get_verify_result(session->ssl);
    bool is_plain = ERR_GET_REASON(openssl.ERR_peek_error()) == SSL_R_WRONG_VERSION_NUMBER;
    const char *reason = take_reason();

    if (verdict != X509_V_OK)
        return cms_error_set(err, EPROTO, "its certificate is not accepted: %s",
                             openssl.X509_verify_cert_error_string(verdict));
    if (session->awaits_verdict && (session->wire_errno == EPIPE || session->wire_errno == ECONNRESET))
        return cms_error_set(err, EPROTO, "it hung up; its log says whether it refused our certificate");
    if (session->wire_errno)
        return cms_error_set(err, session->wire_errno, "%s", strerror(session->wire_errno));
    if (is_plain || session->has_ended)
        return cms_error_set(err, EPROTO, "%s", is_plain ? "it does not speak TLS" : "it hung up during TLS");
    return cms_error_set(err, EPROTO, "TLS: %s", reason);
}

ssize_t tls_session_send(struct tls_session *session, struct span bytes, struct cms_error *err)
{
    size_t sent;

    openssl.ERR_clear_error();
    return openssl.SSL_write_ex(session->ssl, bytes.data, bytes.len, &sent) == 1 ? (ssize_t)sent
                                                                                 : fail_session(session, err);
}

/* HTTP's framing shows whether an answer is whole, so an end without close_notify is just an end. */
ssize_t tls_session_receive(struct tls_session *session, char *bytes, size_t size, struct cms_error *err)
{
    size_t len;

    openssl.ERR_clear_error();
    if (openssl.SSL_read_ex(session->ssl, bytes, size, &len) == 1) {
        session->awaits_verdict = false;
        return (ssize_t)len;
    }
    bool has_ended = session->has_ended || openssl.SSL_get_error(session->ssl, 0) == SSL_ERROR_ZERO_RETURN;
    return has_ended && openssl.SSL_is_init_finished(session->ssl) ? 0 : fail_session(session, err);
}
