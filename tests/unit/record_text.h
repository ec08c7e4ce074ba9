/* record_text.h - comparing records: with each other, or as a line of text so that cases fit in a table. */
#ifndef TESTS_UNIT_RECORD_TEXT_H
#define TESTS_UNIT_RECORD_TEXT_H

#include "unit.h"

#include "common/record.h"
#include "common/text.h"
#include "common/timestamp.h"

static inline int64_t time_of(const char *rfc3339)
{
    int64_t time = 0;

    assert_true(timestamp_parse_rfc3339(span_of(rfc3339), NULL, &time));
    return time;
}

static inline void assert_records_equal(const struct record *actual, const struct record *expected)
{
    assert_int_equal(actual->time, expected->time);
    assert_int_equal(actual->received, expected->received);
    assert_int_equal(actual->count, expected->count);
    assert_int_equal(actual->priority, expected->priority);
    assert_int_equal(actual->source, expected->source);
    assert_int_equal(actual->trusted, expected->trusted);
    assert_int_equal(actual->imported, expected->imported);
    for (int part = 0; part < RECORD_PARTS; part++)
        assert_span_equal(actual->parts[part], expected->parts[part]);
}

/* TIME|PRIORITY|HOST|PROGRAM|PID|MSGID|FIELDS|MESSAGE; the time is in UTC, without a Z or a zero fraction. */
static inline void add_record_text(struct buffer *out, const struct record *record)
{
    static const enum record_part parts[] = { PART_HOST,  PART_PROGRAM, PART_PID,
                                              PART_MSGID, PART_FIELDS,  PART_MESSAGE };

    if (record->time != RECORD_NO_TIME) {
        (record->time % 1000000 ? timestamp_add : timestamp_add_seconds)(out, record->time);
        buffer_truncate(out, buffer_len(out) - 1);
    }
    buffer_printf(out, "|%d", record->priority);
    for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
        buffer_add_char(out, '|');
        text_add_clean(out, record->parts[parts[i]]);
    }
}

/* Up to max_len bytes, with many of those that escapes and encodings stumble over. */
static inline struct span random_bytes(uint64_t *seed, size_t max_len, struct buffer *out)
{
    static const char *const pieces[] = { "\"",
                                          "\\",
                                          "\n",
                                          "\t",
                                          "\x1b",
                                          "\x7f",
                                          "\\u005cx",
                                          "\\x41",
                                          "\xc2\x85",
                                          "\xc3\xa9",
                                          "\xe2\x80\xae",
                                          "\xe6\xb5\x81",
                                          "\xf0\x9f\x98\x80",
                                          "\xed\xa0\x80",
                                          "\xc0\xaf",
                                          "plain text",
                                          "}",
                                          ",",
                                          ":" };
    size_t len = random_below(seed, max_len + 1);

    buffer_clear(out);
    while (buffer_len(out) < len) {
        if (random_below(seed, 4))
            buffer_add_text(out, pieces[random_below(seed, ARRAY_SIZE(pieces))]);
        else
            buffer_add_char(out, (char)(random_below(seed, 8) ? random_next(seed) : 0));
    }
    buffer_truncate(out, len);
    return buffer_span(out);
}

#endif
