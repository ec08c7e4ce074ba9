/* trial.h - what rules would have done over the stored log or over a file. */
#ifndef TRIGGERS_REPLAY_TRIAL_H
#define TRIGGERS_REPLAY_TRIAL_H

#include "triggers/language/rules.h"

/* As on the command line; NULL where not given. */
struct trial_options {
    const char *config, *since, *until, *input, *format, *columns, *year, *zone, *host;
    bool is_json;
};

/* Prints the firings, and a summary on standard error. Returns how many there were, or -1. */
int64_t trial_run(const struct rules *rules, const struct trial_options *options, struct cms_error *err);

#endif
