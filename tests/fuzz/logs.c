/* logs.c - what senders and log files give the manager. */
#include "tests/fuzz/fuzz.h"

#include "common/record_json.h"
#include "common/record_scan.h"
#include "common/slurm_text.h"
#include "logmgr/input/framer.h"
#include "logmgr/parse/lines.h"
#include "logmgr/parse/syslog.h"
#include "logmgr/recognise/recognise.h"
#include "server/memory.h"
#include "stated/jobs/merge.h"
#include "stated/nodes/opinion.h"

#include <sys/param.h>

/* As the manager takes a record in. */
static void take_in(struct recognition *recognition, struct record *record, struct record_scratch *scratch)
{
    static bool has_recognisers;

    if (!has_recognisers)
        recognise_use(memory_require(recognisers_load(NULL, (struct config_texts){ 0 }, NULL)));
    has_recognisers = true;
    record_settle(record, scratch);
    struct span message = record->message;
    if (recognise(recognition, record, scratch, fuzz_zone()))
        record_settle(record, scratch);
    CHECK(span_equal(record->message, message));
    fuzz_check_record(record);
}

void fuzz_syslog(struct span input)
{
    struct recognition recognition = { 0 };
    struct record_scratch scratch = { 0 };

    for (int is_local = 0; is_local < 2; is_local++) {
        struct syslog_context context = { FUZZ_NOW, fuzz_zone(), is_local, NULL };
        struct record record = RECORD_INIT;
        record.received = FUZZ_NOW;
        syslog_parse(input, &context, &record, &scratch);
        CHECK(record.message.len <= input.len);
        take_in(&recognition, &record, &scratch);
    }
    recognition_release(&recognition);
    record_scratch_release(&scratch);
}

static void list_frame(struct frame frame, struct buffer *out)
{
    CHECK(frame.text.len > 0);
    buffer_printf(out, "%d %zu ", frame.cut, frame.text.len);
    buffer_add_span(out, frame.text);
}

static void list_frames(struct span stream, size_t read_size, struct buffer *out)
{
    struct framer framer = { 0 };
    struct buffer held = { 0 };
    struct frame frame;

    for (bool is_last = false; !is_last;) {
        is_last = !stream.len;
        buffer_add_span(&held, take_bytes(&stream, MIN(read_size, stream.len)));
        char *copy = fuzz_copy(buffer_span(&held));
        struct span rest = span_make(copy, buffer_len(&held));
        while (framer_next(&framer, &rest, is_last ? FRAMER_END : FRAMER_MORE, &frame))
            list_frame(frame, out);
        CHECK(!is_last || !rest.len);
        buffer_consume(&held, buffer_len(&held) - rest.len);
        free(copy);
    }
    buffer_release(&held);
}

/* Each piece between form feeds, behind a true count. */
static void frame_honestly(struct span rest, struct buffer *stream, struct buffer *listed)
{
    struct buffer message = { 0 };

    do {
        buffer_clear(&message);
        buffer_add_text(&message, "<14>");
        buffer_add_span(&message, take_until(&rest, '\f'));
        buffer_printf(stream, "%zu ", buffer_len(&message));
        buffer_add_span(stream, buffer_span(&message));
        list_frame((struct frame){ frame_trim(buffer_span(&message)), false }, listed);
    } while (take_char(&rest, '\f'));
    buffer_release(&message);
}

/* Counted frames come back whatever they hold, and however the stream is cut into reads. After a wrong count
 * the framer guesses from what has arrived, so of any other stream we ask only that it is used up. */
void fuzz_framing(struct span input)
{
    const size_t read_sizes[] = { SIZE_MAX, 1 + input.len % 7 + input.len / 64 };
    struct buffer stream = { 0 }, expected = { 0 }, listed = { 0 };

    frame_honestly(input, &stream, &expected);
    for (size_t i = 0; i < ARRAY_SIZE(read_sizes); i++) {
        list_frames(input, read_sizes[i], &listed);
        buffer_clear(&listed);
        list_frames(buffer_span(&stream), read_sizes[i], &listed);
        CHECK(span_equal(buffer_span(&listed), buffer_span(&expected)));
    }
    buffer_release(&stream);
    buffer_release(&expected);
    buffer_release(&listed);
}

