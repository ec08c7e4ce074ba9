/* The journal on a sound disk. */
#include "journal_fixture.h"

#include "logmgr/journal/marks.h"

#include <stdatomic.h>

static void the_end_is_reachable_when_empty_and_after_restarts(void **unused)
{
    uint64_t id = journal_id(journal), end = 0;

    (void)unused;
    assert_in_range(id, 1, INT64_MAX);
    for (int run = 0; run < 6; run++) {
        assert_true(journal_end(journal) > end);
        expect_rest(journal_reader_open(journal, end), appended);
        expect_rest(journal_reader_open(journal, 0), 0);
        end = run % 3 == 2 ? append(3, 20) : journal_end(journal);
        reopen();
        assert_int_equal(journal_id(journal), id);
        assert_int_equal(journal_count_after(journal, 0), appended);
    }
}

static void a_second_daemon_is_refused(void **unused)
{
    (void)unused;
    assert_null(journal_open(&settings, &err));
    assert_string_equal(err.text, "the journal journal is in use by another cms-logmgrd");
}

static void a_reader_starts_at_any_position(void **unused)
{
    uint64_t start = journal_end(journal);

    (void)unused;
    for (int i = 0; i < 12; i++)
        append(7, 5000);
    assert_true(segment_count() > 2);
    for (int64_t serial = 0; serial <= appended; serial++) {
        expect_rest(journal_reader_open(journal, start + serial), serial);
        assert_int_equal(journal_count_after(journal, start + serial), appended - serial);
    }
}

static void a_batch_larger_than_the_journal_is_taken_and_read_in_pieces(void **unused)
{
    uint64_t start = journal_end(journal);

    (void)unused;
    append(100, RECORD_MESSAGE_MAX);
    expect_rest(journal_reader_open(journal, start + 61), 61);
    journal_set_stored(journal, journal_end(journal));
    append(50000, 33);
    reopen();
    expect_rest(journal_reader_open(journal, 0), 0);
}

static void a_position_beyond_the_end_is_a_gap_and_stores_nothing(void **unused)
{
    uint64_t far = journal_end(journal) * 9;

    (void)unused;
    append(5, 10);
    reopen();
    append(4, 10);
    journal_set_stored(journal, far);
    assert_int_equal(status_number("unstored_bytes"), status_number("bytes"));
    struct journal_reader *reader = journal_reader_open(journal, far);
    journal_reader_wait(reader, INT64_MAX);
    expect_gap(reader, "beyond the end");
    expect_rest(reader, 5);
}

static void fill(void)
{
    while (journal_has_room(journal))
        append(10, 2000);
}

static void a_full_journal_refuses_until_records_are_stored(void **unused)
{
    (void)unused;
    set_limits(1 << 20, 0);
    assert_int_equal(append_numbered("client", 1), 0);
    fill();
    assert_in_range(status_number("bytes"), 1 << 20, (1 << 20) + 30000);
    assert_int_equal(try_append(1, 10, NULL), -1);
    assert_int_equal(errno, ENOSPC);
    assert_non_null(strstr(err.text, "the journal is full"));
    assert_int_equal(status_number("problems"), 1);
    assert_int_equal(append_numbered("client", 1), 1);
    reopen();
    assert_false(journal_has_room(journal));
    expect_rest(journal_reader_open(journal, 0), 0);
    journal_set_stored(journal, journal_end(journal));
    assert_int_equal(status_number("unstored_bytes"), 0);
    assert_int_equal(status_number("problems"), 0);
    append(1, 10);
}

static void stored_segments_do_not_fill_it_after_a_restart(void **unused)
{
    (void)unused;
    for (int i = 0; i < 3; i++) {
        fill();
        journal_set_stored(journal, journal_end(journal));
    }
    settings.keep_size = 0;
    reopen();
    assert_true(journal_has_room(journal));
    /* The hint removes nothing: this database turns out to be new. */
    reopen();
    journal_set_stored(journal, 0);
    assert_false(journal_has_room(journal));
    expect_rest(journal_reader_open(journal, 0), 0);
}

static void only_stored_segments_go_and_a_late_reader_is_told(void **unused)
{
    uint64_t start = journal_end(journal), ends[6];

    (void)unused;
    for (size_t i = 0; i < ARRAY_SIZE(ends); i++)
        ends[i] = append(10, 14000); /* a segment each */
    struct journal_reader *slow = journal_reader_open(journal, start);
    expect_records(slow, 0, 1);
    set_limits(1 << 20, 150000);
    journal_set_stored(journal, ends[3] + 1);
    assert_soon(segment_count() == 3);
    expect_records(slow, 1, 10);
    expect_gap(slow, "no longer holds");
    expect_rest(slow, 30);
    set_limits(1 << 20, 0);
    assert_soon(segment_count() == 2);
    reopen();
    expect_rest(journal_reader_open(journal, 0), 40);
    expect_rest(journal_reader_open(journal, ends[3]), 40);
    slow = journal_reader_open(journal, ends[3] - 1);
    expect_gap(slow, "no longer holds");
    expect_rest(slow, 40);
}

