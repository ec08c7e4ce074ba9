/* The trigger daemon's file: what a crash can do to it is no damage, and damage is never passed over. */
#include "workdir.h"

#include "triggers/daemon/checkpoint.h"

#include <errno.h>
#include <fcntl.h>

static const char *const texts[] = { "first", "second", "third" };

/* Returns how many entries a file of these bytes has, which must be the first of texts; or -1. */
static int count_entries(const struct checkpoint *file, struct span bytes)
{
    struct buffer entries = { 0 };
    struct cms_error err;
    int count = 0;

    workdir_write("folder/state", bytes);
    if (checkpoint_load(file, &entries, &err) < 0) {
        assert_true(errno == EBADMSG || errno == EPROTO);
        count = -1;
    }
    for (struct checkpoint_reader reader = { buffer_span(&entries), false }; count >= 0 && reader.rest.len;
         count++)
        assert_span_equal(checkpoint_take_bytes(&reader), span_of(texts[count % ARRAY_SIZE(texts)]));
    buffer_release(&entries);
    return count;
}

static void only_the_last_entry_may_be_lost(void **unused)
{
    struct folder folder = { 0 };
    struct checkpoint file = { .folder = &folder, .name = "state" };
    size_t ends[ARRAY_SIZE(texts)];
    char bytes[256];

    (void)unused;
    assert_int_equal(folder_open(&folder, "folder", "the state", "the test", NULL), 0);
    for (size_t i = 0; i < ARRAY_SIZE(texts); i++) {
        assert_int_equal((i ? checkpoint_append : checkpoint_replace)(&file, span_of(texts[i]), NULL), 0);
        ends[i] = file.size;
    }
    int fd = folder_open_file(&folder, "state", O_RDONLY, NULL);
    assert_int_equal(file_read(fd, bytes, sizeof(bytes), 0), ends[2]);
    close(fd);
    assert_int_equal(count_entries(&file, span_make(bytes, ends[2])), 3);
    for (size_t at = 0; at < ends[2]; at++) {
        assert_int_equal(count_entries(&file, span_make(bytes, at)), at < ends[0]   ? -1
                                                                     : at < ends[1] ? 1
                                                                                    : 2);
        bytes[at] ^= 1;
        assert_int_equal(count_entries(&file, span_make(bytes, ends[2])), at < ends[1] ? -1 : 2);
        bytes[at] ^= 1;
    }
    folder_close(&folder);
}

int main(void)
{
    const struct CMUnitTest tests[] = { cmocka_unit_test(only_the_last_entry_may_be_lost) };

    return cmocka_run_group_tests(tests, workdir_enter, workdir_leave);
}
