#include "logmgr/relay/outbox.h"

#include "common/clock.h"
#include "logmgr/relay/wire.h"
#include "server/memory.h"
#include "server/report.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/param.h>
#include <unistd.h>

enum {
    BODY_MAX = 2 * WIRE_BATCH_BYTES
};

struct outbox {
    struct journal *journal;
    struct folder folder;
    struct journal_reader *reader; /* at waybill.next */

    pthread_mutex_t lock; /* for the rest */
    struct waybill waybill;
    struct journal_batch records;
    uint64_t forwarded, forwarded_bytes, gaps;
    uint64_t last_gap_end; /* a batch that did not arrive is read again */
};

struct file_name {
    char text[32];
};

/* A channel has one parcel at a time, so a crash leaves at most one stray file for each. */
static struct file_name parked_name(const struct parcel *parcel)
{
    struct file_name name;

    snprintf(name.text, sizeof(name.text), "%016" PRIx64 ".batch", parcel->channel);
    return name;
}

static void release_journal(struct outbox *outbox)
{
    const struct waybill *waybill = &outbox->waybill;
    uint64_t needed = waybill->next;

    for (size_t i = 0; i < waybill->parcel_count; i++)
        if (!waybill->parcels[i].is_parked)
            needed = MIN(needed, waybill->parcels[i].from);
    journal_set_stored(outbox->journal, needed);
}

/* After a failure the file is behind, which at worst makes a restart ask a parent again. */
static void save(struct outbox *outbox)
{
    struct cms_error err;

    if (waybill_save(&outbox->folder, &outbox->waybill, &err) < 0)
        report_limited("relay: %s", err.text);
    else
        release_journal(outbox);
}

static void rewind_to(struct outbox *outbox, uint64_t position)
{
    if (outbox->reader)
        journal_reader_close(outbox->reader);
    outbox->reader = journal_reader_open(outbox->journal, position);
    outbox->waybill.next = position;
}

struct outbox *outbox_open(struct journal *journal, const char *journal_dir, struct cms_error *err)
{
    struct outbox *outbox = memory_alloc(1, sizeof(*outbox));
    struct buffer path = { 0 };

    outbox->journal = journal;
    pthread_mutex_init(&outbox->lock, NULL);
    buffer_printf(&path, "%s/outbox", journal_dir);
    int result = folder_open(&outbox->folder, buffer_text(&path), "the outbox", "cms-logmgrd", err);
    buffer_release(&path);
    if (result < 0 || waybill_load(&outbox->folder, journal_id(journal), &outbox->waybill, err) < 0) {
        outbox_close(outbox);
        return NULL;
    }
    /* A copy of a folder in use may have a waybill that is ahead of its segments. */
    rewind_to(outbox, MIN(outbox->waybill.next, journal_run_start(journal)));
    release_journal(outbox);
    return outbox;
}

void outbox_close(struct outbox *outbox)
{
    if (!outbox)
        return;
    if (outbox->reader)
        journal_reader_close(outbox->reader);
    journal_batch_release(&outbox->records);
    folder_close(&outbox->folder);
    free(outbox);
}

void outbox_wait(struct outbox *outbox, int64_t deadline)
{
    journal_reader_wait(outbox->reader, deadline);
}

static void note_gap(struct outbox *outbox, uint64_t end, const char *cause)
{
    if (end == outbox->last_gap_end)
        return;
    report("records were lost before they were forwarded: %s", cause);
    outbox->last_gap_end = end;
    outbox->gaps++;
}

/* Reads the records before end, up to the size of a batch. */
static int gather(struct outbox *outbox, struct journal_reader *reader, uint64_t end,
                  struct outbox_batch *batch, struct cms_error *err)
{
    struct journal_batch *records = &outbox->records;
    struct record record;

