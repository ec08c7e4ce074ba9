/* file_parts.h - reads a file as an import does: in parts, each by a new parser that gets the last one's
 * state. */
#ifndef TESTS_UNIT_FILE_PARTS_H
#define TESTS_UNIT_FILE_PARTS_H

#include "record_text.h"

#include "common/take.h"
#include "logmgr/parse/lines.h"
#include "logmgr/recognise/recognise.h"

#define NOW "2026-12-25T12:00:00Z"

struct part_reading {
    struct line_settings settings;
    bool recognises; /* or else records stay as the parser gave them */
    void (*write)(struct buffer *out, const struct record *record);
};

/* A line that did not fit gets a leading "?". */
static inline void read_part_with(const struct part_reading *reading, struct span part, struct buffer *state,
                                  struct buffer *out)
{
    struct line_parser *parser = line_parser_create(&reading->settings, NULL);
    struct record_scratch scratch = { 0 };
    struct recognition recognition = { 0 };

    assert_non_null(parser);
    assert_true(!buffer_len(state) || line_parser_restore(parser, buffer_text(state), NULL) == 0);
    line_parser_preview(parser, part, time_of(NOW));
    for (struct span line; take_line(&part, &line);) {
        struct record record = RECORD_INIT;
        record.received = time_of(NOW);
        enum line_result result = line_parser_parse(parser, line, &record, &scratch);
        if (result == LINE_SKIPPED)
            continue;
        if (reading->recognises) {
            record_settle(&record, &scratch);
            recognise(&recognition, &record, &scratch, reading->settings.zone);
        }
        buffer_add_text(out, result == LINE_UNPARSED ? "?" : "");
        reading->write(out, &record);
    }
    buffer_clear(state);
    line_parser_save(parser, state);
    line_parser_destroy(parser);
    recognition_release(&recognition);
    record_scratch_release(&scratch);
}

#endif
