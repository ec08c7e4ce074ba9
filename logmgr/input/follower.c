#include "logmgr/input/follower.h"

#include "logmgr/input/file_lines.h"
#include "logmgr/input/file_rotation.h"
#include "server/memory.h"

#include <errno.h>
#include <glob.h>

#include <utlist.h>

#define SCAN_INTERVAL (200 * USEC_PER_MSEC)
#define SLOWEST_SCAN_INTERVAL (700 * USEC_PER_MSEC)
#define STAMP_DOUBT (2 * USEC_PER_SEC) /* a file can change twice within one tick of its time stamps */
#define RETIREMENT (60 * USEC_PER_SEC) /* after this much rest, a rotated file is seldom looked at */
#define MOVED_AWAY_TIME (3600 * USEC_PER_SEC)
#define MISSING_TIME USEC_PER_DAY /* its file system may only be unmounted */

struct follower {
    struct file_table table;
    char workspace[FILE_WORKSPACE];
};

struct follower *follower_create(struct input *input, int64_t now)
{
    struct follower *follower = memory_alloc(1, sizeof(*follower));

    follower->table = (struct file_table){ .input = input, .now = now };
    file_table_load(&follower->table);
    return follower;
}

void follower_destroy(struct follower *follower)
{
    file_table_release(&follower->table);
    free(follower);
}

static int64_t rest_of(const struct file_table *table, const struct followed_file *file)
{
    return table->now - file->changed_at;
}

/* With its descriptor open, a file can be read on without a path. */
static void lose_path(struct file_table *table, struct followed_file *file)
{
    struct file_id id = file->cursor.id;

    if (file->fd < 0)
        id.device = 0;
    file_table_place(table, file, NULL, id);
    file->changed_at = table->now;
}

/* Returns false if the file cannot be seen. */
static bool get_facts(struct file_table *table, struct followed_file *file, struct file_facts *facts)
{
    if (file->path) {
        int failed = file_facts_get(facts, -1, file->path);
        if (failed && file_table_note_errno(table, file->path))
            return false;
        if (!failed && memcmp(&facts->id, &file->cursor.id, sizeof(facts->id)) == 0)
            return true;
        if (!failed && !file->cursor.id.device && file_table_find(table, facts->id) == file) {
            file_table_place(table, file, file->path, facts->id);
            return true;
        }
        lose_path(table, file);
    }
    if (file->fd >= 0 && file_facts_get(facts, file->fd, NULL) < 0) {
        followed_file_close(file);
        lose_path(table, file);
    }
    return file->fd >= 0;
}

static void look_at(struct file_table *table, struct followed_file *file)
{
    struct file_facts facts;

    if (file->path && rest_of(table, file) > RETIREMENT && !file->has_news &&
        !followed_file_is_current(file)) {
        followed_file_close(file);
        if (table->now - file->looked_at < FILE_SETTLE_TIME)
            return;
    }
    file->looked_at = table->now;
    if (get_facts(table, file, &facts)) {
        if (facts.size != file->facts.size || facts.changed != file->facts.changed)
            file->changed_at = table->now;
        file->facts = facts;
        if (rest_of(table, file) < STAMP_DOUBT || file->has_news)
            followed_file_check(table, file);
    }
    /* More than once, since a chain of renames can hide a file for a moment. */
    file->may_be_rotated |= !file->path && rest_of(table, file) < FILE_SETTLE_TIME;
}

static bool is_done_with(const struct file_table *table, const struct followed_file *file)
{
    const struct followed_file *other;

    if (file->path || rest_of(table, file) < FILE_SETTLE_TIME)
        return false;
    if (file->fd >= 0)
        return file->cursor.offset >= file->facts.size &&
               (file->facts.deleted || rest_of(table, file) > MOVED_AWAY_TIME);
    DL_FOREACH (file->series->files, other)
        if (other->path)
            return true;
    return rest_of(table, file) > MISSING_TIME;
}

