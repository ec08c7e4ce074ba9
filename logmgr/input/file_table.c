#include "logmgr/input/file_table.h"

#include "server/memory.h"
#include "server/resources.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/random.h>
#include <unistd.h>

#include <utlist.h>

#define KEY_PREFIX "file:"

static atomic_int kept_open; /* by all inputs */

struct file_series *file_table_find_series(const struct file_table *table, const char *name)
{
    struct file_series *series;

    HASH_FIND_STR(table->series, name, series);
    return series;
}

struct file_series *file_table_series(struct file_table *table, const char *name)
{
    const struct input_settings *settings = table->input->settings;
    struct line_settings lines = { .format = settings->format,
                                   .columns = settings->columns,
                                   .zone = settings->zone };
    struct file_series *series = file_table_find_series(table, name);

    if (series)
        return series;
    series = memory_alloc(1, sizeof(*series));
    series->origin = memory_alloc(sizeof("file:") + strlen(name), 1);
    series->name = stpcpy(series->origin, "file:");
    stpcpy(series->name, name);
    series->host = file_naming_host(&settings->naming, name);
    series->parser = memory_require(line_parser_create(&lines, NULL));
    HASH_ADD_KEYPTR(hh, table->series, series->name, strlen(name), series);
    return series;
}

static void free_series(struct file_series *series)
{
    line_parser_destroy(series->parser);
    free(series->host);
    free(series->origin);
    free(series);
}

void file_table_remove_if_empty(struct file_table *table, struct file_series *series)
{
    if (series->files)
        return;
    HASH_DEL(table->series, series);
    free_series(series);
}

struct followed_file *file_table_find(const struct file_table *table, struct file_id id)
{
    struct followed_file *file;

    HASH_FIND(hh, table->files, &id, sizeof(id), file);
    id.device = 0;
    if (!file)
        HASH_FIND(hh, table->files, &id, sizeof(id), file);
    return file;
}

bool followed_file_is_current(const struct followed_file *file)
{
    return file->path && strcmp(file->path, file->series->name) == 0;
}

static int compare_age(const struct followed_file *a, const struct followed_file *b)
{
    if (a->cursor.since != b->cursor.since)
        return a->cursor.since < b->cursor.since ? -1 : 1;
    return followed_file_is_current(a) && !followed_file_is_current(b) ? 1 : -1;
}

void file_table_file_under(struct followed_file *file, struct file_series *series)
{
    if (file->series)
        DL_DELETE(file->series->files, file);
    file->series = series;
    file->unsaved = true;
    DL_INSERT_INORDER(series->files, file, compare_age);
}

static struct followed_file *insert(struct file_table *table, struct file_series *series, const char *path,
                                    const struct file_cursor *cursor)
{
    struct followed_file *file = memory_alloc(1, sizeof(*file));

    *file = (struct followed_file){ .cursor = *cursor,
                                    .path = memory_copy_text(path),
                                    .fd = -1,
                                    .changed_at = table->now,
                                    .has_news = true };
    file_table_file_under(file, series);
    HASH_ADD(hh, table->files, cursor.id, sizeof(file->cursor.id), file);
    table->input->open_count++;
    return file;
}

struct followed_file *file_table_add(struct file_table *table, struct file_series *series, const char *path,
                                     const struct file_facts *facts)
{
    struct file_cursor cursor = { .id = facts->id, .since = facts->modified };
    struct followed_file *file = insert(table, series, path, &cursor);
    uint64_t unique;

    while (getrandom(&unique, sizeof(unique), 0) < 0 && errno == EINTR)
        continue;
    snprintf(file->key, sizeof(file->key), KEY_PREFIX "%016" PRIx64, unique);
    file->facts = *facts;
    return file;
}

/* A mark is a cursor, the name of the series, a NUL and what the parser has learnt from a header. */
static void load_mark(struct span key, struct span bytes, void *context)
{
    struct file_table *table = context;
    struct file_cursor cursor;

    if (!file_cursor_decode(&cursor, &bytes))
        return;
    char *name = memory_require(strndup(bytes.data, bytes.len));
    if (file_naming_claims(&table->input->settings->naming, name)) {
        struct followed_file *file = insert(table, file_table_series(table, name), name, &cursor);
        snprintf(file->key, sizeof(file->key), "%.*s", (int)key.len, key.data);
        file->unsaved = false;
        if (!file->next && strlen(name) < bytes.len) /* the newest so far */
            line_parser_restore_header(file->series->parser, span_after(bytes, strlen(name) + 1));
    }
    free(name);
}

void file_table_load(struct file_table *table)
{
    journal_visit_marks(table->input->journal, KEY_PREFIX, load_mark, table);
}

