/* recovery.c - learns what the folder holds after any kind of stop, and begins a new epoch.
 * Most segments are known from their headers alone. Only the newest are read through, for their marks. */
#include "logmgr/journal/internal.h"

#include "logmgr/journal/marks_file.h"
#include "logmgr/journal/scanner.h"
#include "logmgr/journal/state_file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/param.h>
#include <sys/random.h>
#include <unistd.h>

#define UNKNOWN_END UINT64_MAX /* the previous_end of a segment whose header is damaged */

enum {
    EPOCH_MAX = (1 << (63 - EPOCH_SHIFT)) - 2,
    EPOCHS_SKIPPED_WITHOUT_STATE = 1024, /* later runs may have left no segment */
};

static int is_segment(const struct dirent *entry)
{
    uint64_t first;

    return segment_name_parse(entry->d_name, &first);
}

static int by_name(const struct dirent **a, const struct dirent **b)
{
    return strcmp((*a)->d_name, (*b)->d_name);
}

static int adopt_header(struct journal *journal, struct segment *segment, const struct segment_header *header,
                        struct cms_error *err)
{
    if (!journal->identity.id)
        journal->identity = header->identity;
    if (header->identity.id != journal->identity.id || header->first != segment->first) {
        cms_error_set(err, EINVAL, "it belongs to another journal or was renamed; move it away");
        return folder_blame(&journal->folder, segment_name(segment->first).text, err);
    }
    segment->previous_end = header->previous_end;
    segment->created = header->created;
    return 0;
}

static int add_segment(struct journal *journal, const char *name, struct cms_error *err)
{
    struct segment_header header;
    struct scanner scanner;
    uint64_t first;

    segment_name_parse(name, &first);
    if (scanner_open(&scanner, &journal->folder, name, 0, err) < 0)
        return -1;
    struct segment *segment = segments_add(journal, first, UNKNOWN_END);
    segment->written.size = scanner.limit;
    segment->created = clock_now();
    int sound = scanner_read_header(&scanner, &header, err);
    scanner_close(&scanner);
    return sound > 0 ? adopt_header(journal, segment, &header, err) : sound;
}

static int list_segments(struct journal *journal, struct cms_error *err)
{
    struct dirent **entries;
    int count = scandirat(journal->folder.fd, ".", &entries, is_segment, by_name);
    int result = 0;

    if (count < 0)
        return folder_fail(&journal->folder, "list", "", err);
    for (int i = 0; i < count; i++) {
        if (result == 0)
            result = add_segment(journal, entries[i]->d_name, err);
        free(entries[i]);
    }
    free(entries);
    return result;
}

static int make_identity(struct journal_identity *identity, struct cms_error *err)
{
    if (getentropy(identity, sizeof(*identity)) < 0)
        return cms_error_set(err, errno, "cannot draw the journal's id: %s", strerror(errno));
    identity->id = identity->id % INT64_MAX + 1;
    return 0;
}

/* Finds the segment's end and takes in its marks. *sound_size is where its last sound frame ends. */
static int read_through(struct journal *journal, struct segment *segment, uint64_t *sound_size,
                        struct cms_error *err)
{
    struct segment_name name = segment_name(segment->first);
    struct scanner scanner;
    struct frame frame;
    int found;

    if (scanner_open(&scanner, &journal->folder, name.text, journal->identity.salt, err) < 0)
        return -1;
    *sound_size = 0;
    while ((found = scanner_next(&scanner, 0, &frame, err)) > 0) {
        if (segment->first >= journal->saved.replay_from)
            marks_apply(&journal->marks, frame.marks);
        segment->written.end = frame.header.first + frame.header.count;
        *sound_size = scanner.offset;
    }
    scanner_close(&scanner);
    return found;
}

