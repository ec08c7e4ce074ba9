/* The journal on a disk that tears, flips, fills up and fails. */
#include "journal_fixture.h"

#include "logmgr/journal/format.h"
#include "logmgr/journal/little_endian.h"

#include <signal.h>
#include <stdatomic.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>

#include <xxhash.h>

/* fdatasync() and pwritev() stand in for the C library's, in this program. */
static atomic_bool syncs_fail, syncs_hang, sync_is_hanging, disk_is_full;
static atomic_long writes;

static bool is_segment(int fd)
{
    char link[32], path[PATH_MAX] = "";

    snprintf(link, sizeof(link), "/proc/self/fd/%d", fd);
    return readlink(link, path, sizeof(path) - 1) > 0 && strstr(path, ".seg");
}

int fdatasync(int fildes)
{
    if (!is_segment(fildes))
        return (int)syscall(SYS_fdatasync, fildes);
    while (syncs_hang) {
        sync_is_hanging = true;
        usleep(1000);
    }
    errno = EIO;
    return syncs_fail ? -1 : (int)syscall(SYS_fdatasync, fildes);
}

ssize_t pwritev(int fd, const struct iovec *iovec, int count, off_t offset)
{
    struct stat status;

    writes += is_segment(fd);
    if (disk_is_full && fstat(fd, &status) == 0 && offset >= status.st_size) {
        errno = ENOSPC;
        return -1;
    }
    return syscall(SYS_pwritev, fd, iovec, count, offset, 0);
}

enum {
    FRAMES = 12,
    PER_FRAME = 3
};

static void remove_journal(void)
{
    assert_int_equal(nftw("journal", workdir_remove_entry, 4, FTW_DEPTH | FTW_PHYS), 0);
}

/* Starts afresh, with one segment of numbered batches. Notes where each frame ends. */
static void write_frames(off_t ends[FRAMES], uint64_t *seed)
{
    close_journal();
    remove_journal();
    appended = 0;
    reopen();
    for (uint64_t i = 0; i < FRAMES; i++) {
        const struct journal_mark mark = { JOURNAL_MARK_COUNTER, span_of("c"), .counter = i + 1 };
        assert_int_equal(try_append(PER_FRAME, random_below(seed, 60), &mark), 0);
        ends[i] = file_size(segment_path(0));
    }
    sync_all();
}

static int frames_before(const off_t ends[FRAMES], off_t offset)
{
    int count = 0;

    while (count < FRAMES && ends[count] <= offset)
        count++;
    return count;
}

static void a_torn_end_costs_whole_batches_with_their_marks(void **unused)
{
    uint64_t seed = 1;
    off_t ends[FRAMES];

    (void)unused;
    for (int round = 0; round < 60; round++) {
        write_frames(ends, &seed);
        uint64_t old_end = journal_end(journal);
        close_journal();
        off_t size = round < 4 ? round * 30 : (off_t)random_below(&seed, (size_t)ends[FRAMES - 1]);
        int whole = frames_before(ends, size);
        assert_int_equal(truncate(segment_path(0), size), 0);
        if (round % 2) /* the size may reach the disk without the bytes */
            assert_int_equal(truncate(segment_path(0), size += 5000), 0);
        reopen();
        whole += whole < FRAMES && file_size(segment_path(0)) == ends[whole]; /* it ended with zeros anyway */
        assert_int_equal(status_number("cut_bytes"), size - (whole ? ends[whole - 1] : 0));
        assert_true(journal_end(journal) > old_end);
        assert_int_equal(append_numbered("c", (uint64_t)whole), whole > 0);
        assert_int_equal(append_numbered("c", (uint64_t)whole + 1), 0);
        sync_all();
        struct journal_reader *reader = journal_reader_open(journal, 0);
        expect_records(reader, 0, whole * PER_FRAME);
        expect_gap(reader, "no longer holds");
        expect_rest(reader, FRAMES * PER_FRAME);
    }
}

