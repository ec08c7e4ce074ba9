#include "common/database_refusal.h"

#include "common/span.h"

#include <errno.h>

#define CHECK_AUTHORITY "check database.tls.ca_file"
#define CHECK_OURS "check database.tls.cert_file and key_file"

static const struct {
    const char *words, *advice;
} refusals[] = {
    { "using insecure transport", "set database.tls" },
    { "self-signed certificate", CHECK_AUTHORITY },
    { "unable to get local issuer", CHECK_AUTHORITY },
    { "no certificate or crl found", CHECK_AUTHORITY },
    { "key values mismatch", CHECK_OURS },
    { "alert unknown ca", CHECK_OURS },
};

static const char *find_advice(const struct database_settings *settings, const char *text)
{
    /* Both servers answer an unmet REQUIRE as they do a wrong password. */
    if (strstr(text, "(using password: ") && !settings->cert_file)
        return settings->tls ? "if the password is right, the account may need database.tls.cert_file"
                             : "if the password is right, the account or server may need database.tls";
    for (size_t i = 0; i < ARRAY_SIZE(refusals); i++)
        if (strstr(text, refusals[i].words))
            return refusals[i].advice;
    return NULL;
}

int database_refusal_explain(const struct database_settings *settings, const struct database_host *host,
                             struct cms_error *err)
{
    if (!err)
        return -1;
    /* These are the library's words for a certificate that is trusted, but for another host. */
    if (strstr(err->text, "Validation of SSL server certificate failed"))
        return cms_error_set(err, errno, "the database's TLS certificate is not for the name '%s'",
                             host->name);
    const char *advice = find_advice(settings, err->text);
    return advice ? cms_error_set(err, errno, "%s; %s", err->text, advice) : -1;
}
