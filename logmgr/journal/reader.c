/* reader.c - follows the synced frames from a position.
 * A gap is known by the numbers alone: whenever the next record's is not the reader's position, and the
 * segments' headers do not explain the step, something was lost. */
#include "logmgr/journal/internal.h"

#include "logmgr/journal/record_codec.h"
#include "logmgr/journal/scanner.h"
#include "server/memory.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/param.h>

struct journal_reader {
    struct journal *journal;
    uint64_t position;
    bool beyond_end; /* was opened there, and has not said so yet */
    bool woken;      /* under the journal's lock */

    uint64_t segment;   /* the first position of the segment that it is in, or 0 */
    uint64_t start;     /* the offset to begin at, once the file is open */
    struct extent safe; /* how much of that segment was synced at the last look */
    struct scanner scanner;

    /* The rest of the present frame */
    uint64_t number, end_number;
    uint64_t offset, end_offset;
    struct span bytes; /* from offset on, as far as the scanner holds them */
};

/* The outcome of a step towards the next record. */
enum step {
    STEP_IDLE = JOURNAL_IDLE,
    STEP_GAP = JOURNAL_GAP,
    STEP_ERROR = JOURNAL_ERROR,
    STEP_ON,
};

struct journal_reader *journal_reader_open(struct journal *journal, uint64_t position)
{
    struct journal_reader *reader = memory_alloc(1, sizeof(*reader));

    reader->journal = journal;
    reader->position = position;
    reader->beyond_end = position > journal_end(journal);
    return reader;
}

void journal_reader_close(struct journal_reader *reader)
{
    if (reader)
        scanner_close(&reader->scanner);
    free(reader);
}

uint64_t journal_reader_position(const struct journal_reader *reader)
{
    return reader->position;
}

static enum step skip_damage(struct journal_reader *reader, uint64_t position, struct cms_error *err)
{
    struct journal *journal = reader->journal;
    uint64_t lost = position - reader->position;

    pthread_mutex_lock(&journal->lock);
    journal->damaged_reads++;
    pthread_mutex_unlock(&journal->lock);
    reader->position = position;
    cms_error_set(err, EIO, "%" PRIu64 " %s lost: %s/%s is damaged or missing", lost,
                  lost == 1 ? "record is" : "records are", journal->folder.path,
                  segment_name(reader->segment).text);
    return STEP_GAP;
}

/* The segment that holds the reader's next record, or will. */
static const struct segment *find_segment(const struct journal_reader *reader)
{
    const struct journal *journal = reader->journal;
    const struct segment *segment = segments_find(journal, MIN(reader->position, journal->syncing->first));

    return segment != journal->syncing && reader->position >= segment->synced.end ? segment->next : segment;
}

static enum step enter(struct journal_reader *reader, const struct segment *segment, struct cms_error *err)
{
    bool missed = reader->position && reader->position < segment->previous_end;

    scanner_close(&reader->scanner);
    reader->segment = segment->first;
    reader->safe = segment->synced;
    reader->position = MAX(reader->position, segment->first);
    /* A new tail need not look through the segment. */
    reader->start =
        MAX(reader->position >= segment->synced.end ? segment->synced.size : 0, SEGMENT_HEADER_SIZE);
    if (!missed)
        return STEP_ON;
    cms_error_set(err, ENOENT, "the journal no longer holds the records that follow this position");
    return STEP_GAP;
}

/* For a reader that has used up what it knew to be synced, or whose segment may be gone. */
static enum step look_again(struct journal_reader *reader, struct cms_error *err)
{
    struct journal *journal = reader->journal;

    pthread_mutex_lock(&journal->lock);
    struct segment segment = *find_segment(reader);
    pthread_mutex_unlock(&journal->lock);
    if (segment.first != reader->segment)
        return enter(reader, &segment, err);
    reader->safe = segment.synced;
    return reader->position < reader->safe.end ? STEP_ON : STEP_IDLE;
}