    journal_batch_clear(records);
    while (journal_reader_position(reader) < end && buffer_len(&records->bytes) < WIRE_BATCH_BYTES) {
        enum journal_read got = journal_read(reader, &record, err);
        if (got == JOURNAL_ERROR)
            return -1;
        if (got == JOURNAL_IDLE)
            break;
        if (got == JOURNAL_GAP) {
            note_gap(outbox, journal_reader_position(reader), err->text);
        } else if (journal_reader_position(reader) <= end) {
            if (!records->count)
                batch->parcel.received = (uint64_t)record.received;
            journal_batch_add(records, &record);
        }
    }
    memory_require_buffer(&records->bytes);
    batch->parcel.records = records->count;
    batch->is_full = buffer_len(&records->bytes) >= WIRE_BATCH_BYTES;
    return 0;
}

static int cut(struct outbox *outbox, struct outbox_batch *batch, struct cms_error *err)
{
    struct waybill *waybill = &outbox->waybill;

    if (waybill->parcel_count == WAYBILL_PARCELS)
        return cms_error_set(err, EBUSY, "too many batches wait for their parents");
    if (gather(outbox, outbox->reader, UINT64_MAX, batch, err) < 0)
        return -1;
    waybill->next = batch->parcel.end = journal_reader_position(outbox->reader);
    if (!batch->parcel.records)
        return 0;
    /* By the clock, so that the numbers still rise after the folder was replaced by an old copy. */
    waybill->last_number = batch->parcel.number = MAX(waybill->last_number + 1, (uint64_t)clock_now());
    waybill->parcels[waybill->parcel_count++] = batch->parcel;
    if (waybill_save(&outbox->folder, waybill, err) < 0) {
        waybill->parcel_count--;
        return -1;
    }
    wire_pack(buffer_span(&outbox->records.bytes), &batch->body);
    return 1;
}

int outbox_cut(struct outbox *outbox, uint64_t channel, struct outbox_batch *batch, struct cms_error *err)
{
    pthread_mutex_lock(&outbox->lock);
    batch->parcel = (struct parcel){ .channel = channel, .from = outbox->waybill.next };
    int result = cut(outbox, batch, err);
    if (result < 0)
        rewind_to(outbox, batch->parcel.from);
    pthread_mutex_unlock(&outbox->lock);
    return result;
}

static int read_parked(struct outbox *outbox, struct outbox_batch *batch, struct cms_error *err)
{
    struct file_name name = parked_name(&batch->parcel);
    int fd = folder_open_file(&outbox->folder, name.text, O_RDONLY, err);

    if (fd < 0)
        return -1;
    buffer_clear(&batch->body);
    ssize_t len = file_read(fd, memory_require(buffer_reserve(&batch->body, BODY_MAX)), BODY_MAX, 0);
    if (len < 0)
        folder_fail(&outbox->folder, "read", name.text, err);
    close(fd);
    if (len < 0)
        return -1;
    buffer_commit(&batch->body, (size_t)len);
    if (wire_unpack(buffer_span(&batch->body), &outbox->records.bytes, err) == 0)
        return 0;
    folder_blame(&outbox->folder, name.text, err);
    errno = ENOENT;
    return -1;
}

static int load(struct outbox *outbox, struct outbox_batch *batch, struct cms_error *err)
{
    if (batch->parcel.is_parked) {
        int result = read_parked(outbox, batch, err);
        if (result == 0 || errno != ENOENT)
            return result;
        report_limited("relay: %s; reading that batch from the journal", err->text);
    }
    struct journal_reader *reader = journal_reader_open(outbox->journal, batch->parcel.from);
    int result = gather(outbox, reader, batch->parcel.end, batch, err);
    journal_reader_close(reader);
    if (result == 0)
        wire_pack(buffer_span(&outbox->records.bytes), &batch->body);
    return result;
}

int outbox_load(struct outbox *outbox, struct outbox_batch *batch, struct cms_error *err)
{
    pthread_mutex_lock(&outbox->lock);
    int result = load(outbox, batch, err);
    pthread_mutex_unlock(&outbox->lock);
    return result;
}

static struct parcel *find(struct waybill *waybill, const struct outbox_batch *batch)
{
    struct parcel *parcel = waybill->parcels;

    while (parcel->number != batch->parcel.number)
        parcel++;
    return parcel;
}

static void strike_off(struct outbox *outbox, const struct outbox_batch *batch)
{
    struct waybill *waybill = &outbox->waybill;
    struct parcel *parcel = find(waybill, batch), *last = &waybill->parcels[--waybill->parcel_count];

    memmove(parcel, parcel + 1, (size_t)(last - parcel) * sizeof(*parcel));
    save(outbox);
}