static void a_flipped_bit_costs_only_its_frame(void **unused)
{
    uint64_t seed = 2;
    off_t ends[FRAMES];

    (void)unused;
    for (int round = 0; round < 100; round++) {
        write_frames(ends, &seed);
        off_t offset = round < 20 ? round * 6 : (off_t)random_below(&seed, (size_t)ends[FRAMES - 2]);
        int damaged = frames_before(ends, offset);
        flip_bit(segment_path(0), offset);
        for (int restarts = round % 3; restarts > 0; restarts--)
            reopen();
        struct journal_reader *reader = journal_reader_open(journal, 0);
        if (offset >= SEGMENT_HEADER_SIZE) {
            expect_records(reader, 0, damaged * PER_FRAME);
            expect_gap(reader, "3 records are lost: journal/0000010000000000.seg is damaged");
        }
        expect_rest(reader, offset < SEGMENT_HEADER_SIZE ? 0 : (damaged + 1) * PER_FRAME);
    }
}

static void damage_in_a_large_frame_is_found_before_any_of_it_is_read(void **unused)
{
    (void)unused;
    set_limits(1 << 30, 1 << 30);
    append(40, 60000);
    append(2, 10);
    flip_bit(segment_path(0), 2000000);
    struct journal_reader *reader = journal_reader_open(journal, 0);
    expect_gap(reader, "40 records are lost");
    expect_rest(reader, 40);
    assert_int_equal(status_number("damaged_reads"), 1);
}

static void a_lost_segment_is_a_gap_and_its_epoch_is_not_used_again(void **unused)
{
    (void)unused;
    for (size_t lost = 0; lost < 6; lost++) {
        uint64_t start = journal_end(journal), end = 0;
        int64_t first = appended;
        size_t earlier = segment_count();
        for (int i = 0; i < 3; i++) {
            end = append(10, 14000); /* a segment each */
            if (lost >= 3 && i < 2)
                reopen();
        }
        close_journal();
        assert_int_equal(unlink(segment_path(earlier + lost % 3)), 0);
        reopen();
        assert_true(journal_end(journal) >> EPOCH_SHIFT > end >> EPOCH_SHIFT);
        assert_in_range(journal_count_after(journal, start), 20, 30);
        struct journal_reader *reader = journal_reader_open(journal, start);
        expect_records(reader, first, first + (int64_t)(lost % 3) * 10);
        expect_gap(reader, "records");
        expect_rest(reader, first + (int64_t)(lost % 3 + 1) * 10);
        journal_set_stored(journal, journal_end(journal));
    }
}

static void a_segment_removed_under_the_daemon_is_a_gap(void **unused)
{
    (void)unused;
    append(10, 14000);
    append(10, 14000);
    assert_int_equal(unlink(segment_path(0)), 0);
    struct journal_reader *reader = journal_reader_open(journal, 0);
    expect_gap(reader, "10 records are lost");
    expect_rest(reader, 10);
}

static void damage_to_the_small_files_loses_nothing(void **unused)
{
    uint64_t id = journal_id(journal);

    (void)unused;
    set_mark("key", "value");
    append(3, 10);
    reopen();
    for (int round = 0; round < 3; round++) {
        uint64_t end = journal_end(journal);
        close_journal();
        flip_bit(round == 0 ? "journal/marks" : "journal/state", round == 0 ? 110 : 20);
        if (round == 2)
            assert_int_equal(unlink("journal/state"), 0);
        reopen();
        assert_int_equal(journal_id(journal), id);
        assert_true(journal_end(journal) > end);
        assert_marks("", "key=value;");
        expect_rest(journal_reader_open(journal, 0), 0);
    }
}

static void set_format(const char *path, size_t header_size, uint32_t format)
{
    char header[STATE_HEADER_SIZE], *version = header + 4, *checksum = header + header_size - 8;
    int fd = open(path, O_RDWR);

    assert_int_equal(pread(fd, header, header_size, 0), header_size);
    put_u32(&version, format);
    put_u64(&checksum, XXH3_64bits(header, header_size - 8));
    assert_int_equal(pwrite(fd, header, header_size, 0), header_size);
    close(fd);
}

