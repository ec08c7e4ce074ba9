/* examples.h - runs the examples that a rule carries. */
#ifndef TRIGGERS_REPLAY_EXAMPLES_H
#define TRIGGERS_REPLAY_EXAMPLES_H

#include "triggers/language/rules.h"

/* Returns 0 if the rule fires as the example says. Otherwise err has the place and the cause, and seen gets a
 * line for each of the first firings that there were. */
int example_run(const struct rules *rules, const struct rule *rule, const config_setting_t *group,
                struct buffer *seen, struct cms_error *err);

#endif
