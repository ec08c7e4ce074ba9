#include "stated/agent/spool_private.h"

#include "workdir.h"

#include <errno.h>
#include <fcntl.h>

enum {
    SPOOL_BYTES = 64 << 10
};

static int folder;

static struct spool *open_spool(void)
{
    struct cms_error err = { "" };
    struct spool *spool = spool_open(folder, "n1", SPOOL_BYTES, &err);

    assert_string_equal(err.text, "");
    return spool;
}

static int enter_folder(void **unused)
{
    char name[] = "spool.XXXXXX";

    (void)unused;
    return chdir(workdir) < 0 || !mkdtemp(name) || chdir(name) < 0 || (folder = open(".", O_RDONLY)) < 0 ? -1
                                                                                                         : 0;
}

static int add(struct spool *spool, const char *lines, const char *key, int64_t number)
{
    return spool_add(spool, &(struct spool_addition){ span_of(lines), key, number, .is_users = true }, NULL);
}

static void deliver_all(struct spool *spool, struct buffer *out)
{
    struct spool_batch batch = { 0 };

    while (spool_await(spool, 0) && spool_take(spool, &batch)) {
        assert_int_equal(spool_announce(spool, &batch, "head", NULL), 0);
        buffer_add_span(out, buffer_span(&batch.lines));
        spool_finish(spool, 0);
    }
    buffer_release(&batch.lines);
    buffer_release(&batch.manager);
}

#define FIRST "{\"a\":1}\n{\"a\":2}\n"
#define SECOND "{\"b\":1}\n"

/* Returns where the second begins. */
static size_t format_additions(struct buffer *file)
{
    char first[64], second[64];

    spool_format_mark(first, sizeof(first), span_of(FIRST), "1 k");
    spool_format_mark(second, sizeof(second), span_of(SECOND), "2 k");
    buffer_printf(file, FIRST "%s" SECOND "%s", first, second);
    return strlen(FIRST) + strlen(first);
}

static void assert_retries_give_each_once(struct span file)
{
    struct buffer out = { 0 };

    close(folder);
    assert_int_equal(enter_folder(NULL), 0);
    workdir_write("spool-00000000000000000007-0123456789abcdef0123456789abcdef", file);
    struct spool *spool = open_spool();
    assert_int_equal(add(spool, FIRST, "k", 1), 0);
    assert_int_equal(add(spool, SECOND, "k", 2), 0);
    deliver_all(spool, &out);
    assert_span_is(buffer_span(&out), FIRST SECOND);
    spool_close(spool);
    buffer_release(&out);
}

static void a_crash_at_any_byte_keeps_whole_additions_and_their_marks(void **unused)
{
    struct buffer file = { 0 };

    (void)unused;
    format_additions(&file);
    for (size_t len = 0; len <= buffer_len(&file); len++)
        assert_retries_give_each_once(span_make(buffer_data(&file), len));
    buffer_release(&file);
}

static void a_hole_in_the_last_addition_voids_its_mark(void **unused)
{
    struct buffer file = { 0 };

    (void)unused;
    for (size_t at = format_additions(&file); at < buffer_len(&file); at++) {
        char *byte = buffer_data(&file) + at, sound = *byte;
        *byte = '\0';
        assert_retries_give_each_once(buffer_span(&file));
        *byte = sound;
    }
    buffer_release(&file);
}

static void an_announced_batch_comes_back_unchanged_for_the_same_manager(void **unused)
{
    struct spool_batch first = { 0 }, again = { 0 };
    struct spool *spool = open_spool();

    (void)unused;
    add(spool, "{}\n", NULL, 0);
    assert_true(spool_take(spool, &first));
    assert_int_equal(spool_announce(spool, &first, "head2", NULL), 0);
    add(spool, "{\"later\":1}\n", NULL, 0);
    spool_close(spool);
    spool = open_spool();
    assert_true(spool_take(spool, &again));
    assert_int_equal(again.number, first.number);
    assert_string_equal(again.client, first.client);
    assert_span_is(buffer_span(&again.lines), "{}\n");
    assert_span_is(buffer_span(&again.manager), "head2");
    spool_close(spool);
    buffer_release(&first.lines);
    buffer_release(&again.lines);
    buffer_release(&again.manager);
}

