/* clocks_private.h - what the fitting of offsets and of drifts share. */
#ifndef TRACE_PATH_CLOCKS_PRIVATE_H
#define TRACE_PATH_CLOCKS_PRIVATE_H

#include "logmgr/trace/path/clocks.h"

#define NO_LIMIT INT64_MAX

struct fit {
    struct path_clock *clocks;
    size_t count, reference;
    struct path_message *messages; /* a copy, which may be sorted */
    size_t message_count;
    int64_t *limits; /* [a * count + b]: the most by which a's offset may exceed b's */
};

/* How much earlier the message could arrive, and still be after it was sent. */
static inline int64_t room_of(const struct fit *fit, const struct path_message *message)
{
    return path_clock_correct(&fit->clocks[message->to], message->received) -
           path_clock_correct(&fit->clocks[message->from], message->sent) - 1;
}

/* Looks for drifts with which some offsets put all messages in order. */
void clocks_fit_drifts(struct fit *fit);

#endif
