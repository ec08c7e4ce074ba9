/* structured_data.h - RFC 5424's structured data into a record's fields. */
#ifndef LOGMGR_PARSE_STRUCTURED_DATA_H
#define LOGMGR_PARSE_STRUCTURED_DATA_H

#include "common/record.h"

/* Takes the well-formed elements off the front of *rest, and returns whether there were any.
 * A parameter becomes the field SD-ID.name, and its repeats SD-ID.name.2 and so on. An element without
 * parameters becomes the field SD-ID, with an empty value. They replace the record's fields. */
bool structured_data_take(struct span *rest, struct record *record, struct record_scratch *scratch);

#endif
