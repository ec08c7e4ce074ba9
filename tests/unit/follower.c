/* Real files and a real journal in a scratch folder, with a clock that the test moves. */
#include "logmgr/input/follower.h"

#include "common/clock.h"
#include "common/fields.h"
#include "logmgr/input/file_lines.h"
#include "workdir.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static struct world {
    const char *taken[2];
    struct journal *journal;
    struct journal_reader *reader;
    struct input_settings settings;
    struct input input;
    struct follower *follower;
    int64_t now;
    struct buffer seen;
} world;

static const struct journal_settings roomy = { "journal", 1 << 30, 1 << 30, USEC_PER_DAY };

static int set_up(void **unused)
{
    world = (struct world){ .now = USEC_PER_DAY };
    if (workdir_enter(unused) < 0 || !(world.journal = journal_open(&roomy, NULL)))
        return -1;
    world.reader = journal_reader_open(world.journal, 0);
    world.settings.format = "console";
    world.settings.naming =
        (struct file_naming){ .glob = "*.log", .taken = world.taken, .named_for_host = true };
    world.input.settings = &world.settings;
    world.input.journal = world.journal;
    world.input.outage.subject = "files";
    return 0;
}

static void stop(void)
{
    if (world.follower)
        follower_destroy(world.follower);
    world.follower = NULL;
    world.input.open_count = 0;
}

static int tear_down(void **unused)
{
    stop();
    journal_reader_close(world.reader);
    journal_close(world.journal);
    intake_release(&world.input.intake);
    buffer_release(&world.seen);
    return workdir_leave(unused);
}

/* One scan, after starting the follower if it was stopped. */
static void follow(void)
{
    world.now += 200 * USEC_PER_MSEC;
    if (!world.follower)
        world.follower = follower_create(&world.input, world.now);
    follower_scan(world.follower, world.now);
    while (follower_read(world.follower))
        continue;
}

static void follow_much_later(void)
{
    world.now += 2 * FILE_SETTLE_TIME;
    follow();
}

static bool next_record(struct record *record)
{
    assert_int_equal(journal_sync(world.journal, journal_end(world.journal), NULL), 0);
    return journal_read(world.reader, record, NULL) == JOURNAL_RECORD;
}

/* "host:message " for each record since the last call. */
static const char *news(void)
{
    struct record record;

    buffer_clear(&world.seen);
    while (next_record(&record))
        buffer_printf(&world.seen, "%.*s:%.*s ", (int)record.host.len, record.host.data,
                      (int)record.message.len, record.message.data);
    return buffer_text(&world.seen);
}

#define expect(lines) (follow(), assert_string_equal(news(), lines))

static void write_bytes(const char *path, int flags, struct span bytes)
{
    int fd = open(path, O_WRONLY | O_CREAT | flags, 0644);

    assert_true(fd >= 0);
    assert_int_equal(write(fd, bytes.data, bytes.len), bytes.len);
    close(fd);
}

static void append(const char *path, const char *text)
{
    write_bytes(path, O_APPEND, span_of(text));
}

static void overwrite(const char *path, const char *text)
{
    write_bytes(path, O_TRUNC, span_of(text));
}

static void move(const char *from, const char *to)
{
    assert_int_equal(rename(from, to), 0);
}

static void copy(const char *from, const char *to)
{
    static char bytes[1 << 16];
    int fd = open(from, O_RDONLY);
    ssize_t len = read(fd, bytes, sizeof(bytes));

    assert_in_range(len, 0, sizeof(bytes) - 1);
    close(fd);
    write_bytes(to, O_EXCL, span_make(bytes, (size_t)len));
}

/* Time stamps of files move in ticks. */
static void await_next_stamp(void)
{
    struct file_facts before, after;

    overwrite("stamp", "x");
    assert_int_equal(file_facts_get(&before, -1, "stamp"), 0);
    do {
        overwrite("stamp", "x");
        assert_int_equal(file_facts_get(&after, -1, "stamp"), 0);
    } while (after.modified == before.modified);
}

static void lines_are_read_once_and_whole(void **unused)
{
    (void)unused;
    append("n1.log", "\xef\xbb\xbfone\r\n\r\ntwo\r\r\n\rthr");
    append("other.txt", "unwanted\n");
    expect("n1:one n1:two ");
    follow_much_later();
    stop();
    expect("");
    append("n1.log", "ee\n");
    append("n2.log", "first\n");
    expect("n1:three n2:first ");
}

static void a_renamed_file_is_read_on(void **unused)
{
    (void)unused;
    append("n1.log", "a\n");
    expect("n1:a ");
    append("n1.log", "b\n");
    move("n1.log", "n1.log.1");
    append("n1.log", "a\n");
    expect("n1:b n1:a ");
    stop();
    append("n1.log.1", "late\nunfinished");
    expect("n1:late ");
    follow_much_later();
    assert_string_equal(news(), "n1:unfinished ");
}

