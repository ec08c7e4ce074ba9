/* fuzz.h - the fuzz targets, and the checks that they share. A target may write in the working directory.
 * Each has a folder of the same name in corpus/. */
#ifndef TESTS_FUZZ_FUZZ_H
#define TESTS_FUZZ_FUZZ_H

#include "common/clock.h"
#include "common/record.h"
#include "common/take.h"
#include "common/zone.h"

#define FUZZ_NOW (INT64_C(1798113600) * USEC_PER_SEC) /* 2026-12-24T12:00:00Z */
#define CHECK(holds) ((holds) ? (void)0 : fuzz_fail(#holds, __FILE__, __LINE__))

struct fuzz_target {
    const char *name;
    void (*run)(struct span input);
};

enum {
    FUZZ_TARGETS = 21
};

extern const struct fuzz_target fuzz_targets[FUZZ_TARGETS];

void fuzz_syslog(struct span input);
void fuzz_framing(struct span input);
void fuzz_files(struct span input);
void fuzz_scheduler(struct span input);
void fuzz_record_json(struct span input);
void fuzz_journal(struct span input);
void fuzz_block(struct span input);
void fuzz_relay(struct span input);
void fuzz_waybill(struct span input);
void fuzz_spool(struct span input);
void fuzz_nodeset(struct span input);
void fuzz_times(struct span input);
void fuzz_zone_file(struct span input);
void fuzz_inventory(struct span input);
void fuzz_filter(struct span input);
void fuzz_config(struct span input);
void fuzz_rules(struct span input);
void fuzz_trigger_state(struct span input);
void fuzz_waiting_actions(struct span input);
void fuzz_http_answer(struct span input);
void fuzz_monitors(struct span input);

_Noreturn void fuzz_fail(const char *claim, const char *file, int line);

/* A copy with no byte to spare, so that reading past its end is seen. Both are freed with free(). */
char *fuzz_copy(struct span bytes);
char *fuzz_text(struct span bytes);
void fuzz_read(const char *path, struct buffer *bytes);
void fuzz_write(const char *path, struct span bytes);
void fuzz_remove(const char *pattern);
/* One with daylight saving. */
const struct zone *fuzz_zone(void);

/* Binary formats have checksums that no mutation would pass. So their targets take text, encode it, and then
 * damage the result: what follows a form feed is edits, each of a two-byte offset and a new byte.
 * This leaves the text in *input and returns the edits. */
struct span fuzz_take_edits(struct span *input);
void fuzz_apply_edits(struct span edits, struct buffer *bytes);
/* The first byte chooses one of the files that match, and whether it is also cut short. */
void fuzz_damage_folder(const char *pattern, struct span edits);

/* Takes a line of syslog as a settled record, which borrows from it and from scratch. */
bool fuzz_take_record(struct span *rest, struct record *record, struct record_scratch *scratch);
bool fuzz_records_equal(const struct record *a, const struct record *b);
/* A settled record keeps the limits, and comes back the same from the journal's encoding and from JSON. */
void fuzz_check_record(const struct record *record);
void fuzz_check_json_lines(struct span lines);

#endif
