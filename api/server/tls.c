#include "server/tls.h"

#include "server/memory.h"

#include <errno.h>
#include <fnmatch.h>
#include <pthread.h>

#include <openssl/err.h>
#include <openssl/x509v3.h>

static const struct config_key keys[] = {
    { "cert_file", SETTING_PATH, offsetof(struct tls_settings, cert_file), .required = true },
    { "key_file", SETTING_PATH, offsetof(struct tls_settings, key_file), .required = true },
    { "ca_file", SETTING_PATH, offsetof(struct tls_settings, ca_file), .required = false },
    { "peers", SETTING_TEXTS, offsetof(struct tls_settings, peers), .required = false },
};

int tls_settings_read(const config_setting_t *group, struct tls_settings *settings, struct cms_error *err)
{
    *settings = (struct tls_settings){ 0 };
    if (config_read_group(group, keys, ARRAY_SIZE(keys), settings, err) < 0)
        return -1;
    const config_setting_t *peers = config_setting_get_member(group, "peers");
    if (peers && !settings->ca_file)
        return config_fail(peers, err, "peers needs ca_file, or anyone could claim those names");
    if (peers && !settings->peers.count)
        return config_fail(peers, err, "peers is empty; leave it out to admit every name");
    return 0;
}

/* A context owns its peers, as a run of strings that an empty one ends. Connections may outlive its maker. */
static int peers_index;

static void free_peers(void *context, void *peers, CRYPTO_EX_DATA *data, int index, long number, void *arg)
{
    (void)context, (void)data, (void)index, (void)number, (void)arg;
    free(peers);
}

static void create_peers_index(void)
{
    peers_index = SSL_CTX_get_ex_new_index(0, NULL, NULL, NULL, free_peers);
}

char *tls_patterns_join(struct config_texts patterns)
{
    size_t size = 1;

    for (size_t i = 0; i < patterns.count; i++)
        size += strlen(patterns.items[i]) + 1;
    char *run = memory_alloc(size, 1), *end = run;
    for (size_t i = 0; i < patterns.count; i++)
        if (*patterns.items[i])
            end = stpcpy(end, patterns.items[i]) + 1;
    return run;
}

static void attach_peers(SSL_CTX *context, struct config_texts peers)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, create_peers_index);
    SSL_CTX_set_ex_data(context, peers_index, tls_patterns_join(peers));
}

static size_t count_dots(const char *name)
{
    size_t dots = 0;

    for (; *name; name++)
        dots += *name == '.';
    return dots;
}

static bool decode_name(const ASN1_STRING *encoded, char *name, size_t size)
{
    unsigned char *bytes = NULL;
    int len = encoded ? ASN1_STRING_to_UTF8(&bytes, encoded) : 0;
    bool fits = len > 0 && (size_t)len < size && strlen((const char *)bytes) == (size_t)len;

    if (fits)
        memcpy(name, bytes, (size_t)len + 1);
    OPENSSL_free(bytes);
    return fits;
}

static bool name_is_peer(const ASN1_STRING *encoded, const char *peers)
{
    char name[256];
    bool found = false;

    if (decode_name(encoded, name, sizeof(name)))
        for (const char *peer = peers; *peer && !found; peer += strlen(peer) + 1)
            found = count_dots(peer) == count_dots(name) && fnmatch(peer, name, FNM_CASEFOLD) == 0;
    return found;
}

static const ASN1_STRING *find_common_name(const X509 *certificate)
{
    const X509_NAME *subject = X509_get_subject_name(certificate);
    int index = X509_NAME_get_index_by_NID(subject, NID_commonName, -1);

    return index < 0 ? NULL : X509_NAME_ENTRY_get_data(X509_NAME_get_entry(subject, index));
}

/* The common name counts beside the DNS names, as it does for rsyslog and librelp. */
bool tls_certificate_matches(X509 *certificate, const char *joined_patterns)
{
    GENERAL_NAMES *names = X509_get_ext_d2i(certificate, NID_subject_alt_name, NULL, NULL);
    bool found = name_is_peer(find_common_name(certificate), joined_patterns);

    for (int i = 0; i < sk_GENERAL_NAME_num(names) && !found; i++) {
        const GENERAL_NAME *name = sk_GENERAL_NAME_value(names, i);
        found = name->type == GEN_DNS && name_is_peer(name->d.dNSName, joined_patterns);
    }
    GENERAL_NAMES_free(names);
    return found;
}

