/* kmsg.h - the thread that moves the kernel's messages into the spool, each once in a boot. */
#ifndef AGENT_KMSG_H
#define AGENT_KMSG_H

#include "stated/agent/spool.h"

struct kmsg;

/* Borrows path and spool. path is /dev/kmsg, or a file or pipe in its format; it need not be readable yet. */
struct kmsg *kmsg_start(const char *path, const char *boot_id, struct spool *spool, struct cms_error *err);
/* NULL is fine, for both. */
void kmsg_stop(struct kmsg *kmsg);
void kmsg_add_problems(struct kmsg *kmsg, json_t *problems);

#endif
