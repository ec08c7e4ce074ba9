#include "server/access_munge.h"

#include "lib/munge_client.h"
#include "server/memory.h"

#include <errno.h>

#include <munge.h>

/* Or a credential that was made for Slurm, or for a search, could be spent on anything. "munge -n" makes one
 * without a payload. */
static bool is_meant_for(struct span payload, const char *method, const char *path)
{
    struct buffer wanted = { 0 };

    buffer_printf(&wanted, MUNGE_PAYLOAD_FORMAT, method, path);
    bool is_meant = !payload.len || span_equal(payload, buffer_span(&wanted));
    buffer_release(&wanted);
    return is_meant;
}

int munge_find_user(const char *socket, const char *credential, const char *method, const char *path,
                    uid_t *uid, struct cms_error *err)
{
    munge_ctx_t context = memory_require(munge_ctx_create());
    munge_err_t verdict = socket ? munge_ctx_set(context, MUNGE_OPT_SOCKET, socket) : EMUNGE_SUCCESS;
    void *payload = NULL;
    int len = 0;

    if (verdict == EMUNGE_SUCCESS)
        verdict = munge_decode(credential, context, &payload, &len, uid, NULL);
    bool is_meant = is_meant_for(span_make(payload, (size_t)len), method, path);
    free(payload);
    munge_ctx_destroy(context);
    if (verdict == EMUNGE_SOCKET || verdict == EMUNGE_TIMEOUT)
        return cms_error_set(err, EAGAIN,
                             "cannot check the MUNGE credential: the daemon's munged does not answer");
    if (verdict != EMUNGE_SUCCESS)
        return cms_error_set(err, EACCES, "the MUNGE credential is refused: %s", munge_strerror(verdict));
    return is_meant ? 0 : cms_error_set(err, EACCES, "the MUNGE credential was made for something else");
}
