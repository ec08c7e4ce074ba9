/* private.h - what the files of this folder share. */
#ifndef STATED_BEATS_PRIVATE_H
#define STATED_BEATS_PRIVATE_H

#include "server/switchboard.h"
#include "stated/beats/beats.h"
#include "stated/beats/roll.h"

struct beats {
    const struct mirror *mirror;
    struct switchboard *board;
    pthread_t thread;

    pthread_mutex_t lock; /* for the rest; taken before ledger_lock() */
    pthread_cond_t reported;
    struct roll roll;
    struct errand *errands; /* the tasks that are waited for */
    bool has_report, is_stopping;
};

/* The switchboard's on_result. */
void errands_take_result(void *context, json_t *line);

#endif
