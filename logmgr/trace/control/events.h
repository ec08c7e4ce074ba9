/* events.h - the names that users give to events, as LTTng's rules. */
#ifndef TRACE_CONTROL_EVENTS_H
#define TRACE_CONTROL_EVENTS_H

#include "common/error.h"
#include "common/string_table.h"

/* Stands among the kernel's rules for all system calls, which are no tracepoints. */
#define EVENTS_SYSCALLS "syscalls"

/* Zeroed at first. */
struct event_rules {
    struct string_table user, kernel;
};

/* name is a group, PROVIDER:EVENT in user space, or a tracepoint of the kernel; the last two may hold stars.
 */
int event_rules_add(struct event_rules *rules, const char *name, struct cms_error *err);
void event_rules_release(struct event_rules *rules);

#endif
