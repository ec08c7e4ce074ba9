/* append.c - turns batches into frames at the end of the last segment. */
#include "logmgr/journal/internal.h"

#include "common/units.h"
#include "logmgr/journal/record_codec.h"
#include "server/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include <xxhash.h>

#define WRITE_RETRY_DELAY (100 * USEC_PER_MSEC)

enum {
    BATCH_MAX = 64 << 20
};

struct new_frame {
    struct frame_header header;
    struct span records, marks;
};

void journal_batch_add(struct journal_batch *batch, const struct record *record)
{
    record_encode(&batch->bytes, record);
    batch->count++;
}

void journal_batch_clear(struct journal_batch *batch)
{
    buffer_clear(&batch->bytes);
    batch->count = 0;
}

void journal_batch_release(struct journal_batch *batch)
{
    buffer_release(&batch->bytes);
    batch->count = 0;
}

static bool is_full(const struct journal *journal)
{
    return journal->unstored_bytes >= (uint64_t)journal->limits.max_size;
}

bool journal_has_room(struct journal *journal)
{
    pthread_mutex_lock(&journal->lock);
    bool room = !is_full(journal) && !journal->sync_failed &&
                (!journal->retry_at || clock_steady() >= journal->retry_at);
    pthread_mutex_unlock(&journal->lock);
    return room;
}

static void refuse_as_full(struct journal *journal, int64_t max_size, struct cms_error *err)
{
    struct buffer size = { 0 };

    units_add_size(&size, (uint64_t)max_size);
    cms_error_set(err, ENOSPC, "the journal is full: %s of records wait for the database or the parent",
                  buffer_text(&size));
    buffer_release(&size);
    outage_begin(&journal->full, err->text);
    journal->refusing = true;
    errno = ENOSPC;
}

/* The segment that takes the next frame, or NULL. */
static struct segment *find_room(struct journal *journal, const struct new_frame *frame,
                                 struct cms_error *err)
{
    pthread_mutex_lock(&journal->lock);
    bool broken = journal->sync_failed, full = frame->header.count && is_full(journal);
    int64_t max_size = journal->limits.max_size;
    if (broken)
        *err = journal->sync_error;
    else if (!full && segments_last(journal)->written.size >= segments_target_size(journal))
        segments_seal(journal);
    struct segment *segment = segments_last(journal);
    pthread_mutex_unlock(&journal->lock);

    if (broken)
        errno = EIO;
    else if (full)
        refuse_as_full(journal, max_size, err);
    return broken || full ? NULL : segment;
}

/* A file's header goes out with its first frame. Returns the new size, or -1 with errno. */
static int64_t write_frame(const struct journal *journal, const struct segment *segment, int fd,
                           const struct new_frame *frame)
{
    char headers[SEGMENT_HEADER_SIZE + FRAME_HEADER_SIZE];
    size_t start = segment->written.size ? SEGMENT_HEADER_SIZE : 0;
    struct iovec pieces[] = {
        { headers + start, sizeof(headers) - start },
        { (void *)frame->records.data, frame->records.len },
        { (void *)frame->marks.data, frame->marks.len },
    };
    uint64_t size = segment->written.size + pieces[0].iov_len + frame->records.len + frame->marks.len;

    if (start == 0)
        segment_header_encode(headers, &(struct segment_header){ journal->identity, segment->first,
                                                                 segment->previous_end, clock_now() });
    frame_header_encode(headers + SEGMENT_HEADER_SIZE, &frame->header, journal->identity.salt);
    return file_write(fd, pieces, ARRAY_SIZE(pieces), segment->written.size) < 0 ? -1 : (int64_t)size;
}

/* Takes back a frame that was written in part. Should even that fail, the next frame overwrites it. */
static void undo_write(struct journal *journal, const struct segment *segment, int fd)
{
    struct segment_name name = segment_name(segment->first);
    struct cms_error err;

    if (fd != segment->fd) {
        close(fd);
        folder_remove(&journal->folder, name.text, NULL);
    } else if (ftruncate(fd, (off_t)segment->written.size) < 0) {
        folder_fail(&journal->folder, "shorten", name.text, &err);
        report_limited("journal: %s", err.text);
    }
}

static int note_write_failure(struct journal *journal, int cause, const struct cms_error *err)
{
    bool disk_full = cause == ENOSPC || cause == EDQUOT;

    outage_begin(&journal->write_failure, err->text);
    journal->refusing = true;
    pthread_mutex_lock(&journal->lock);
    journal->retry_at = clock_steady() + WRITE_RETRY_DELAY;
    journal->disk_full = disk_full;
    keeper_call(journal);
    pthread_mutex_unlock(&journal->lock);
    errno = disk_full || cause == EFBIG ? ENOSPC : cause;
    return -1;
}

