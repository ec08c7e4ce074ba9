/* state_file.h - the little that the journal must know even when its segments are gone.
 * The file holds two copies, which are overwritten in turn. So a power cut spoils at most one, and a
 * daemon can start on a full disk and empty it into the database. Errors: those of folder.h. */
#ifndef LOGMGR_JOURNAL_STATE_FILE_H
#define LOGMGR_JOURNAL_STATE_FILE_H

#include "logmgr/journal/format.h"
#include "server/folder.h"

/* Returns 1, or 0 if there is no sound copy. */
int state_file_load(const struct folder *folder, struct journal_state *state, struct cms_error *err);
int state_file_save(const struct folder *folder, const struct journal_state *state, struct cms_error *err);

#endif
