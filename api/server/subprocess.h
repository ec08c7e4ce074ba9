/* subprocess.h - running a program to its end, with no shell. Thread-safe. */
#ifndef SERVER_SUBPROCESS_H
#define SERVER_SUBPROCESS_H

#include "common/buffer.h"
#include "common/error.h"
#include "server/access_account.h"

#include <stdatomic.h>

struct subprocess {
    const char *const *argv;        /* argv[0] is looked for in this process's PATH unless it has a slash */
    const char *const *environment; /* all of it, as KEY=VALUE; NULL passes on this process's */
    struct span input;
    int64_t timeout;              /* microseconds */
    size_t max_output;            /* for each of its two outputs; more is read and dropped */
    const atomic_bool *cancelled; /* ends it like a timeout once it is true; may be NULL */
    bool dies_with_us;            /* its group is killed if this process dies first, however that comes */
    /* Whom it runs as, with its groups loaded; NULL for this process's user. With one, argv[0] is a path, the
     * environment must be given, and it starts in the root folder. */
    const struct account *user;
    /* May be NULL. Called with its standard output so far, when more has come and a few times a second. What
     * it consumes of that no longer counts against max_output. */
    void (*take_output)(struct buffer *output, void *context);
    void *context;
};

/* Zeroed at first. */
struct subprocess_result {
    struct buffer output, errors;
    bool is_cut;   /* an output was longer than max_output */
    int exit_code; /* -1 if it did not exit by itself */
    int signal;    /* that ended it, or 0 */
};

/* The program gets a process group of its own, default signals and no other descriptors of ours. The call
 * ends when the program does, even if something that it started goes on. At the timeout the whole group is
 * killed. Returns 0 if it exited with 0. Otherwise err says what happened, with the first line of its errors,
 * and errno is ETIMEDOUT, ECANCELED, ECHILD (it failed) or the reason why it could not start. */
int subprocess_run(const struct subprocess *subprocess, struct subprocess_result *result,
                   struct cms_error *err);
void subprocess_result_release(struct subprocess_result *result);

#endif
