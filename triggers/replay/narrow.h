/* narrow.h - the conditions that all the rules share, by which a search can skip most of the log. */
#ifndef TRIGGERS_REPLAY_NARROW_H
#define TRIGGERS_REPLAY_NARROW_H

#include "triggers/language/rules.h"

#include <cms/query.h>

/* Adds only conditions that every record which an enabled rule matches fulfils. */
void narrow_query(struct cms_query *query, const struct rules *rules);

#endif