static void rotations_while_stopped_are_caught_up(void **unused)
{
    (void)unused;
    append("n1.log-20251230", "history\n");
    await_next_stamp();
    append("n1.log", "");
    expect("");
    stop();
    append("n1.log", "a\n");
    move("n1.log", "n1.log-20260101");
    await_next_stamp();
    append("n1.log-20260102", "b\n");
    append("n1.log-20260102.gz", "packed\n");
    await_next_stamp();
    append("n1.log", "c\n");
    expect("n1:a n1:b n1:c ");
}

static void rotated_names_may_match_the_glob(void **unused)
{
    (void)unused;
    world.settings.naming.glob = "n*";
    append("n1.log.1", "a\n");
    append("n1.log", "b\n");
    append("n1.log.2.gz", "packed\n");
    expect("n1:a n1:b ");
    move("n1.log.1", "n1.log.2");
    move("n1.log", "n1.log.1");
    append("n1.log", "c\n");
    expect("n1:c ");
    copy("n1.log", "n1.log.3");
    expect("");
    append("n1.log", "after the copy\n");
    expect("n1:after the copy ");
    overwrite("n1.log", "d\n");
    expect("n1:d ");
    stop();
    expect("");
}

static void copytruncate_skips_nothing(void **unused)
{
    (void)unused;
    append("n1.log", "a\n");
    expect("n1:a ");
    append("n1.log", "b\n");
    copy("n1.log", "n1.log.1");
    overwrite("n1.log", "");
    expect("n1:b ");
    stop();
    append("n1.log", "c\n");
    move("n1.log.1", "n1.log.2");
    copy("n1.log", "n1.log.1");
    overwrite("n1.log", "d\n");
    expect("n1:c n1:d ");
}

static void a_truncated_file_starts_again(void **unused)
{
    (void)unused;
    append("n1.log", "boot\none\n");
    expect("n1:boot n1:one ");
    overwrite("n1.log", "boot\ntwo\nthree\n");
    expect("n1:boot n1:two n1:three ");
    stop();
    overwrite("n1.log", "boot\n");
    expect("n1:boot ");
    overwrite("n1.log", "");
    assert_int_equal(truncate("n1.log", 2 * FILE_CHUNK), 0);
    append("n1.log", "after a hole\n");
    expect("n1:after a hole ");
}

static void a_deleted_file_is_finished_and_forgotten(void **unused)
{
    (void)unused;
    append("n1.log", "a\n");
    expect("n1:a ");
    append("n1.log", "b\n");
    assert_int_equal(unlink("n1.log"), 0);
    expect("n1:b ");
    follow_much_later();
    assert_int_equal(world.input.open_count, 0);
    stop();
    expect("");
    assert_int_equal(world.input.open_count, 0);
}

static void a_reused_inode_is_a_new_file(void **unused)
{
    (void)unused;
    append("n1.log", "a\n");
    expect("n1:a ");
    stop();
    assert_int_equal(unlink("n1.log"), 0);
    append("n2.log", "b\nc\n");
    expect("n2:b n2:c ");
}

static void a_file_that_comes_back_is_not_repeated(void **unused)
{
    (void)unused;
    for (int i = 0; i < FILE_TAIL_MAX; i++)
        append("n1.log", "x\n");
    follow();
    assert_int_equal(strlen(news()), FILE_TAIL_MAX * strlen("n1:x "));
    stop();
    move("n1.log", "away");
    follow();
    follow_much_later();
    copy("away", "n1.log");
    append("n1.log", "new\n");
    expect("n1:new ");
    move("n1.log", "n2.log");
    append("n2.log", "renamed\n");
    expect("n2:renamed ");
}

static void an_endless_line_is_one_cut_record(void **unused)
{
    static char block[FILE_CHUNK + 1000];
    struct record record;

    (void)unused;
    memset(block, 'x', sizeof(block) - 1);
    append("n1.log", block);
    follow();
    assert_true(next_record(&record));
    assert_int_equal(record.message.len, RECORD_MESSAGE_MAX);
    assert_true(fields_get(record.fields, span_of("truncated"), &world.seen));
    stop();
    append("n1.log", block);
    append("n1.log", "end\nnext\n");
    expect("n1:next ");
}

static void lines_wait_while_the_journal_is_full(void **unused)
{
    struct journal_settings tight = roomy;

    (void)unused;
    append("n1.log", "a\n");
    expect("n1:a ");
    tight.max_size = 1;
    journal_reload(world.journal, &tight);
    append("n1.log", "b\n");
    move("n1.log", "n1.log.1");
    append("n1.log", "c\n");
    expect("");
    follow_much_later();
    journal_reload(world.journal, &roomy);
    expect("n1:b n1:c ");
}

