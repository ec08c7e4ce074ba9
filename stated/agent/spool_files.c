/* spool_files.c - what a spool has on disk, and reading it back after a restart. */
#include "common/take.h"
#include "server/memory.h"
#include "server/switchboard_report.h"
#include "stated/agent/disk.h"
#include "stated/agent/spool_private.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include <utlist.h>
#include <xxhash.h>

enum {
    MARKS_MAX = 256
};

static void forget_a_mark(json_t *marks, bool pinned)
{
    const char *key;
    json_t *value;

    json_object_foreach (marks, key, value) {
        if ((*key == PINNED_PREFIX) == pinned && strcmp(key, KEY_TOLD) != 0) {
            json_object_del(marks, key);
            return;
        }
    }
}

void spool_set_mark(struct spool *spool, const char *key, int64_t number)
{
    if (number <= json_whole(spool->marks, key))
        return;
    json_object_del(spool->marks, key);
    if (*key == PINNED_PREFIX)
        forget_a_mark(spool->marks, true);
    else if (json_object_size(spool->marks) >= MARKS_MAX)
        forget_a_mark(spool->marks, false);
    json_object_set_new(spool->marks, key, json_integer(number));
}

static uint64_t checksum(struct span lines, struct span position)
{
    return XXH3_64bits_withSeed(lines.data, lines.len, XXH3_64bits(position.data, position.len));
}

void spool_format_mark(char *out, size_t size, struct span lines, const char *position)
{
    snprintf(out, size, "#%016" PRIx64 " %s\n", checksum(lines, span_of(position)), position);
}

/* Returns whether the mark vouches for the lines. A power cut can spare it and not them. */
static bool take_mark(struct spool *spool, struct span lines, struct span mark)
{
    char *text = memory_require(strndup(mark.data + 1, mark.len - 1)), *position, *key;
    uint64_t sum = strtoull(text, &position, 16);
    bool is_sound = *position == ' ' && sum == checksum(lines, span_of(position + 1));
    int64_t number = strtoll(position, &key, 10);

    if (is_sound && spool && key != position && *key == ' ')
        spool_set_mark(spool, key + 1, number);
    free(text);
    return is_sound;
}

void spool_strip_marks(struct buffer *text, struct spool *spool)
{
    struct span rest = buffer_span(text);
    size_t len = 0, start = 0, whole_len = 0;

    for (struct span line; (line = take_until(&rest, '\n')), take_char(&rest, '\n');) {
        if (take_peek(line) != '#') {
            memmove(buffer_data(text) + len, line.data, line.len + 1);
            len += line.len + 1;
            continue;
        }
        if (take_mark(spool, span_make(buffer_data(text) + start, len - start), line))
            whole_len = len;
        start = len;
    }
    buffer_truncate(text, whole_len);
}

struct spool_file *spool_list_file(struct spool *spool, int64_t number, const char *client)
{
    struct spool_file *file = memory_alloc(1, sizeof(*file));

    file->number = spool->last_number = number;
    snprintf(file->client, sizeof(file->client), "%s", client);
    snprintf(file->name, sizeof(file->name), SPOOL_NAME_FORMAT, number, client);
    DL_APPEND(spool->files, file);
    return file;
}

void spool_remove_file(struct spool *spool, struct spool_file *file)
{
    unlinkat(spool->folder, file->name, 0);
    spool->bytes -= file->bytes;
    DL_DELETE(spool->files, file);
    free(file);
}

int spool_save_state(struct spool *spool, struct cms_error *err)
{
    json_t *state =
        memory_require(json_pack("{sI ss* sI sO}", "sending", (json_int_t)spool->sending, "manager",
                                 spool->manager, "lost", (json_int_t)spool->lost, "marks", spool->marks));
    int result = disk_save(spool->folder, SPOOL_STATE, state, err);

    if (result == 0)
        spool->saved_lost = spool->lost;
    json_decref(state);
    return result;
}

static int load_state(struct spool *spool, struct cms_error *err)
{
    json_t *state = disk_load(spool->folder, SPOOL_STATE, err);

    if (!state)
        return -1;
    spool->sending = json_whole(state, "sending");
    spool->manager = memory_copy_text(json_text(state, "manager"));
    spool->lost = spool->saved_lost = json_whole(state, "lost");
    json_object_update(spool->marks, json_object_get(state, "marks"));
    json_decref(state);
    return 0;
}

static int recover_file(struct spool *spool, const char *name, struct cms_error *err)
{
    struct span rest = span_of(name);
    struct buffer text = { 0 };

    if (!take_text(&rest, "spool-"))
        return 0;
    struct span digits = take_while(&rest, ascii_is_digit);
    if (digits.len != 20 || !take_char(&rest, '-') || rest.len != DELIVERY_ID_SIZE - 1)
        return 0;
    struct spool_file *file = spool_list_file(spool, strtoll(digits.data, NULL, 10), rest.data);
    if (file->number < spool->sending) { /* it was delivered, and a power cut undid its removal */
        spool_remove_file(spool, file);
        return 0;
    }
    int result = disk_read(spool->folder, &text, "%s", name);
    if (result < 0)
        cms_error_set(err, errno, "cannot read the file '%s' in agent.dir: %m", name);
    spool->bytes += file->bytes = (int64_t)buffer_len(&text);
    spool_strip_marks(&text, spool);
    buffer_release(&text);
    return result;
}

int spool_recover(struct spool *spool, struct cms_error *err)
{
    struct dirent **entries;
    int result = 0;

    if (load_state(spool, err) < 0)
        return -1;
    int count = scandirat(spool->folder, ".", &entries, NULL, alphasort);
    if (count < 0)
        return cms_error_set(err, errno, "cannot list agent.dir: %m");
    for (int i = 0; i < count; i++) {
        if (result == 0)
            result = recover_file(spool, entries[i]->d_name, err);
        free(entries[i]);
    }
    free(entries);
    if (spool->last_number < spool->sending)
        spool->last_number = spool->sending;
    if (spool->lost < json_whole(spool->marks, KEY_TOLD))
        spool->lost = json_whole(spool->marks, KEY_TOLD);
    return result;
}
