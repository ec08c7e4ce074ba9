#include "lib/munge_client.h"

#include "lib/lazy_library.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>

#include <munge.h>

#define FUNCTIONS(F)                                                                                         \
    F(munge_ctx_create) F(munge_ctx_destroy) F(munge_ctx_set) F(munge_ctx_strerror) F(munge_encode)
#define SYMBOL(name) { #name, (void *)&library.name },

static struct {
    FUNCTIONS(LAZY_MEMBER)
} library;
static struct cms_error load_failure;

static void load_library(void)
{
    static const struct lazy_symbol symbols[] = { FUNCTIONS(SYMBOL) };

    lazy_library_load("libmunge.so.2", symbols, ARRAY_SIZE(symbols), &load_failure);
}

int munge_client_add_header(const char *socket, const char *method, const char *path, struct buffer *head,
                            struct cms_error *err)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    char payload[256], *credential = NULL;
    int result = 0;

    pthread_once(&once, load_library);
    if (load_failure.text[0])
        return cms_error_set(err, ELIBACC, "%s", load_failure.text);
    munge_ctx_t context = library.munge_ctx_create();
    if (!context)
        return cms_error_set(err, ENOMEM, "out of memory");
    snprintf(payload, sizeof(payload), MUNGE_PAYLOAD_FORMAT, method, path);
    if ((!socket || library.munge_ctx_set(context, MUNGE_OPT_SOCKET, socket) == EMUNGE_SUCCESS) &&
        library.munge_encode(&credential, context, payload, (int)strlen(payload)) == EMUNGE_SUCCESS)
        buffer_printf(head, "Authorization: MUNGE %s\r\n", credential);
    else
        result = cms_error_set(err, ENOKEY, "no MUNGE credential: %s", library.munge_ctx_strerror(context));
    free(credential);
    library.munge_ctx_destroy(context);
    return result < 0 ? (errno = ENOKEY, -1) : 0;
}