static void the_pinned_mark_outlasts_its_batch_and_a_flood_of_others(void **unused)
{
    struct spool *spool = open_spool();
    struct buffer out = { 0 };
    char key[16];

    (void)unused;
    spool_add(spool, &(struct spool_addition){ span_of("{}\n"), "kmsg:a", 41, .is_pinned = true }, NULL);
    for (int i = 0; i < 300; i++) {
        snprintf(key, sizeof(key), "0:%d", i);
        assert_int_equal(add(spool, "{}\n", key, 1), 0);
    }
    deliver_all(spool, &out);
    spool_close(spool);
    spool = open_spool();
    assert_int_equal(spool_pinned_mark(spool, "kmsg:a"), 41);
    assert_int_equal(add(spool, "{}\n", key, 1), 0);
    assert_false(spool_await(spool, 0));
    spool_close(spool);
    buffer_release(&out);
}

static void users_leave_room_and_every_own_record_is_sent_or_told_of(void **unused)
{
    static char filler[4096];
    struct record record = RECORD_INIT;
    struct spool *spool = open_spool();
    struct buffer out = { 0 };
    int sent = 0, told = 0;

    (void)unused;
    memset(filler, ' ', sizeof(filler) - 2);
    filler[sizeof(filler) - 2] = '\n';
    while (add(spool, filler, NULL, 0) == 0)
        continue;
    assert_int_equal(errno, ENOSPC);
    record.message = span_of(filler);
    record.program = span_of("own");
    for (int i = 0; i < 10; i++)
        spool_add_record(spool, &record);
    spool_close(spool);
    spool = open_spool();
    deliver_all(spool, &out);
    for (const char *at = buffer_text(&out); (at = strstr(at, "\"own\"")); at++)
        sent++;
    for (const char *at = buffer_text(&out); (at = strstr(at, "\"lost\":\"")); at++)
        told += (int)strtol(at + strlen("\"lost\":\""), NULL, 10);
    assert_in_range(sent, 3, 4);
    assert_int_equal(sent + told, 10);
    spool_close(spool);
    buffer_release(&out);
}

static void a_full_disk_lets_a_batch_go_and_its_marks_are_saved_afterwards(void **unused)
{
    struct spool_batch batch = { 0 };
    struct spool *spool = open_spool();

    (void)unused;
    assert_int_equal(add(spool, "{}\n", "k", 1), 0);
    assert_int_equal(symlink("/dev/full", SPOOL_STATE ".new"), 0);
    assert_true(spool_take(spool, &batch));
    assert_int_equal(spool_announce(spool, &batch, "head", NULL), 0);
    assert_int_equal(access(SPOOL_STATE ".new", F_OK),
                     -1); /* the failed draft is gone, so there is room again */
    spool_finish(spool, 0);
    spool_close(spool);
    spool = open_spool();
    assert_int_equal(add(spool, "{}\n", "k", 1), 0);
    assert_false(spool_await(spool, 0));
    spool_close(spool);
    buffer_release(&batch.lines);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(a_crash_at_any_byte_keeps_whole_additions_and_their_marks, enter_folder),
        cmocka_unit_test_setup(a_hole_in_the_last_addition_voids_its_mark, enter_folder),
        cmocka_unit_test_setup(an_announced_batch_comes_back_unchanged_for_the_same_manager, enter_folder),
        cmocka_unit_test_setup(the_pinned_mark_outlasts_its_batch_and_a_flood_of_others, enter_folder),
        cmocka_unit_test_setup(users_leave_room_and_every_own_record_is_sent_or_told_of, enter_folder),
        cmocka_unit_test_setup(a_full_disk_lets_a_batch_go_and_its_marks_are_saved_afterwards, enter_folder),
    };

    return cmocka_run_group_tests(tests, workdir_enter, workdir_leave);
}