static void a_newer_format_is_refused_by_name(void **unused)
{
    (void)unused;
    append(1, 10);
    close_journal();
    set_format("journal/state", STATE_HEADER_SIZE, 2);
    assert_null(journal_open(&settings, &err));
    assert_string_equal(
        err.text, "cannot use journal/state: it has journal format 2, and this version of cms reads up to 1");
    set_format("journal/state", STATE_HEADER_SIZE, 1);
    set_format(segment_path(0), SEGMENT_HEADER_SIZE, 7);
    assert_null(journal_open(&settings, &err));
    assert_non_null(strstr(err.text, "journal/0000010000000000.seg: it has journal format 7"));
    set_format(segment_path(0), SEGMENT_HEADER_SIZE, 1);
    reopen();
    expect_rest(journal_reader_open(journal, 0), 0);
}

static void a_segment_of_another_journal_is_refused(void **unused)
{
    (void)unused;
    append(1, 10);
    close_journal();
    assert_int_equal(rename(segment_path(0), "foreign"), 0);
    remove_journal();
    reopen();
    close_journal();
    assert_int_equal(rename("foreign", "journal/0000010000000000.seg"), 0);
    assert_null(journal_open(&settings, &err));
    assert_non_null(strstr(err.text, "0000010000000000.seg: it belongs to another journal"));
}

static void a_short_write_leaves_a_sound_file(void **unused)
{
    struct rlimit usual;

    (void)unused;
    append(10, 1000);
    off_t size = file_size(segment_path(0));
    signal(SIGXFSZ, SIG_IGN);
    getrlimit(RLIMIT_FSIZE, &usual);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){ (rlim_t)size + 50, usual.rlim_max });
    int result = append_numbered("c", 1), cause = errno;
    setrlimit(RLIMIT_FSIZE, &usual);
    assert_int_equal(result, -1);
    assert_int_equal(cause, ENOSPC);
    assert_int_equal(file_size(segment_path(0)), size);
    assert_int_equal(status_number("problems"), 1);
    assert_soon(journal_has_room(journal));
    assert_int_equal(append_numbered("c", 1), 0);
    assert_int_equal(status_number("problems"), 0);
    reopen();
    assert_int_equal(status_number("cut_bytes"), 0);
    expect_rest(journal_reader_open(journal, 0), 0);
}

static void on_a_full_disk_it_starts_and_gives_up_only_what_is_stored(void **unused)
{
    uint64_t stored = append(10, 14000);

    (void)unused;
    append(10, 14000);
    close_journal();
    disk_is_full = true;
    reopen();
    expect_rest(journal_reader_open(journal, 0), 0);
    journal_set_stored(journal, stored);
    for (int attempt = 0; attempt < 3; attempt++) {
        assert_int_equal(try_append(1, 10, NULL), -1);
        assert_int_equal(errno, ENOSPC);
        assert_non_null(strstr(err.text, "No space left on device"));
        assert_soon(segment_count() == 1);
    }
    disk_is_full = false;
    append(1, 10);
    reopen();
    expect_rest(journal_reader_open(journal, stored), 10);
}

static void a_failed_sync_is_no_success_until_the_frames_are_written_again(void **unused)
{
    struct journal_reader *reader = journal_reader_open(journal, append(1, 10));

    (void)unused;
    syncs_fail = true;
    long before = writes;
    assert_int_equal(append_numbered("c", 1), 0);
    assert_int_equal(journal_sync(journal, journal_end(journal), &err), -1);
    assert_non_null(strstr(err.text, "cannot sync journal/0000010000000000.seg: Input/output error"));
    assert_int_equal(append_numbered("c", 1), 1);
    assert_int_equal(journal_sync(journal, journal_end(journal), &err), -1);
    assert_int_equal(try_append(1, 10, NULL), -1);
    assert_false(journal_has_room(journal));
    assert_int_equal(status_number("problems"), 1);
    expect_idle(reader);
    syncs_fail = false;
    assert_soon(journal_has_room(journal));
    assert_true(writes > before + 1);
    append(1, 10);
    expect_rest(reader, 1);
}