static void old_records_go_from_a_quiet_journal_but_marks_stay(void **unused)
{
    (void)unused;
    set_mark("file:a", "1");
    set_mark("file:b", "2");
    set_mark("file:a", "3");
    set_mark("file:b", "");
    set_mark("other", "4");
    assert_int_equal(append_numbered("client", 5), 0);
    uint64_t end = append(3, 10);
    set_clock_offset(2);
    journal_set_stored(journal, end);
    assert_soon(segment_count() == 0);
    reopen();
    reopen();
    expect_rest(journal_reader_open(journal, end), appended);
    struct journal_reader *late = journal_reader_open(journal, end - 1);
    expect_gap(late, "no longer holds");
    expect_rest(late, appended);
    assert_marks("file:", "file:a=3;");
    assert_int_equal(append_numbered("client", 4), 1);
    assert_int_equal(append_numbered("client", 5), 1);
    assert_int_equal(append_numbered("client", 6), 0);
}

static void segments_of_nothing_but_marks_make_no_gap(void **unused)
{
    char bytes[4096] = "";
    uint64_t end = append(1, 10);

    (void)unused;
    memset(bytes, 'x', sizeof(bytes) - 1);
    for (int i = 0; i < 100; i++)
        set_mark("key", bytes);
    set_mark("key", "last");
    sync_all();
    expect_rest(journal_reader_open(journal, end), 1);
    append(2, 10);
    assert_true(segment_count() > 2);
    reopen();
    assert_marks("", "key=last;");
    assert_int_equal(journal_count_after(journal, 0), 3);
    expect_rest(journal_reader_open(journal, end), 1);
}

static bool count_as_repeat(struct marks *marks, int client, int64_t now)
{
    const struct journal_mark mark = { JOURNAL_MARK_COUNTER, span_make(&client, sizeof(client)),
                                       .counter = 1 };
    bool repeat = marks_is_repeat(marks, &mark);
    struct buffer encoded = { 0 };

    mark_encode(&encoded, &mark, now);
    marks_apply(marks, buffer_span(&encoded));
    buffer_release(&encoded);
    return repeat;
}

static void counters_are_bounded_in_number_and_outlast_a_clock_step(void **unused)
{
    struct marks marks = { 0 };

    (void)unused;
    for (int client = 0; client < 200000; client++)
        assert_false(count_as_repeat(&marks, client, 0));
    assert_in_range(marks.counters_size, 1, COUNTERS_MAX_BYTES);
    assert_true(count_as_repeat(&marks, 130000, 0));
    assert_false(count_as_repeat(&marks, 0, 0));
    assert_false(count_as_repeat(&marks, -1, 3650 * USEC_PER_DAY));
    assert_true(count_as_repeat(&marks, 199999, 3650 * USEC_PER_DAY));
    marks_release(&marks);
}

struct bookmark {
    uint64_t position;
    int64_t serial;
};

/* Reads on for a while. Only records that were stored may be missing, and then a gap must say so. */
static void resume(struct bookmark *bookmark, size_t count, int64_t stored)
{
    struct journal_reader *reader = journal_reader_open(journal, bookmark->position);
    enum journal_read outcome;
    struct record record;
    bool after_gap = false;

    while ((count > 0 || after_gap) && (outcome = journal_read(reader, &record, &err)) != JOURNAL_IDLE) {
        assert_int_not_equal(outcome, JOURNAL_ERROR);
        if (outcome == JOURNAL_RECORD) {
            assert_in_range(record.time, bookmark->serial + after_gap, after_gap ? stored : bookmark->serial);
            *bookmark = (struct bookmark){ journal_reader_position(reader), record.time + 1 };
            count -= count > 0;
        }
        after_gap = outcome == JOURNAL_GAP;
    }
    journal_reader_close(reader);
}

