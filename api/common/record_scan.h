/* record_scan.h - reading records at the speed of ingest, from exactly the JSON that record_json.h writes.
 * Any other JSON, such as a user's, is for record_from_json(). */
#ifndef COMMON_RECORD_SCAN_H
#define COMMON_RECORD_SCAN_H

#include "common/record.h"

/* Zeroed at first, reused from record to record. */
struct record_scanner {
    struct record_scratch scratch;
    struct buffer cname;
};

void record_scanner_release(struct record_scanner *scanner);

/* members is what record_add_json_members() wrote, and the closing brace. The record borrows from it and from
 * the scanner. Returns false for anything else, and without memory. */
bool record_scan(struct record *record, struct span members, struct record_scanner *scanner);

#endif