void outbox_delivered(struct outbox *outbox, const struct outbox_batch *batch)
{
    pthread_mutex_lock(&outbox->lock);
    outbox->forwarded += batch->parcel.records;
    outbox->forwarded_bytes += buffer_len(&batch->body);
    strike_off(outbox, batch);
    if (batch->parcel.is_parked)
        folder_remove(&outbox->folder, parked_name(&batch->parcel).text, NULL);
    pthread_mutex_unlock(&outbox->lock);
}

void outbox_return(struct outbox *outbox, const struct outbox_batch *batch)
{
    pthread_mutex_lock(&outbox->lock);
    rewind_to(outbox, batch->parcel.from);
    strike_off(outbox, batch);
    pthread_mutex_unlock(&outbox->lock);
}

static int write_parked(const struct folder *folder, const struct outbox_batch *batch, struct cms_error *err)
{
    struct file_name name = parked_name(&batch->parcel);
    struct iovec body = { buffer_data(&batch->body), buffer_len(&batch->body) };
    int fd = folder_open_file(folder, name.text, O_WRONLY | O_CREAT | O_TRUNC, err);

    if (fd < 0)
        return -1;
    int result = file_write(fd, &body, 1, 0) < 0 || fsync(fd) < 0
                     ? folder_fail(folder, "write", name.text, err)
                     : folder_sync(folder, err);
    close(fd);
    return result;
}

/* If this fails, the journal keeps the records instead. */
void outbox_park(struct outbox *outbox, struct outbox_batch *batch)
{
    struct cms_error err;

    if (batch->parcel.is_parked)
        return;
    if (write_parked(&outbox->folder, batch, &err) < 0) {
        report_limited("relay: %s", err.text);
        return;
    }
    pthread_mutex_lock(&outbox->lock);
    find(&outbox->waybill, batch)->is_parked = batch->parcel.is_parked = true;
    save(outbox);
    pthread_mutex_unlock(&outbox->lock);
}

size_t outbox_list(struct outbox *outbox, struct parcel parcels[WAYBILL_PARCELS])
{
    pthread_mutex_lock(&outbox->lock);
    size_t count = outbox->waybill.parcel_count;
    memcpy(parcels, outbox->waybill.parcels, count * sizeof(*parcels));
    pthread_mutex_unlock(&outbox->lock);
    return count;
}

uint64_t outbox_count_waiting(struct outbox *outbox)
{
    pthread_mutex_lock(&outbox->lock);
    uint64_t next = outbox->waybill.next;
    pthread_mutex_unlock(&outbox->lock);
    return journal_count_after(outbox->journal, next);
}

static int64_t arrival_after(struct journal *journal, uint64_t position, int64_t if_none)
{
    struct journal_reader *reader = journal_reader_open(journal, position);
    struct record record;
    struct cms_error err;
    int64_t arrival = journal_read(reader, &record, &err) == JOURNAL_RECORD ? record.received : if_none;

    journal_reader_close(reader);
    return arrival;
}

void outbox_add_status(struct outbox *outbox, json_t *status)
{
    pthread_mutex_lock(&outbox->lock);
    const struct waybill waybill = outbox->waybill;
    json_object_update_new(status,
                           json_pack("{sI sI sI}", "forwarded", (json_int_t)outbox->forwarded, "bytes",
                                     (json_int_t)outbox->forwarded_bytes, "gaps", (json_int_t)outbox->gaps));
    pthread_mutex_unlock(&outbox->lock);

    uint64_t lag = journal_count_after(outbox->journal, waybill.next);
    int64_t now = clock_now(), since = lag ? arrival_after(outbox->journal, waybill.next, now) : now;
    for (size_t i = 0; i < waybill.parcel_count; i++) {
        lag += waybill.parcels[i].records;
        since = MIN(since, (int64_t)waybill.parcels[i].received);
    }
    json_object_set_new(status, "lag_records", json_integer((json_int_t)lag));
    json_object_set_new(status, "lag_seconds", json_integer(MAX(now - since, 0) / USEC_PER_SEC));
}
