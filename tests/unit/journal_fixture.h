/* journal_fixture.h - a journal in a scratch folder, filled with records that carry a serial number. */
#ifndef TESTS_UNIT_JOURNAL_FIXTURE_H
#define TESTS_UNIT_JOURNAL_FIXTURE_H

#include "soon.h"
#include "workdir.h"

#include "logmgr/journal/journal.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <inttypes.h>
#include <sys/stat.h>

#define journal_test(name) cmocka_unit_test_setup_teardown(name, start_journal, end_journal)

static struct journal_settings settings;
static struct journal *journal;
static int64_t appended; /* the next serial number */
static struct cms_error err;
static FILE *real_stderr;

static inline void close_journal(void)
{
    journal_close(journal);
    journal = NULL;
}

static inline void reopen(void)
{
    close_journal();
    if (!(journal = journal_open(&settings, &err)))
        fail_msg("%s", err.text);
}

static inline void set_limits(int64_t max_size, int64_t keep_size)
{
    settings.max_size = max_size;
    settings.keep_size = keep_size;
    journal_reload(journal, &settings);
}

static inline void set_clock_offset(int64_t days)
{
    char text[32];

    snprintf(text, sizeof(text), "%" PRId64, days * 86400);
    workdir_write("clock.new", span_of(text));
    assert_int_equal(rename("clock.new", "clock"), 0);
}

static inline int start_journal(void **unused)
{
    setenv("CMS_CLOCK_FILE", "clock", 0);
    assert_int_equal(workdir_enter(unused), 0);
    real_stderr = stderr;
    stderr = fopen("reports", "we"); /* the descriptor stays, for a sanitizer's findings */
    assert_non_null(stderr);
    settings = (struct journal_settings){ "journal", 1 << 20, 1 << 30, USEC_PER_DAY };
    appended = 0;
    reopen();
    return 0;
}

static inline int end_journal(void **unused)
{
    close_journal();
    fclose(stderr);
    stderr = real_stderr;
    return workdir_leave(unused);
}

static inline struct span message_of(int64_t serial, size_t len)
{
    static const char text[RECORD_MESSAGE_MAX + 32] = "CMSF looks like the start of a frame, and is text";

    return span_make(text + serial % 32, len);
}

/* Returns what journal_append() does. */
static inline int try_append(size_t count, size_t message_len, const struct journal_mark *mark)
{
    struct journal_batch batch = { 0 };
    struct record record = RECORD_INIT;

    for (size_t i = 0; i < count; i++) {
        record.time = appended + (int64_t)i;
        record.count = 1 + (uint32_t)message_len; /* so that a reader knows how long it must be */
        record.message = message_of(record.time, message_len);
        journal_batch_add(&batch, &record);
    }
    int result = journal_append(journal, &batch, mark, NULL, &err);
    assert_int_equal(batch.count, result < 0 ? count : 0);
    appended += result == 0 ? (int64_t)count : 0;
    journal_batch_release(&batch);
    return result;
}

static inline void sync_all(void)
{
    assert_int_equal(journal_sync(journal, journal_end(journal), &err), 0);
}

/* Returns the position after them. */
static inline uint64_t append(size_t count, size_t message_len)
{
    assert_int_equal(try_append(count, message_len, NULL), 0);
    sync_all();
    return journal_end(journal);
}

static inline int append_numbered(const char *client, uint64_t number)
{
    return try_append(1, 10,
                      &(struct journal_mark){ JOURNAL_MARK_COUNTER, span_of(client), .counter = number });
}

static inline void set_mark(const char *key, const char *bytes)
{
    const struct journal_mark mark = { JOURNAL_MARK_BYTES, span_of(key), .bytes = span_of(bytes) };

    assert_int_equal(try_append(0, 0, &mark), 0);
}

static inline void list_mark(struct span key, struct span bytes, void *list)
{
    buffer_printf(list, "%.*s=%.*s;", (int)key.len, key.data, (int)bytes.len, bytes.data);
}

static inline void assert_marks(const char *prefix, const char *expected)
{
    struct buffer list = { 0 };

    journal_visit_marks(journal, prefix, list_mark, &list);
    assert_span_is(buffer_span(&list), expected);
    buffer_release(&list);
}

static inline void expect_records(struct journal_reader *reader, int64_t first, int64_t end)
{
    struct record record;

    for (int64_t serial = first; serial < end; serial++) {
        assert_int_equal(journal_read(reader, &record, &err), JOURNAL_RECORD);
        assert_int_equal(record.time, serial);
        assert_span_equal(record.message, message_of(serial, record.count - 1));
    }
}

static inline void expect_gap(struct journal_reader *reader, const char *cause)
{
    struct record record;

    assert_int_equal(journal_read(reader, &record, &err), JOURNAL_GAP);
    assert_non_null(strstr(err.text, cause));
}

static inline void expect_idle(struct journal_reader *reader)
{
    struct record record;

    assert_int_equal(journal_read(reader, &record, &err), JOURNAL_IDLE);
}

/* The reader has the records from first on, reaches the journal's end and is closed. */
static inline void expect_rest(struct journal_reader *reader, int64_t first)
{
    expect_records(reader, first, appended);
    expect_idle(reader);
    assert_int_equal(journal_reader_position(reader), journal_end(journal));
    journal_reader_close(reader);
}

static inline int64_t status_number(const char *key)
{
    json_t *problems = json_array(), *status = journal_status(journal, problems);

    json_object_set_new(status, "problems", json_integer((json_int_t)json_array_size(problems)));
    assert_true(json_is_integer(json_object_get(status, key)));
    int64_t number = json_integer_value(json_object_get(status, key));
    json_decref(status);
    json_decref(problems);
    return number;
}

static inline size_t segment_count(void)
{
    glob_t found = { 0 };
    size_t count = glob("journal/*.seg", 0, NULL, &found) == 0 ? found.gl_pathc : 0;

    globfree(&found);
    return count;
}

/* Valid until the next call. */
static inline const char *segment_path(size_t index)
{
    static char path[64];
    glob_t found;

    assert_int_equal(glob("journal/*.seg", 0, NULL, &found), 0);
    assert_true(index < found.gl_pathc);
    snprintf(path, sizeof(path), "%s", found.gl_pathv[index]);
    globfree(&found);
    return path;
}

static inline off_t file_size(const char *path)
{
    struct stat status;

    assert_int_equal(stat(path, &status), 0);
    return status.st_size;
}

static inline void flip_bit(const char *path, off_t offset)
{
    int fd = open(path, O_RDWR);
    unsigned char byte = 0;

    assert_int_equal(pread(fd, &byte, 1, offset), 1);
    byte ^= 1U << offset % 7;
    assert_int_equal(pwrite(fd, &byte, 1, offset), 1);
    close(fd);
}

#endif
