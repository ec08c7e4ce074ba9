/* handle.h - the inside of struct cms. Threads: only the services' atomics and the sender ever change. */
#ifndef LIB_HANDLE_H
#define LIB_HANDLE_H

#include "lib/call.h"

#include <cms/cms.h>

struct cms {
    struct config_file *config; /* owns the endpoints */
    struct credentials *credentials;
    char host[HOST_NAME_MAX + 1];
    struct service managers;
    struct service mirrors; /* if none are configured, the managers, which pass their routes on */
    struct service triggers;
    bool names_triggers;
    struct service agent; /* takes what is logged, unless it has no endpoint */
    struct process_sender *_Atomic sender;
};

/* This process's sender, made at the first call. */
struct sender *handle_sender(struct cms *cms, struct cms_error *err);

#endif