/* A power cut can spare a later write and lose an earlier one. So a file has one unsynced mark at most: an
 * offset that outlived the lines before it would keep them from being read again. */
static bool commit_mark(struct file_table *table, struct followed_file *file, const struct journal_mark *mark)
{
    struct input *input = table->input;

    if (journal_sync(input->journal, file->mark_end, NULL) < 0 || !input_commit(input, mark))
        return false;
    file->mark_end = journal_end(input->journal);
    return true;
}

bool file_table_commit(struct file_table *table, struct followed_file *file, const struct file_cursor *cursor)
{
    struct buffer bytes = { 0 };

    file_cursor_encode(cursor, &bytes);
    buffer_add_text(&bytes, file->series->name);
    buffer_add_char(&bytes, '\0');
    line_parser_save_header(file->series->parser, &bytes);
    memory_require_buffer(&bytes);
    struct journal_mark mark = { JOURNAL_MARK_BYTES, span_of(file->key), .bytes = buffer_span(&bytes) };
    bool saved = commit_mark(table, file, &mark);
    buffer_release(&bytes);
    if (!saved) {
        intake_discard(&table->input->intake); /* the lines wait in the file */
        return false;
    }
    file->cursor = *cursor;
    file->unsaved = false;
    return true;
}

static void free_file(struct followed_file *file)
{
    followed_file_close(file);
    free(file->path);
    free(file);
}

void file_table_remove(struct file_table *table, struct followed_file *file)
{
    if (!commit_mark(table, file, &(struct journal_mark){ JOURNAL_MARK_BYTES, .key = span_of(file->key) }))
        return;
    HASH_DEL(table->files, file);
    DL_DELETE(file->series->files, file);
    table->input->open_count--;
    free_file(file);
}

void file_table_release(struct file_table *table)
{
    struct file_series *series = table->series, *next_series;
    struct followed_file *file, *next;

    HASH_CLEAR(hh, table->files);
    HASH_CLEAR(hh, table->series);
    for (; series; series = next_series) {
        next_series = series->hh.next;
        DL_FOREACH_SAFE (series->files, file, next)
            free_file(file);
        free_series(series);
    }
}

void file_table_place(struct file_table *table, struct followed_file *file, const char *path,
                      struct file_id id)
{
    char *copy = memory_copy_text(path);

    free(file->path);
    file->path = copy;
    file->has_news = true;
    if (memcmp(&id, &file->cursor.id, sizeof(id)) == 0)
        return;
    followed_file_close(file);
    file->unsaved |= id.inode != file->cursor.id.inode || id.birth != file->cursor.id.birth;
    HASH_DEL(table->files, file);
    file->cursor.id = id;
    HASH_ADD(hh, table->files, cursor.id, sizeof(id), file);
}

bool file_table_note_errno(struct file_table *table, const char *path)
{
    if (errno == ENOENT || errno == ENOTDIR || errno == ESTALE)
        return false;
    cms_error_set(&table->trouble, errno, "cannot read %s: %s", path, strerror(errno));
    return true;
}

int file_table_open_path(struct file_table *table, const char *path, struct file_id id)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    struct file_facts facts;

    if (fd < 0) {
        file_table_note_errno(table, path);
        return -1;
    }
    if (file_facts_get(&facts, fd, NULL) == 0 && memcmp(&facts.id, &id, sizeof(id)) == 0)
        return fd;
    close(fd);
    return -1;
}

int followed_file_open(struct file_table *table, struct followed_file *file)
{
    if (file->fd >= 0 || !file->path)
        return file->fd;
    int fd = file_table_open_path(table, file->path, file->cursor.id);
    if (fd >= 0 && kept_open < resources_descriptor_limit() / 4) {
        file->fd = fd;
        kept_open++;
    }
    return fd;
}

void followed_file_hand_back(const struct followed_file *file, int fd)
{
    if (fd >= 0 && fd != file->fd)
        close(fd);
}

void followed_file_close(struct followed_file *file)
{
    if (file->fd < 0)
        return;
    close(file->fd);
    file->fd = -1;
    kept_open--;
}

void followed_file_check(struct file_table *table, struct followed_file *file)
{
    int fd = followed_file_open(table, file);
    enum file_match match = fd < 0 ? FILE_UNREADABLE : file_cursor_match(&file->cursor, fd);

    followed_file_hand_back(file, fd);
    if (match == FILE_DIFFERS || match == FILE_SHORTER)
        file_table_place(table, file, NULL, (struct file_id){ 0 });
    /* With nothing read yet, a truncation leaves no trace in the file itself. */
    file->may_be_rotated |= !file->path || !file->cursor.offset;
    file->has_news = true;
}