static void forget_finished(struct file_table *table)
{
    struct file_series *series, *next_series;
    struct followed_file *file, *next;

    HASH_ITER (hh, table->series, series, next_series) {
        DL_FOREACH_SAFE (series->files, file, next)
            if (is_done_with(table, file))
                file_table_remove(table, file);
        file_table_remove_if_empty(table, series);
    }
}

static int on_glob_error(const char *folder, int errnum)
{
    if (errnum != ENOENT && errnum != ENOTDIR)
        report_limited("cannot list %s: %s", folder, strerror(errnum));
    return 0;
}

static void find_new_files(struct file_table *table)
{
    glob_t found = { 0 };

    if (glob(table->input->settings->naming.glob, 0, on_glob_error, &found) == 0)
        for (size_t i = 0; i < found.gl_pathc; i++)
            file_rotation_consider(table, found.gl_pathv[i]);
    globfree(&found);
}

void follower_scan(struct follower *follower, int64_t now)
{
    struct file_table *table = &follower->table;
    struct folder_listing listing = { 0 };

    if (table->trouble.text[0])
        outage_begin(&table->input->outage, table->trouble.text);
    else
        outage_end(&table->input->outage);
    table->trouble.text[0] = '\0';
    table->now = now;
    for (struct file_series *series = table->series; series; series = series->hh.next)
        for (struct followed_file *file = series->files; file; file = file->next)
            look_at(table, file);
    for (struct file_series *series = table->series; series; series = series->hh.next)
        file_rotation_trace(table, series, &listing);
    folder_listing_release(&listing);
    find_new_files(table);
    forget_finished(table);
}

/* A newer file waits for the older ones, so that a host's lines keep their order. */
static enum file_progress read_series(struct follower *follower, struct file_series *series)
{
    struct file_table *table = &follower->table;
    enum file_progress progress = FILE_CAUGHT_UP;

    for (struct followed_file *file = series->files; file && progress == FILE_CAUGHT_UP; file = file->next) {
        bool finished = file->cursor.offset < file->facts.size && rest_of(table, file) >= FILE_SETTLE_TIME &&
                        !followed_file_is_current(file);
        if (file->has_news || finished)
            progress = file_lines_read(table, file, finished, follower->workspace);
        if (file->unsaved && !file_table_commit(table, file, &file->cursor))
            progress = FILE_JOURNAL_FULL;
    }
    return progress;
}

bool follower_read(struct follower *follower)
{
    struct input *input = follower->table.input;
    bool has_more = false;

    for (struct file_series *series = follower->table.series; series && !input->stopping;
         series = series->hh.next) {
        enum file_progress progress = read_series(follower, series);
        if (progress == FILE_JOURNAL_FULL)
            return false;
        has_more |= progress == FILE_HAS_MORE;
    }
    return has_more && !input->stopping;
}

static int open_follower(struct input *input, struct cms_error *err)
{
    (void)err;
    input->state = follower_create(input, clock_steady());
    return 0;
}

static void run_follower(struct input *input)
{
    int64_t pause = 0;

    while (input_sleep(input, pause)) {
        int64_t start = clock_steady();
        follower_scan(input->state, start);
        /* Very many files are scanned less often, but a new one is still found within a second. */
        int64_t interval = SCAN_INTERVAL + 10 * (clock_steady() - start);
        if (interval > SLOWEST_SCAN_INTERVAL)
            interval = SLOWEST_SCAN_INTERVAL;
        bool has_more = follower_read(input->state);
        while (has_more && clock_steady() < start + interval)
            has_more = follower_read(input->state);
        pause = has_more ? 0 : interval;
    }
}

static void close_follower(struct input *input)
{
    follower_destroy(input->state);
}

const struct transport file_transport = {
    .open_count_name = "files", .open = open_follower, .run = run_follower, .close = close_follower
};
