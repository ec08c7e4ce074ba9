/* recognisers.h - the built-in recognisers together with those of a site's files.
 * Ownership: a set is counted, and freed when its last holder drops it. Threads: it never changes. */
#ifndef LOGMGR_RECOGNISE_RECOGNISERS_H
#define LOGMGR_RECOGNISE_RECOGNISERS_H

#include "logmgr/recognise/recogniser.h"

struct recognisers;

/* place is the setting that names the files, and may be NULL if there are none. */
struct recognisers *recognisers_load(const config_setting_t *place, struct config_texts files,
                                     struct cms_error *err);
/* Both take NULL. */
struct recognisers *recognisers_hold(struct recognisers *set);
void recognisers_drop(struct recognisers *set);

/* In the order in which they are tried; NULL past the last. */
const struct recogniser *recognisers_get(const struct recognisers *set, size_t index);

/* Applies the first that matches, if any. *scratch starts as NULL, and the caller destroys it. */
bool recognisers_apply(const struct recognisers *set, struct finding *finding,
                       struct regex_scratch **scratch);

#endif