static void expect_job(const char *job)
{
    struct record record;

    follow();
    assert_true(next_record(&record));
    assert_span_is(record.job, job);
}

static void lines_that_waited_are_read_as_if_for_the_first_time(void **unused)
{
    struct journal_settings tight = roomy;
    struct record record;

    (void)unused;
    world.settings.format = "sacct";
    append("n1.log", "JobID|UID\n6|1000\n");
    expect_job("6");
    tight.max_size = 1;
    journal_reload(world.journal, &tight);
    append("n1.log", "7|1000\nUID|JobID\n1000|8\n");
    follow();
    assert_false(next_record(&record));
    journal_reload(world.journal, &roomy);
    expect_job("7");
    expect_job("8");
}

static void an_earlier_glob_keeps_its_files(void **unused)
{
    (void)unused;
    world.taken[0] = "gpu*";
    append("gpu1.log", "a\n");
    append("n1.log", "b\n");
    expect("n1:b ");
}

static void files_may_outnumber_descriptors(void **unused)
{
    struct rlimit usual, few;
    char path[32];

    (void)unused;
    getrlimit(RLIMIT_NOFILE, &usual);
    few = (struct rlimit){ 64, usual.rlim_max };
    assert_int_equal(setrlimit(RLIMIT_NOFILE, &few), 0);
    for (int round = 1; round <= 2; round++) {
        for (int i = 0; i < 2000; i++) {
            snprintf(path, sizeof(path), "n%d.log", i);
            append(path, "line\n");
        }
        follow();
        assert_int_equal(world.input.received, round * 2000);
    }
    setrlimit(RLIMIT_NOFILE, &usual);
}

/* Returns whether it renamed the file, whose writer may then go on for a while. */
static bool rotate_at_random(uint64_t *seed, int generation)
{
    bool renames = random_below(seed, 2);
    char from[32], to[32];

    for (int older = generation; older > 0; older--) {
        snprintf(from, sizeof(from), "n1.log.%d", older);
        snprintf(to, sizeof(to), "n1.log.%d", older + 1);
        move(from, to);
    }
    if (renames) {
        move("n1.log", "n1.log.1");
    } else {
        copy("n1.log", "n1.log.1");
        if (random_below(seed, 2))
            follow();
    }
    overwrite("n1.log", "");
    return renames;
}

static void check_random_history(uint64_t seed)
{
    int lines = 0, generation = 0, times_seen[1000] = { 0 };
    uint64_t first_seed = seed;
    struct record record;
    bool renamed = false;
    char line[64];

    world.settings.naming.glob = seed % 2 ? "n1.log" : "n1.log*";
    append("n1.log", "");
    follow();
    for (int step = 0; step < 60; step++) {
        size_t choice = random_below(&seed, 12);
        if (choice < 5) {
            snprintf(line, sizeof(line), "line %d.\n", lines++);
            append(choice == 0 && renamed ? "n1.log.1" : "n1.log", line);
        } else if (choice < 7) {
            renamed = rotate_at_random(&seed, generation++);
        } else {
            (choice < 9 ? stop : choice < 11 ? follow : follow_much_later)();
        }
    }
    follow();
    follow_much_later();
    while (next_record(&record))
        times_seen[strtol(record.message.data + strlen("line "), NULL, 10)]++;
    for (int i = 0; i < lines; i++)
        if (times_seen[i] != 1)
            fail_msg("seed %d: line %d came %d times", (int)first_seed, i, times_seen[i]);
}

static void random_histories_give_each_line_once(void **unused)
{
    for (uint64_t seed = 0; seed < 40; seed++) {
        check_random_history(seed);
        assert_int_equal(tear_down(unused), 0);
        assert_int_equal(set_up(unused), 0);
    }
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(lines_are_read_once_and_whole),
        TEST(a_renamed_file_is_read_on),
        TEST(rotations_while_stopped_are_caught_up),
        TEST(rotated_names_may_match_the_glob),
        TEST(copytruncate_skips_nothing),
        TEST(a_truncated_file_starts_again),
        TEST(a_deleted_file_is_finished_and_forgotten),
        TEST(a_reused_inode_is_a_new_file),
        TEST(a_file_that_comes_back_is_not_repeated),
        TEST(an_endless_line_is_one_cut_record),
        TEST(lines_wait_while_the_journal_is_full),
        TEST(lines_that_waited_are_read_as_if_for_the_first_time),
        TEST(an_earlier_glob_keeps_its_files),
        TEST(files_may_outnumber_descriptors),
        TEST(random_histories_give_each_line_once),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
