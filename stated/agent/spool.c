#include "common/clock.h"
#include "common/fields.h"
#include "common/record_json.h"
#include "server/folder.h"
#include "server/memory.h"
#include "server/report.h"
#include "server/switchboard_report.h"
#include "stated/agent/disk.h"
#include "stated/agent/spool_private.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <syslog.h>
#include <unistd.h>

#include <utlist.h>

enum {
    BATCH_BYTES = 256 << 10,
    KEY_SIZE = 160
};

static void seal(struct spool *spool)
{
    if (spool->fd >= 0)
        close(spool->fd);
    spool->fd = -1;
}

static int begin_file(struct spool *spool)
{
    struct spool_file *file = spool_list_file(spool, spool->last_number + 1, spool->client);

    spool->fd = openat(spool->folder, file->name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (spool->fd >= 0 && fsync(spool->folder) == 0)
        return 0;
    int cause = errno;
    seal(spool);
    spool_remove_file(spool, file);
    errno = cause;
    return -1;
}

static int write_addition(struct spool *spool, struct span lines, struct span mark)
{
    if (spool->fd < 0 && begin_file(spool) < 0)
        return -1;
    struct spool_file *file = spool->files->prev;
    struct iovec pieces[] = { { (void *)lines.data, lines.len }, { (void *)mark.data, mark.len } };
    if (file_write(spool->fd, pieces, ARRAY_SIZE(pieces), (uint64_t)file->bytes) < 0 ||
        fdatasync(spool->fd) < 0) {
        int cause = errno;
        if (ftruncate(spool->fd, file->bytes) < 0)
            report_limited("cannot undo a write to %s: %s", file->name, strerror(errno));
        seal(spool);
        if (!file->bytes)
            spool_remove_file(spool, file);
        errno = cause;
        return -1;
    }
    file->bytes += (int64_t)(lines.len + mark.len);
    spool->bytes += (int64_t)(lines.len + mark.len);
    if (file->bytes >= BATCH_BYTES)
        seal(spool);
    pthread_cond_signal(&spool->changed);
    return 0;
}

static int add(struct spool *spool, const struct spool_addition *addition, struct cms_error *err)
{
    int64_t room = addition->is_users ? spool->max_bytes / 4 * 3 : spool->max_bytes;
    char key[KEY_SIZE], position[KEY_SIZE + 32] = "", mark[sizeof(position) + 32];

    if (addition->key) {
        snprintf(key, sizeof(key), "%s%s", addition->is_pinned ? (char[]){ PINNED_PREFIX, 0 } : "",
                 addition->key);
        if (addition->number <= json_whole(spool->marks, key))
            return 0;
        snprintf(position, sizeof(position), "%" PRId64 " %s", addition->number, key);
    }
    spool_format_mark(mark, sizeof(mark), addition->lines, position);
    int64_t size = (int64_t)(addition->lines.len + strlen(mark));
    if (size > room || size > SPOOL_ADDITION_MAX)
        return cms_error_set(err, EFBIG,
                             "too much at once for the agent's spool: send fewer lines at a time");
    if (spool->bytes + size > room)
        cms_error_set(&spool->trouble, 0,
                      "the agent's spool is full, as the manager has not taken its records");
    else if (write_addition(spool, addition->lines, span_of(mark)) < 0)
        cms_error_set(&spool->trouble, 0, "the agent cannot write its spool: %m");
    else
        spool->trouble.text[0] = '\0';
    if (spool->trouble.text[0])
        return cms_error_set(err, ENOSPC, "%s", spool->trouble.text);
    if (addition->key)
        spool_set_mark(spool, key, addition->number);
    return 0;
}

static void tell_losses(struct spool *spool)
{
    int64_t untold = spool->lost - json_whole(spool->marks, KEY_TOLD);
    struct buffer line = { 0 };

    if (untold <= 0)
        return;
    spool_encode_loss(spool, &line, "spool", untold,
                      "the agent's spool had no room, or the manager refused them");
    add(spool,
        &(struct spool_addition){ .lines = buffer_span(&line), .key = KEY_TOLD, .number = spool->lost },
        NULL);
    buffer_release(&line);
}

static void release(struct spool *spool)
{
    struct spool_file *file, *next;

    seal(spool);
    DL_FOREACH_SAFE (spool->files, file, next)
        free(file);
    json_decref(spool->marks);
    free(spool->manager);
    pthread_cond_destroy(&spool->changed);
    pthread_mutex_destroy(&spool->lock);
    free(spool);
}

struct spool *spool_open(int folder, const char *node, int64_t max_bytes, struct cms_error *err)
{
    struct spool *spool = memory_alloc(1, sizeof(*spool));

    *spool = (struct spool){ .folder = folder, .node = node, .max_bytes = max_bytes, .fd = -1 };
    spool->marks = memory_require(json_object());
    pthread_mutex_init(&spool->lock, NULL);
    pthread_cond_init(&spool->changed, NULL);
    if (delivery_draw_id(spool->client, err) < 0 || spool_recover(spool, err) < 0) {
        release(spool);
        return NULL;
    }
    tell_losses(spool);
    return spool;
}

void spool_close(struct spool *spool)
{
    struct cms_error err;

    if (!spool)
        return;
    if ((spool->is_unsaved || spool->lost != spool->saved_lost) && spool_save_state(spool, &err) < 0)
        report("%s", err.text);
    release(spool);
}

int spool_add(struct spool *spool, const struct spool_addition *addition, struct cms_error *err)
{
    pthread_mutex_lock(&spool->lock);
    int result = add(spool, addition, err);
    spool->refused += result < 0 && addition->is_users;
    pthread_mutex_unlock(&spool->lock);
    return result;
}

int64_t spool_pinned_mark(struct spool *spool, const char *key)
{
    char pinned[KEY_SIZE];

    snprintf(pinned, sizeof(pinned), "%c%s", PINNED_PREFIX, key);
    pthread_mutex_lock(&spool->lock);
    int64_t number = json_whole(spool->marks, pinned);
    pthread_mutex_unlock(&spool->lock);
    return number;
}

void spool_encode(const struct spool *spool, struct buffer *lines, const struct record *record)
{
    struct record own = *record;

    own.host = span_of(spool->node);
    own.received = record->received ? record->received : clock_now();
    if (own.time == RECORD_NO_TIME)
        own.time = own.received;
    record_add_json_line(lines, &own);
    memory_require_buffer(lines);
}

void spool_encode_for_user(const struct spool *spool, struct buffer *lines, const struct record *record,
                           int64_t uid)
{
    spool_encode(spool, lines, record);
    buffer_truncate(lines, buffer_len(lines) - strlen("}\n"));
    buffer_printf(lines, ",\"for_uid\":%jd}\n", (intmax_t)uid);
}

void spool_encode_loss(const struct spool *spool, struct buffer *lines, const char *what, int64_t count,
                       const char *cause)
{
    struct buffer fields = { 0 }, message = { 0 };
    struct record record = RECORD_INIT;

    buffer_add_number(&message, (uint64_t)count);
    fields_add(&fields, span_of("what"), span_of(what));
    fields_add(&fields, span_of("lost"), buffer_span(&message));
    buffer_printf(&message, " %s lost: %s", count == 1 ? "record was" : "records were", cause);
    record.source = SOURCE_MONITOR;
    record.priority = LOG_DAEMON | LOG_WARNING;
    record.program = span_of("cms-agent");
    record.type = span_of("agent.lost");
    record.fields = buffer_span(&fields);
    record.message = buffer_span(&message);
    spool_encode(spool, lines, &record);
    buffer_release(&fields);
    buffer_release(&message);
}

void spool_add_record(struct spool *spool, const struct record *record)
{
    struct buffer line = { 0 };
    struct cms_error err;

    spool_encode(spool, &line, record);
    pthread_mutex_lock(&spool->lock);
    tell_losses(spool);
    if (add(spool, &(struct spool_addition){ .lines = buffer_span(&line) }, &err) < 0) {
        report_limited("a record is lost: %s", err.text);
        spool->lost++;
        spool_save_state(spool, NULL);
    }
    pthread_mutex_unlock(&spool->lock);
    buffer_release(&line);
}

bool spool_take(struct spool *spool, struct spool_batch *batch)
{
    pthread_mutex_lock(&spool->lock);
    while (!spool->files && !spool->is_interrupted)
        pthread_cond_wait(&spool->changed, &spool->lock);
    const struct spool_file *file = spool->is_interrupted ? NULL : spool->files;
    if (file && !file->next)
        seal(spool);
    buffer_clear(&batch->manager);
    if (file && file->number == spool->sending)
        buffer_add_span(&batch->manager, span_of(spool->manager));
    pthread_mutex_unlock(&spool->lock);
    if (!file)
        return false;
    batch->number = file->number;
    memcpy(batch->client, file->client, sizeof(batch->client));
    batch->errnum = disk_read(spool->folder, &batch->lines, "%s", file->name) < 0 ? errno : 0;
    spool_strip_marks(&batch->lines, NULL);
    return true;
}

int spool_announce(struct spool *spool, const struct spool_batch *batch, const char *manager,
                   struct cms_error *err)
{
    pthread_mutex_lock(&spool->lock);
    spool->sending = batch->number;
    free(spool->manager);
    spool->manager = memory_copy_text(manager);
    int result = spool_save_state(spool, err);
    /* If the spool has filled the disk, only sending makes room. */
    spool->is_unsaved = result < 0 && (errno == ENOSPC || errno == EDQUOT);
    result = spool->is_unsaved ? 0 : result;
    pthread_mutex_unlock(&spool->lock);
    return result;
}

void spool_finish(struct spool *spool, int64_t lost)
{
    pthread_mutex_lock(&spool->lock);
    spool_remove_file(spool, spool->files);
    spool->trouble.text[0] = '\0';
    spool->lost += lost;
    if (spool->is_unsaved) /* the batch's marks have gone with it */
        spool->is_unsaved = spool_save_state(spool, NULL) < 0;
    if (!lost) /* or a manager that refuses everything would be sent notice after notice */
        tell_losses(spool);
    pthread_mutex_unlock(&spool->lock);
}

void spool_interrupt(struct spool *spool)
{
    pthread_mutex_lock(&spool->lock);
    spool->is_interrupted = true;
    pthread_cond_signal(&spool->changed);
    pthread_mutex_unlock(&spool->lock);
}

bool spool_await(struct spool *spool, int64_t deadline)
{
    pthread_mutex_lock(&spool->lock);
    while (!spool->files && !spool->is_interrupted && clock_steady() < deadline)
        clock_wait(&spool->changed, &spool->lock, deadline);
    bool has_batch = spool->files;
    pthread_mutex_unlock(&spool->lock);
    return has_batch;
}

void spool_add_status(struct spool *spool, json_t *status, json_t *problems)
{
    pthread_mutex_lock(&spool->lock);
    json_object_set_new(status, "spool",
                        json_pack("{sIsIsIsI}", "bytes", (json_int_t)spool->bytes, "max_bytes",
                                  (json_int_t)spool->max_bytes, "lost", (json_int_t)spool->lost, "refused",
                                  (json_int_t)spool->refused));
    if (spool->trouble.text[0])
        report_add_problem(problems, "records are refused", spool->trouble.text);
    pthread_mutex_unlock(&spool->lock);
}
