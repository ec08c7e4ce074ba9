#include "logmgr/input/relp_repairs.h"

#include "server/memory.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    GNUTLS_E_AGAIN = -28,
    GNUTLS_SAN_DNSNAME = 1
};

struct relp_repairs {
    int placeholder; /* has the number of the socket that was closed last, and refuses all I/O */
    bool any_name, has_new_session;
};

int __close(int fd); /* the C library's other name for its close() */
int gnutls_handshake(void *session);
int gnutls_x509_crt_get_subject_alt_name(void *cert, unsigned index, void *name, size_t *size,
                                         unsigned *critical);

static _Thread_local struct relp_repairs *this_threads_repairs;

struct relp_repairs *relp_repairs_create(bool any_name, struct cms_error *err)
{
    int fd = open("/", O_PATH | O_CLOEXEC);

    if (fd < 0) {
        cms_error_set(err, errno, "cannot set up librelp: %m");
        return NULL;
    }
    struct relp_repairs *repairs = memory_alloc(1, sizeof(*repairs));
    *repairs = (struct relp_repairs){ .placeholder = fd, .any_name = any_name };
    return repairs;
}

void relp_repairs_destroy(struct relp_repairs *repairs)
{
    if (repairs)
        __close(repairs->placeholder);
    free(repairs);
}

void relp_repairs_use(struct relp_repairs *repairs)
{
    this_threads_repairs = repairs;
}

void relp_repairs_note_accept(void)
{
    if (this_threads_repairs)
        this_threads_repairs->has_new_session = true;
}

/* A socket's number stays taken until the next is closed, when librelp has done with it. */
int close(int fd)
{
    struct relp_repairs *repairs = this_threads_repairs;
    struct stat status;

    if (repairs && fd == repairs->placeholder)
        return 0;
    if (!repairs || fstat(fd, &status) < 0 || !S_ISSOCK(status.st_mode) ||
        dup3(repairs->placeholder, fd, O_CLOEXEC) < 0)
        return __close(fd);
    __close(repairs->placeholder);
    repairs->placeholder = fd;
    return 0;
}

/* The first step is put off until the socket is readable. librelp frees a session that fails then. */
int gnutls_handshake(void *session)
{
    struct relp_repairs *repairs = this_threads_repairs;
    int (*handshake)(void *) = dlsym(RTLD_NEXT, __func__);

    if (!repairs || !repairs->has_new_session)
        return handshake(session);
    repairs->has_new_session = false;
    return GNUTLS_E_AGAIN;
}

int gnutls_x509_crt_get_subject_alt_name(void *cert, unsigned index, void *name, size_t *size,
                                         unsigned *critical)
{
    int (*get_name)(void *, unsigned, void *, size_t *, unsigned *) = dlsym(RTLD_NEXT, __func__);

    if (!this_threads_repairs || !this_threads_repairs->any_name || index > 0 ||
        *size < sizeof(RELP_ANY_NAME))
        return get_name(cert, index, name, size, critical);
    *size = (size_t)snprintf(name, *size, RELP_ANY_NAME);
    return GNUTLS_SAN_DNSNAME;
}
