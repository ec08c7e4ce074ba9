/* input.h - one running input: its thread, and what every transport does with a message. */
#ifndef LOGMGR_INPUT_INPUT_H
#define LOGMGR_INPUT_INPUT_H

#include "logmgr/input/framer.h"
#include "logmgr/input/input_settings.h"
#include "logmgr/input/intake.h"
#include "server/report.h"

#include <pthread.h>
#include <stdatomic.h>

struct input {
    const struct input_settings *settings; /* borrowed */
    struct journal *journal;
    struct intake intake;
    void *state; /* the transport's own */

    pthread_t thread;
    atomic_bool stopping;
    int stop_fd; /* readable from then on */

    /* For cms status. */
    char *name;
    struct outage outage, crowding;
    _Atomic int64_t received, dropped, refused;
    _Atomic int64_t open_count; /* of connections or files */
    _Atomic int64_t last_drop;  /* clock_steady(), or 0 */
};

struct transport {
    const char *open_count_name; /* NULL if it has no such count */
    /* Sets input->state, even when it fails. */
    int (*open)(struct input *input, struct cms_error *err);
    /* On the input's thread, until it is stopping. */
    void (*run)(struct input *input);
    /* Optional: called again and again until run() returns, for a wait that stop_fd does not end. */
    void (*interrupt)(struct input *input);
    /* Optional: takes a reference to a new context for the connections to come. */
    void (*renew_tls)(struct input *input, SSL_CTX *context);
    void (*close)(struct input *input);
};

extern const struct transport datagram_transport, stream_transport, relp_transport, file_transport;

struct input *input_start(const struct input_settings *settings, struct journal *journal,
                          struct cms_error *err);
/* Lets several inputs wind down side by side. */
void input_ask_to_stop(struct input *input);
/* Frees the input. NULL is fine. */
void input_stop(struct input *input);
void input_renew_tls(struct input *input, SSL_CTX *context);
json_t *input_status(struct input *input, json_t *problems);

/* The rest is for the transports, on the input's thread. */

struct sender {
    struct span origin;
    struct span host; /* for a message that names none */
};

/* Writes "TYPE:ADDRESS" into origin, from which the result borrows. */
struct sender input_name_sender(const struct input *input, const char *address, char *origin, size_t size);
void input_add_syslog(struct input *input, const struct sender *sender, struct frame frame, int64_t now);

/* Journals the batch. After false it is still there. */
bool input_commit(struct input *input, const struct journal_mark *mark);
/* Back-pressure: waits for the journal to take the batch. False only if the input is stopping. */
bool input_commit_patiently(struct input *input);
/* Gives up the batch, and counts its records as lost. */
void input_drop_batch(struct input *input);
void input_count_drops(struct input *input, uint64_t count);

/* Returns false, early, if the input is stopping. */
bool input_sleep(struct input *input, int64_t duration);

#endif
