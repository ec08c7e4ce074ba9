/* record_codec.h - a settled record as bytes, for the journal and for a search's spill files. */
#ifndef LOGMGR_JOURNAL_RECORD_CODEC_H
#define LOGMGR_JOURNAL_RECORD_CODEC_H

#include "common/record.h"

void record_encode(struct buffer *out, const struct record *record);

/* Takes one record off the front of *bytes, and borrows from them. False if they hold no whole, sound one. */
bool record_decode(struct span *bytes, struct record *record);

#endif