static void frames_lost_by_a_failed_sync_are_never_called_safe(void **unused)
{
    (void)unused;
    syncs_fail = true;
    assert_int_equal(try_append(1, 100, NULL), 0);
    assert_int_equal(journal_sync(journal, journal_end(journal), &err), -1);
    syncs_hang = true; /* holds the next attempt, so that none reads the frame while we spoil it */
    sync_is_hanging = false;
    assert_soon(sync_is_hanging);
    flip_bit(segment_path(0), 150);
    syncs_hang = false;
    assert_soon(journal_sync(journal, journal_end(journal), &err) < 0 &&
                strstr(err.text, "the disk lost records"));
    syncs_fail = false;
    assert_int_equal(journal_sync(journal, journal_end(journal), &err), -1);
}

static void an_append_is_one_write_and_waits_for_no_sync(void **unused)
{
    struct journal_reader *reader = journal_reader_open(journal, 0);

    (void)unused;
    sync_is_hanging = false;
    syncs_hang = true;
    assert_int_equal(try_append(1, 10, NULL), 0);
    assert_soon(sync_is_hanging);
    long before = writes;
    for (int i = 0; i < 100; i++)
        assert_int_equal(try_append(1, 5000, NULL), 0);
    assert_int_equal(writes - before, 100);
    expect_idle(reader);
    syncs_hang = false;
    sync_all();
    expect_rest(reader, 0);
}

static _Noreturn void append_until_killed(int acknowledgements)
{
    reopen();
    for (;;) {
        const struct journal_mark mark = { JOURNAL_MARK_COUNTER, span_of("c"),
                                           .counter = (uint64_t)appended + 20 };
        if (try_append(20, 900, &mark) != 0 || write(acknowledgements, &appended, sizeof(appended)) < 0)
            _exit(1);
    }
}

static void a_killed_writer_loses_nothing_that_was_appended(void **unused)
{
    uint64_t seed = 3;

    (void)unused;
    set_limits(1 << 30, 1 << 30);
    for (int round = 0; round < 10; round++) {
        int64_t acknowledged = 0;
        int ends[2];
        close_journal();
        assert_int_equal(pipe(ends), 0);
        pid_t child = fork();
        if (child == 0)
            append_until_killed(ends[1]);
        close(ends[1]);
        for (size_t left = 1 + random_below(&seed, 30);
             read(ends[0], &acknowledged, sizeof(acknowledged)) > 0;)
            if (--left == 0)
                kill(child, SIGKILL);
        close(ends[0]);
        waitpid(child, NULL, 0);
        reopen();
        assert_true(acknowledged > appended);
        appended = (int64_t)journal_count_after(journal, 0);
        assert_true(appended == acknowledged || appended == acknowledged + 20);
        assert_int_equal(append_numbered("c", (uint64_t)appended), 1);
        expect_rest(journal_reader_open(journal, 0), 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        journal_test(a_torn_end_costs_whole_batches_with_their_marks),
        journal_test(a_flipped_bit_costs_only_its_frame),
        journal_test(damage_in_a_large_frame_is_found_before_any_of_it_is_read),
        journal_test(a_lost_segment_is_a_gap_and_its_epoch_is_not_used_again),
        journal_test(a_segment_removed_under_the_daemon_is_a_gap),
        journal_test(damage_to_the_small_files_loses_nothing),
        journal_test(a_newer_format_is_refused_by_name),
        journal_test(a_segment_of_another_journal_is_refused),
        journal_test(a_short_write_leaves_a_sound_file),
        journal_test(on_a_full_disk_it_starts_and_gives_up_only_what_is_stored),
        journal_test(a_failed_sync_is_no_success_until_the_frames_are_written_again),
        journal_test(frames_lost_by_a_failed_sync_are_never_called_safe),
        journal_test(an_append_is_one_write_and_waits_for_no_sync),
        journal_test(a_killed_writer_loses_nothing_that_was_appended),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
