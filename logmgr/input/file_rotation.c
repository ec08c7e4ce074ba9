#include "logmgr/input/file_rotation.h"

#include "common/ascii.h"
#include "server/memory.h"

#include <errno.h>
#include <unistd.h>

/* A file whose name begins like that of a series. */
struct neighbour {
    char *path;
    struct file_facts facts;
    bool is_rotation; /* by its name */
};

struct neighbours {
    struct neighbour *items;
    size_t count, capacity;
};

void folder_listing_release(struct folder_listing *listing)
{
    for (int i = 0; i < listing->count; i++)
        free(listing->entries[i]);
    free(listing->entries);
    free(listing->path);
    *listing = (struct folder_listing){ 0 };
}

static int compare_entries(const struct dirent **a, const struct dirent **b)
{
    return strcmp((*a)->d_name, (*b)->d_name);
}

static void list_folder(struct folder_listing *listing, struct span folder)
{
    if (listing->path && span_is(folder, listing->path))
        return;
    folder_listing_release(listing);
    listing->path = memory_require(strndup(folder.data, folder.len));
    listing->count = scandir(folder.len ? listing->path : ".", &listing->entries, NULL, compare_entries);
}

static int first_with_stem(const struct folder_listing *listing, struct span stem)
{
    int low = 0, high = listing->count;

    while (low < high) {
        int middle = low + (high - low) / 2;
        if (strncmp(listing->entries[middle]->d_name, stem.data, stem.len) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void add_neighbour(struct neighbours *found, const char *folder, const char *entry, const char *name)
{
    struct neighbour neighbour = { .path = memory_alloc(strlen(folder) + strlen(entry) + 1, 1) };

    stpcpy(stpcpy(neighbour.path, folder), entry);
    if (file_name_is_compressed(entry) || file_facts_get(&neighbour.facts, -1, neighbour.path) < 0) {
        free(neighbour.path);
        return;
    }
    char *original = file_name_before_rotation(neighbour.path);
    neighbour.is_rotation = original && strcmp(original, name) == 0;
    free(original);
    found->items = memory_grow(found->items, found->count, &found->capacity, sizeof(neighbour));
    found->items[found->count++] = neighbour;
}

static int compare_age(const void *a, const void *b)
{
    uint64_t first = ((const struct neighbour *)a)->facts.modified;
    uint64_t second = ((const struct neighbour *)b)->facts.modified;

    return (first > second) - (first < second);
}

/* Oldest first. */
static struct neighbours find_neighbours(struct folder_listing *listing, const char *name)
{
    const char *base = basename(name), *extension = strrchr(base, '.');
    struct span stem =
        extension && strcmp(extension, ".log") == 0 ? span_make(base, extension - base) : span_of(base);
    struct neighbours found = { 0 };

    list_folder(listing, span_make(name, base - name));
    for (int i = first_with_stem(listing, stem); i < listing->count; i++) {
        const char *entry = listing->entries[i]->d_name;
        if (strncmp(entry, stem.data, stem.len) != 0)
            break;
        if (!ascii_is_alnum(entry[stem.len]))
            add_neighbour(&found, listing->path, entry, name);
    }
    if (found.count)
        qsort(found.items, found.count, sizeof(*found.items), compare_age);
    return found;
}

static enum file_match match_path(struct file_table *table, const struct file_cursor *cursor,
                                  const char *path, struct file_id id)
{
    int fd = file_table_open_path(table, path, id);

    if (fd < 0)
        return FILE_UNREADABLE;
    enum file_match match = file_cursor_match(cursor, fd);
    close(fd);
    return match;
}

static bool jump_to_end(struct file_table *table, struct file_cursor *cursor, const char *path,
                        const struct file_facts *facts)
{
    int fd = file_table_open_path(table, path, facts->id);
    struct file_cursor end = { .id = cursor->id, .since = cursor->since };

    if (fd < 0)
        return false;
    bool jumped = file_cursor_jump(&end, fd, facts->size);
    close(fd);
    if (jumped)
        *cursor = end;
    return jumped;
}

/* Between its two steps, copytruncate shows the same lines in two files. */
static bool may_be_a_copy(struct file_table *table, struct file_series *series, const char *path,
                          const struct file_facts *facts)
{
    struct file_cursor whole = { 0 };
    struct followed_file *file;
    bool is_copy = !jump_to_end(table, &whole, path, facts);

    for (file = series->files; file && !is_copy; file = file->next) {
        int fd = followed_file_is_current(file) ? followed_file_open(table, file) : -1;
        /* If it has just been truncated, the next scan will tell. */
        is_copy = fd >= 0 && (file_cursor_match(&whole, fd) == FILE_CONTINUES ||
                              file_cursor_match(&file->cursor, fd) != FILE_CONTINUES);
        followed_file_hand_back(file, fd);
    }
    return is_copy;
}

static void find_itself(struct file_table *table, struct followed_file *file, const struct neighbours *found)
{
    for (size_t i = 0; i < found->count && !file->path; i++) {
        const struct neighbour *itself = &found->items[i];
        if (file_table_find(table, itself->facts.id) != file)
            continue;
        file_table_place(table, file, itself->path, itself->facts.id);
        file->facts = itself->facts;
        followed_file_check(table, file);
    }
}

/* A new file under the old name must be long to pass for a rewritten one: a short one may just begin alike.
 */
static bool could_be_copy_of(const struct followed_file *file, const struct neighbour *neighbour)
{
    if (strcmp(neighbour->path, file->series->name) == 0)
        return file->cursor.offset >= FILE_TAIL_MAX && file->cursor.id.inode;
    if (!neighbour->is_rotation && !span_starts_with(span_of(neighbour->path), file->series->name))
        return false;
    return file->cursor.offset && neighbour->facts.size && neighbour->facts.changed >= file->cursor.since;
}

/* A copy is shorter than what we have read if lines came between the copying and the truncation. */
static bool find_copy(struct file_table *table, struct followed_file *file, const struct neighbours *found,
                      enum file_match wanted)
{
    for (size_t i = 0; i < found->count; i++) {
        const struct neighbour *copy = &found->items[i];
        if (!could_be_copy_of(file, copy) || file_table_find(table, copy->facts.id) ||
            match_path(table, &file->cursor, copy->path, copy->facts.id) != wanted)
            continue;
        if (wanted == FILE_SHORTER &&
            !(copy->is_rotation && jump_to_end(table, &file->cursor, copy->path, &copy->facts)))
            continue;
        file_table_place(table, file, copy->path, copy->facts.id);
        return true;
    }
    return false;
}

/* Every file looks for itself before any settles for a copy. */
static void find_missing(struct file_table *table, struct file_series *series, const struct neighbours *found)
{
    struct followed_file *file;

    for (file = series->files; file; file = file->next)
        find_itself(table, file, found);
    for (file = series->files; file; file = file->next) {
        bool is_gone = file->may_be_rotated && !file->path && (file->fd < 0 || file->facts.deleted);
        bool was_truncated = !file->cursor.id.inode;
        if (is_gone && !find_copy(table, file, found, FILE_CONTINUES) && was_truncated)
            find_copy(table, file, found, FILE_SHORTER);
    }
}

/* Rotations from before we first saw the name are history that nobody asked for. */
static void add_unseen(struct file_table *table, struct file_series *series, uint64_t since,
                       const struct neighbours *found)
{
    for (size_t i = 0; i < found->count; i++) {
        const struct neighbour *unseen = &found->items[i];
        if (unseen->is_rotation && unseen->facts.modified >= since &&
            !file_table_find(table, unseen->facts.id) &&
            !may_be_a_copy(table, series, unseen->path, &unseen->facts))
            file_table_add(table, series, unseen->path, &unseen->facts);
    }
}

static void end_tracing(struct file_series *series)
{
    struct followed_file *unread = NULL;

    for (struct followed_file *file = series->files; file; file = file->next) {
        if (followed_file_is_current(file) && !file->cursor.offset &&
            file->cursor.since < file->facts.modified)
            unread = file;
        file->may_be_rotated = false;
    }
    if (unread) { /* what it holds now is newer than its copies */
        unread->cursor.since = unread->facts.modified;
        file_table_file_under(unread, series);
    }
}

/* 10.0.0.1 is no rotation of 10.0.0, so the name before must be in use or be plainly a log's. */
static char *series_name_of(const struct file_table *table, const char *path)
{
    char *original = file_name_before_rotation(path);

    if (original && file_naming_claims(&table->input->settings->naming, original) &&
        (file_table_find_series(table, original) || access(original, F_OK) == 0 ||
         strstr(basename(path), ".log.")))
        return original;
    free(original);
    return memory_copy_text(path);
}

static bool has_file_at(const struct file_series *series, const char *path)
{
    for (const struct followed_file *file = series ? series->files : NULL; file; file = file->next)
        if (file->path && strcmp(file->path, path) == 0)
            return true;
    return false;
}

/* A file that was missing has turned up again, perhaps as the log of another host. */
static void welcome_back(struct file_table *table, struct followed_file *file, const char *path,
                         const char *name, struct file_id id)
{
    file_table_place(table, file, path, id);
    if (!span_starts_with(span_of(name), file->series->name))
        file_table_file_under(file, file_table_series(table, name));
}

/* A folder that comes back from a backup has new inodes. */
static struct followed_file *find_restored(struct file_table *table, struct file_series *series,
                                           const char *path, struct file_id id)
{
    for (struct followed_file *file = series ? series->files : NULL; file; file = file->next)
        if (!file->path && file->fd < 0 && file->cursor.id.inode && file->cursor.offset >= FILE_TAIL_MAX &&
            match_path(table, &file->cursor, path, id) == FILE_CONTINUES)
            return file;
    return NULL;
}

static void consider_under(struct file_table *table, const char *path, const char *name)
{
    struct file_series *series = file_table_find_series(table, name);
    struct file_facts facts;

    if (has_file_at(series, path))
        return;
    if (file_facts_get(&facts, -1, path) < 0) {
        file_table_note_errno(table, path);
        return;
    }
    struct followed_file *known = file_table_find(table, facts.id);
    if (!known)
        known = find_restored(table, series, path, facts.id);
    if (known && !known->path)
        welcome_back(table, known, path, name, facts.id);
    else if (!known && !(series && strcmp(path, name) != 0 && may_be_a_copy(table, series, path, &facts)))
        file_table_add(table, file_table_series(table, name), path, &facts);
}

void file_rotation_consider(struct file_table *table, const char *path)
{
    if (has_file_at(file_table_find_series(table, path), path) || file_name_is_compressed(path) ||
        !file_naming_claims(&table->input->settings->naming, path))
        return;
    if (strlen(path) > FILE_NAME_MAX) {
        errno = ENAMETOOLONG;
        file_table_note_errno(table, path);
        return;
    }
    char *name = series_name_of(table, path);
    if (strcmp(path, name) != 0 && !file_table_find_series(table, name))
        consider_under(table, name, name); /* before its copies */
    consider_under(table, path, name);
    free(name);
}

void file_rotation_trace(struct file_table *table, struct file_series *series, struct folder_listing *listing)
{
    const struct followed_file *oldest = series->files;

    while (oldest && !oldest->may_be_rotated)
        oldest = oldest->next;
    if (!oldest)
        return;
    struct neighbours found = find_neighbours(listing, series->name);
    find_missing(table, series, &found);
    consider_under(table, series->name, series->name); /* before its copies */
    add_unseen(table, series, oldest->cursor.since, &found);
    end_tracing(series);
    for (size_t i = 0; i < found.count; i++)
        free(found.items[i].path);
    free(found.items);
}