bool tls_certificate_name(X509 *certificate, char *name, size_t size)
{
    GENERAL_NAMES *names = X509_get_ext_d2i(certificate, NID_subject_alt_name, NULL, NULL);
    const ASN1_STRING *first = NULL;

    for (int i = 0; i < sk_GENERAL_NAME_num(names) && !first; i++)
        if (sk_GENERAL_NAME_value(names, i)->type == GEN_DNS)
            first = sk_GENERAL_NAME_value(names, i)->d.dNSName;
    bool found = decode_name(first ? first : find_common_name(certificate), name, size);
    GENERAL_NAMES_free(names);
    return found;
}

static int verify_peer(int valid, X509_STORE_CTX *store)
{
    const SSL *ssl = X509_STORE_CTX_get_ex_data(store, SSL_get_ex_data_X509_STORE_CTX_idx());
    const char *peers = SSL_CTX_get_ex_data(SSL_get_SSL_CTX(ssl), peers_index);

    if (!valid || X509_STORE_CTX_get_error_depth(store) > 0 ||
        tls_certificate_matches(X509_STORE_CTX_get_current_cert(store), peers))
        return valid;
    X509_STORE_CTX_set_error(store, X509_V_ERR_HOSTNAME_MISMATCH);
    return 0;
}

const char *tls_failure(const SSL *ssl)
{
    long verdict = ssl ? SSL_get_verify_result(ssl) : X509_V_OK;
    unsigned long code = ERR_peek_error();
    const char *reason =
        ERR_SYSTEM_ERROR(code) ? strerror(ERR_GET_REASON(code)) : ERR_reason_error_string(code);

    ERR_clear_error();
    if (verdict == X509_V_ERR_HOSTNAME_MISMATCH)
        return "no name in the certificate is among the peers";
    if (verdict != X509_V_OK)
        return X509_verify_cert_error_string(verdict);
    return reason ? reason : "the connection was lost";
}

static int load_files(SSL_CTX *context, const struct tls_settings *settings, struct cms_error *err)
{
    SSL_CTX_set_default_passwd_cb_userdata(context, ""); /* or an encrypted key prompts on the terminal */
    if (SSL_CTX_use_certificate_chain_file(context, settings->cert_file) != 1)
        return cms_error_set(err, EINVAL, "cannot use cert_file %s: %s", settings->cert_file,
                             tls_failure(NULL));
    if (SSL_CTX_use_PrivateKey_file(context, settings->key_file, SSL_FILETYPE_PEM) != 1 ||
        SSL_CTX_check_private_key(context) != 1)
        return cms_error_set(err, EINVAL, "cannot use key_file %s: %s", settings->key_file,
                             tls_failure(NULL));
    if (settings->ca_file && SSL_CTX_load_verify_locations(context, settings->ca_file, NULL) != 1)
        return cms_error_set(err, EINVAL, "cannot use ca_file %s: %s", settings->ca_file, tls_failure(NULL));
    return 0;
}

SSL_CTX *tls_context_create(const struct tls_settings *settings, struct cms_error *err)
{
    SSL_CTX *context = memory_require(SSL_CTX_new(TLS_server_method()));

    ERR_clear_error();
    if (load_files(context, settings, err) < 0) {
        SSL_CTX_free(context);
        return NULL;
    }
    SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
    SSL_CTX_set_mode(context, SSL_MODE_RELEASE_BUFFERS);
    /* No tickets: a sender that closes with them unread resets the connection, and loses its last data. */
    SSL_CTX_set_num_tickets(context, 0);
    SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
    SSL_CTX_set_options(context, SSL_OP_NO_TICKET | SSL_OP_NO_RENEGOTIATION | SSL_OP_IGNORE_UNEXPECTED_EOF);
    if (settings->peers.count)
        attach_peers(context, settings->peers);
    if (settings->ca_file)
        SSL_CTX_set_verify(
            context, SSL_VERIFY_PEER | (settings->admits_anonymous ? 0 : SSL_VERIFY_FAIL_IF_NO_PEER_CERT),
            settings->peers.count ? verify_peer : NULL);
    return context;
}