/* A daemon that was killed leaves frames that only the page cache has. Readers must not see those. */
static int settle_file(struct journal *journal, struct segment *segment, uint64_t size, struct cms_error *err)
{
    struct segment_name name = segment_name(segment->first);
    int fd = folder_open_file(&journal->folder, name.text, O_WRONLY, err);

    if (fd < 0)
        return -1;
    bool torn = size < segment->written.size;
    bool failed = (torn && ftruncate(fd, (off_t)size) < 0) || fdatasync(fd) < 0;
    if (failed)
        folder_fail(&journal->folder, "mend", name.text, err);
    close(fd);
    if (torn && !failed) {
        journal->cut_bytes += segment->written.size - size;
        report("journal: cut a torn end of %" PRIu64 " bytes off %s/%s", segment->written.size - size,
               journal->folder.path, name.text);
        segment->written.size = size;
    }
    return failed ? -1 : 0;
}

/* The next header tells where a segment ends, unless it is damaged or segments of other runs are missing. */
static bool take_end_from_next(struct segment *segment)
{
    uint64_t end = segment->next ? segment->next->previous_end : UNKNOWN_END;

    if (end > segment->first && end >> EPOCH_SHIFT != segment->first >> EPOCH_SHIFT)
        return false;
    segment->written.end = MAX(segment->first, end);
    return true;
}

static int recover_segment(struct journal *journal, struct segment *segment, struct cms_error *err)
{
    uint64_t sound_size;

    if (segment->previous_end == UNKNOWN_END)
        segment->previous_end = segment == journal->segments
                                    ? segment->first
                                    : segment_records_end(segment->prev, segment->prev->written);
    if (segment->first >= journal->saved.replay_from || !take_end_from_next(segment)) {
        if (read_through(journal, segment, &sound_size, err) < 0 ||
            settle_file(journal, segment, segment->next ? segment->written.size : sound_size, err) < 0)
            return -1;
        take_end_from_next(segment);
    }
    segment->synced = segment->written;
    segment->modified = segment->next ? segment->next->created : clock_now();
    return 0;
}

static int load_marks(struct journal *journal, struct cms_error *err)
{
    int sound = marks_file_load(&journal->folder, journal->identity.salt, &journal->marks, err);

    if (sound == 0) {
        report("journal: %s/marks is damaged; followed files may be read again", journal->folder.path);
        journal->saved.replay_from = 0;
        journal->marks.changed = true;
    }
    return sound < 0 ? -1 : 0;
}

static int begin_epoch(struct journal *journal, struct cms_error *err)
{
    struct journal_state *state = &journal->saved;

    if (journal->segments)
        state->epoch = MAX(state->epoch, segments_last(journal)->written.end >> EPOCH_SHIFT);
    if (state->epoch >= EPOCH_MAX)
        return cms_error_set(err, EOVERFLOW,
                             "the journal %s has used up its epochs; start with an empty folder",
                             journal->folder.path);
    state->epoch++;
    state->identity = journal->identity;
    if (state_file_save(&journal->folder, state, err) < 0 || folder_sync(&journal->folder, err) < 0)
        return -1;
    journal->run_start = state->epoch << EPOCH_SHIFT;
    segments_roll(journal, journal->run_start);
    journal->syncing = segments_last(journal);
    if (journal->syncing->previous_end < state->records_end) {
        report("journal: records that were synced are missing from the end of %s", journal->folder.path);
        journal->syncing->previous_end = state->records_end;
    }
    journal->stored = state->stored;
    journal->unstored_bytes = segments_bytes_after(journal, journal->stored);
    return 0;
}

int recovery_run(struct journal *journal, struct cms_error *err)
{
    int has_state = state_file_load(&journal->folder, &journal->saved, err);

    journal->identity = journal->saved.identity;
    if (has_state < 0 || list_segments(journal, err) < 0)
        return -1;
    if (!has_state && journal->segments) {
        report("journal: %s/state is missing or damaged; going by the segments", journal->folder.path);
        journal->saved.epoch = (segments_last(journal)->first >> EPOCH_SHIFT) + EPOCHS_SKIPPED_WITHOUT_STATE;
    }
    if ((!journal->identity.id && make_identity(&journal->identity, err) < 0) || load_marks(journal, err) < 0)
        return -1;
    for (struct segment *segment = journal->segments; segment; segment = segment->next)
        if (recover_segment(journal, segment, err) < 0)
            return -1;
    return begin_epoch(journal, err);
}