static void publish(struct journal *journal, struct segment *segment, int fd, struct extent written)
{
    int64_t created = segment->fd < 0 ? clock_now() : 0;

    pthread_mutex_lock(&journal->lock);
    if (segment->fd < 0) {
        segment->fd = fd;
        segment->created = segment->modified = created;
    }
    if (written.end > segment->written.end)
        journal->unstored_bytes += written.size - segment->written.size;
    segment->written = written;
    journal->frames_written++;
    journal->retry_at = 0;
    journal->disk_full = false;
    syncer_call(journal);
    /* A journal that hovers at its limit is one outage. */
    bool relieved = journal->refusing && journal->unstored_bytes < (uint64_t)journal->limits.max_size / 2;
    pthread_mutex_unlock(&journal->lock);

    if (journal->refusing)
        outage_end(&journal->write_failure);
    if (relieved) {
        outage_end(&journal->full);
        journal->refusing = false;
    }
}

static int append_frame(struct journal *journal, struct new_frame *frame, struct cms_error *err)
{
    struct segment *segment = find_room(journal, frame, err);

    if (!segment)
        return -1;
    int fd = segment->fd;
    if (fd < 0)
        fd = folder_open_file(&journal->folder, segment_name(segment->first).text, O_RDWR | O_CREAT | O_TRUNC,
                              err);
    if (fd < 0)
        return note_write_failure(journal, errno, err);
    frame->header.first = segment->written.end;
    int64_t size = write_frame(journal, segment, fd, frame);
    if (size < 0) {
        int cause = errno;
        folder_fail(&journal->folder, "write", segment_name(segment->first).text, err);
        undo_write(journal, segment, fd);
        return note_write_failure(journal, cause, err);
    }
    marks_apply(&journal->marks, frame->marks);
    publish(journal, segment, fd,
            (struct extent){ (uint64_t)size, frame->header.first + frame->header.count });
    return 0;
}

static struct new_frame make_frame(const struct journal_batch *batch, struct span marks)
{
    struct span records = buffer_span(&batch->bytes);

    return (struct new_frame){
        .header = { .count = batch->count,
                    .records_len = (uint32_t)records.len,
                    .marks_len = marks.len,
                    .checksum = frame_checksum(XXH3_64bits(records.data, records.len), marks) },
        .records = records,
        .marks = marks,
    };
}

static int check_limits(const struct journal_batch *batch, const struct journal_mark *mark,
                        struct cms_error *err)
{
    memory_require_buffer(&batch->bytes);
    if (buffer_len(&batch->bytes) > BATCH_MAX)
        return cms_error_set(err, E2BIG, "a batch of records may take at most %d MiB", BATCH_MAX >> 20);
    if (mark && (mark->key.len > MARK_PART_MAX || mark->bytes.len > MARK_PART_MAX))
        return cms_error_set(err, E2BIG, "a mark's key and bytes may take at most %d bytes each",
                             MARK_PART_MAX);
    return 0;
}

int journal_append(struct journal *journal, struct journal_batch *batch, const struct journal_mark *mark,
                   uint64_t *end, struct cms_error *err)
{
    struct buffer encoded_mark = { 0 };
    struct cms_error unwanted;
    int result = 0;

    if (check_limits(batch, mark, err) < 0)
        return -1;
    if (mark)
        mark_encode(&encoded_mark, mark, clock_now());
    struct new_frame frame = make_frame(batch, buffer_span(&encoded_mark));

    pthread_mutex_lock(&journal->append_lock);
    if (mark && marks_is_repeat(&journal->marks, mark))
        result = 1;
    else if (mark || batch->count)
        result = append_frame(journal, &frame, err ? err : &unwanted);
    if (end && result >= 0)
        *end = journal_end(journal);
    pthread_mutex_unlock(&journal->append_lock);

    buffer_release(&encoded_mark);
    if (result >= 0)
        journal_batch_clear(batch);
    return result;
}

void journal_visit_marks(struct journal *journal, const char *prefix,
                         void (*visit)(struct span key, struct span bytes, void *context), void *context)
{
    pthread_mutex_lock(&journal->append_lock);
    marks_visit(&journal->marks, prefix, visit, context);
    pthread_mutex_unlock(&journal->append_lock);
}
