/* example_records.h - the records of an example. */
#ifndef TRIGGERS_REPLAY_EXAMPLE_RECORDS_H
#define TRIGGERS_REPLAY_EXAMPLE_RECORDS_H

#include "triggers/replay/tape.h"

/* Adds those of a list of groups, or NULL, to the tape, and their hosts to hosts. Returns how long after
 * start the last one comes, or -1. */
int64_t example_records_read(const config_setting_t *list, int64_t start, struct tape *tape,
                             struct nodeset *hosts, struct cms_error *err);

#endif
