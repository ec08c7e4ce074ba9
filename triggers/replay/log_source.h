/* log_source.h - the records of a trial. Each lasts until take returns. */
#ifndef TRIGGERS_REPLAY_LOG_SOURCE_H
#define TRIGGERS_REPLAY_LOG_SOURCE_H

#include "triggers/replay/trial.h"

#include <cms/cms.h>

struct record_taker {
    void (*take)(const struct record *record, void *context);
    void *context;
};

/* From since (or INT64_MIN) to before until, oldest first. It may leave out what no rule can match. */
int log_source_read_stored(struct cms *cms, const struct rules *rules, int64_t since, int64_t until,
                           struct record_taker taker, struct cms_error *err);

/* All of options->input, in the file's order. */
int log_source_read_file(const struct trial_options *options, struct record_taker taker,
                         struct cms_error *err);

#endif