static enum step open_file(struct journal_reader *reader, struct cms_error *err)
{
    struct journal *journal = reader->journal;
    uint64_t wanted = reader->segment;

    if (scanner_open(&reader->scanner, &journal->folder, segment_name(wanted).text, journal->identity.salt,
                     err) == 0) {
        reader->scanner.offset = reader->start;
        return STEP_ON;
    }
    if (errno != ENOENT)
        return STEP_ERROR;
    enum step step = look_again(reader, err); /* the keeper may have been quicker than we */
    return reader->segment == wanted ? skip_damage(reader, reader->safe.end, err) : step;
}

static enum step next_frame(struct journal_reader *reader, struct cms_error *err)
{
    struct frame frame;

    reader->scanner.limit = reader->safe.size;
    int found = scanner_next(&reader->scanner, reader->position, &frame, err);
    if (found <= 0)
        return found < 0 ? STEP_ERROR : skip_damage(reader, reader->safe.end, err);
    reader->number = frame.header.first;
    reader->end_number = frame.header.first + frame.header.count;
    reader->offset = frame.records_offset;
    reader->end_offset = frame.records_offset + frame.header.records_len;
    reader->bytes = span_of(NULL);
    return reader->number > reader->position ? skip_damage(reader, reader->number, err) : STEP_ON;
}

/* For when reader->bytes does not start with a whole record. */
static enum step read_more_of_frame(struct journal_reader *reader, struct cms_error *err)
{
    uint64_t left = reader->end_offset - reader->offset;
    size_t had = reader->bytes.len;

    reader->bytes = span_of(NULL);
    if (scanner_view(&reader->scanner, reader->offset, MIN(left, SCANNER_READ_SIZE), &reader->bytes, err) < 0)
        return STEP_ERROR;
    reader->bytes.len = MIN(reader->bytes.len, left);
    if (reader->bytes.len > had)
        return STEP_ON;
    reader->number = reader->end_number;
    return skip_damage(reader, reader->end_number, err);
}

static enum step advance(struct journal_reader *reader, struct cms_error *err)
{
    if (reader->number < reader->end_number)
        return read_more_of_frame(reader, err);
    if (reader->beyond_end) {
        /* The folder is an old copy. What it held then, the reader has had; this run's records it has not. */
        reader->beyond_end = false;
        reader->position = reader->journal->run_start;
        cms_error_set(err, ERANGE,
                      "the position lies beyond the end of the journal, which may have been restored");
        return STEP_GAP;
    }
    if (reader->position >= reader->safe.end)
        return look_again(reader, err);
    return reader->scanner.folder ? next_frame(reader, err) : open_file(reader, err);
}

enum journal_read journal_read(struct journal_reader *reader, struct record *record, struct cms_error *err)
{
    enum step step;

    do {
        size_t before = reader->bytes.len;
        while (reader->number < reader->end_number && record_decode(&reader->bytes, record)) {
            reader->offset += before - reader->bytes.len;
            before = reader->bytes.len;
            if (reader->number++ == reader->position) {
                reader->position++;
                return JOURNAL_RECORD;
            }
        }
    } while ((step = advance(reader, err)) == STEP_ON);
    if (step == STEP_IDLE)
        scanner_rest(&reader->scanner);
    return (enum journal_read)step;
}

void journal_reader_wait(struct journal_reader *reader, int64_t deadline)
{
    struct journal *journal = reader->journal;

    pthread_mutex_lock(&journal->lock);
    while (!reader->woken && !reader->beyond_end && reader->position >= journal->syncing->synced.end)
        if (clock_wait(&journal->readable, &journal->lock, deadline) != 0)
            break;
    reader->woken = false;
    pthread_mutex_unlock(&journal->lock);
}

void journal_reader_wake(struct journal_reader *reader)
{
    struct journal *journal = reader->journal;

    pthread_mutex_lock(&journal->lock);
    reader->woken = true;
    pthread_cond_broadcast(&journal->readable);
    pthread_mutex_unlock(&journal->lock);
}