static void parse_lines(struct line_parser *parser, struct span lines, struct facts *facts)
{
    struct recognition recognition = { 0 };
    struct record_scratch scratch = { 0 };

    for (struct span line; take_line(&lines, &line);) {
        struct record record = RECORD_INIT;
        char *copy = fuzz_copy(line);
        record.received = FUZZ_NOW;
        if (line_parser_parse(parser, span_make(copy, line.len), &record, &scratch) != LINE_SKIPPED) {
            take_in(&recognition, &record, &scratch);
            if (span_starts_with(record.type, "job.") || span_starts_with(record.type, "reservation."))
                facts_add_record(facts, &record, &(struct cms_error){ "" });
        }
        free(copy);
    }
    recognition_release(&recognition);
    record_scratch_release(&scratch);
}

static void check_bookings(struct facts *facts)
{
    struct bookings bookings[BOOKING_KINDS] = { 0 };
    struct buffer lines = { 0 };

    merge_all(facts, bookings);
    for (int kind = 0; kind < BOOKING_KINDS; kind++) {
        for (size_t i = 0; i < bookings[kind].count; i++) {
            booking_add_json(&lines, kind, &bookings[kind].items[i], FUZZ_NOW);
            buffer_add_text(&lines, "}\n");
        }
        bookings_release(&bookings[kind]);
    }
    fuzz_check_json_lines(buffer_span(&lines));
    buffer_release(&lines);
}

/* A file, from its format's detection to the jobs that it tells of. The first line may name the format. */
void fuzz_files(struct span input)
{
    struct span rest = input;
    char *format = fuzz_text(take_until(&rest, '\n'));
    struct line_settings settings = { .format = format, .zone = fuzz_zone() };
    struct line_parser *parser = line_parser_create(&settings, NULL);
    struct facts facts = { 0 };
    struct buffer state = { 0 };

    if (!parser) {
        settings.format = NULL;
        parser = memory_require(line_parser_create(&settings, NULL));
        rest = input;
    }
    line_parser_preview(parser, rest, FUZZ_NOW);
    line_parser_check(parser, rest, FUZZ_NOW, &(struct cms_error){ "" });
    parse_lines(parser, rest, &facts);
    check_bookings(&facts);

    struct line_parser *successor = memory_require(line_parser_create(&settings, NULL));
    line_parser_save(parser, &state);
    CHECK(line_parser_restore(successor, buffer_text(&state), NULL) == 0);
    line_parser_restore(successor, format, &(struct cms_error){ "" }); /* a client holds it between parts */
    line_parser_destroy(successor);
    line_parser_destroy(parser);
    buffer_release(&state);
    facts_release(&facts);
    free(format);
}

void fuzz_scheduler(struct span input)
{
    struct span rest = input, record, key, value;

    fuzz_files(input);
    while (slurm_take_record(&rest, &record)) {
        while (slurm_take_field(&record, &key, &value)) {
            CHECK(key.len > 0 && opinion_parse_state(span_of(slurm_node_state(value, NULL)), NULL) >= 0);
            CHECK(slurm_split_reason(value).text.len <= value.len);
        }
    }
}

static void settle_and_check(struct record *record, struct record_scratch *scratch)
{
    record->received = FUZZ_NOW;
    record_settle(record, scratch);
    fuzz_check_record(record);
}

void fuzz_record_json(struct span input)
{
    json_t *object = json_loadb(input.data, input.len, JSON_ALLOW_NUL, NULL);
    struct record_scanner scanner = { 0 };
    struct record_scratch scratch = { 0 };
    struct record record = RECORD_INIT;

    if (object && record_from_json(&record, object, &scratch, &(struct cms_error){ "" }) == 0)
        settle_and_check(&record, &scratch);
    if (take_char(&input, '{'))
        record_scan(&record, input, &scanner);
    json_decref(object);
    record_scanner_release(&scanner);
    record_scratch_release(&scratch);
}