static void random_use_loses_nothing_unstored(void **unused)
{
    struct bookmark store = { journal_end(journal), 0 }, tail = store;
    uint64_t seed = 7, batch = 0;

    (void)unused;
    set_limits(128 << 10, 40000);
    for (int step = 0; step < 3000; step++) {
        size_t choice = random_below(&seed, 100), count = random_below(&seed, 30);
        if (choice < 60) {
            const struct journal_mark mark = { JOURNAL_MARK_COUNTER, span_of("c"), .counter = batch + 1 };
            bool room = journal_has_room(journal) || count == 0;
            assert_int_equal(try_append(count, random_below(&seed, 400), &mark), room ? 0 : -1);
            batch += room;
        } else if (choice < 75) {
            sync_all();
            resume(&store, 4 * count, -1);
            journal_set_stored(journal, store.position);
            assert_int_equal(journal_count_after(journal, store.position), appended - store.serial);
        } else if (choice < 97) {
            resume(&tail, count, store.serial);
        } else {
            reopen();
            assert_int_equal(append_numbered("c", batch), 1);
        }
    }
    sync_all();
    expect_rest(journal_reader_open(journal, store.position), store.serial);
}

enum {
    THREADS = 3,
    RECORDS_EACH = 6000
};

static atomic_int faults;

static void *write_records(void *writer)
{
    struct journal_batch batch = { 0 };
    struct record record = RECORD_INIT;
    uint64_t end = 0;

    record.source = (uint8_t)(uintptr_t)writer;
    for (record.time = 0; record.time < RECORDS_EACH; record.time++) {
        record.message = message_of(record.time, 100);
        journal_batch_add(&batch, &record);
        while (journal_append(journal, &batch, NULL, &end, NULL) < 0)
            sched_yield();
        if (record.time % 1000 == 0)
            faults += journal_sync(journal, end, NULL) < 0;
    }
    journal_batch_release(&batch);
    return NULL;
}

/* The first reader is the store. Nobody syncs the last records. */
static void *read_records(void *is_store)
{
    struct journal_reader *reader = journal_reader_open(journal, 0);
    int64_t next[THREADS] = { 0 };
    struct record record;

    for (int count = 0; count < THREADS * RECORDS_EACH && !faults;) {
        enum journal_read outcome = journal_read(reader, &record, NULL);
        if (outcome == JOURNAL_IDLE && is_store)
            journal_set_stored(journal, journal_reader_position(reader));
        if (outcome == JOURNAL_IDLE)
            journal_reader_wait(reader, INT64_MAX);
        else
            faults += outcome != JOURNAL_RECORD || record.time != next[record.source]++;
        count += outcome == JOURNAL_RECORD;
    }
    journal_reader_close(reader);
    return NULL;
}

static void concurrent_readers_get_every_record_in_order(void **unused)
{
    pthread_t readers[THREADS], writers[THREADS];

    (void)unused;
    for (uintptr_t i = 0; i < THREADS; i++) {
        assert_int_equal(pthread_create(&readers[i], NULL, read_records, (void *)(uintptr_t)(i == 0)), 0);
        assert_int_equal(pthread_create(&writers[i], NULL, write_records, (void *)i), 0);
    }
    for (int i = 0; i < THREADS; i++) {
        pthread_join(writers[i], NULL);
        pthread_join(readers[i], NULL);
    }
    assert_int_equal(faults, 0);
}

static void a_wait_ends_at_its_deadline_or_once_for_a_wake(void **unused)
{
    struct journal_reader *reader = journal_reader_open(journal, journal_end(journal));

    (void)unused;
    journal_reader_wake(reader);
    journal_reader_wait(reader, INT64_MAX);
    int64_t deadline = clock_steady() + 5 * USEC_PER_MSEC;
    journal_reader_wait(reader, deadline);
    assert_true(clock_steady() >= deadline);
    journal_reader_close(reader);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        journal_test(the_end_is_reachable_when_empty_and_after_restarts),
        journal_test(a_second_daemon_is_refused),
        journal_test(a_reader_starts_at_any_position),
        journal_test(a_batch_larger_than_the_journal_is_taken_and_read_in_pieces),
        journal_test(a_position_beyond_the_end_is_a_gap_and_stores_nothing),
        journal_test(a_full_journal_refuses_until_records_are_stored),
        journal_test(stored_segments_do_not_fill_it_after_a_restart),
        journal_test(only_stored_segments_go_and_a_late_reader_is_told),
        journal_test(old_records_go_from_a_quiet_journal_but_marks_stay),
        journal_test(segments_of_nothing_but_marks_make_no_gap),
        journal_test(counters_are_bounded_in_number_and_outlast_a_clock_step),
        journal_test(random_use_loses_nothing_unstored),
        journal_test(concurrent_readers_get_every_record_in_order),
        journal_test(a_wait_ends_at_its_deadline_or_once_for_a_wake),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
