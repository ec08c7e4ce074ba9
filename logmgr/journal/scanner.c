#include "logmgr/journal/scanner.h"

#include "server/memory.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include <xxhash.h>

enum {
    /* Larger frames are read twice, first for their checksum: a hundred tails must not each hold one. */
    WHOLE_FRAME_MAX = 2 * SCANNER_READ_SIZE,
    RESTING_WINDOW_MAX = 64 * 1024,
};

int scanner_open(struct scanner *scanner, const struct folder *folder, const char *name, uint64_t salt,
                 struct cms_error *err)
{
    struct stat status;
    int fd = folder_open_file(folder, name, O_RDONLY, err);

    if (fd < 0)
        return -1;
    if (fstat(fd, &status) < 0) {
        folder_fail(folder, "read", name, err);
        close(fd);
        return -1;
    }
    *scanner = (struct scanner){ .offset = SEGMENT_HEADER_SIZE,
                                 .limit = (uint64_t)status.st_size,
                                 .folder = folder,
                                 .salt = salt,
                                 .fd = fd };
    snprintf(scanner->name.text, sizeof(scanner->name.text), "%s", name);
    return 0;
}

void scanner_close(struct scanner *scanner)
{
    if (scanner->folder)
        close(scanner->fd);
    buffer_release(&scanner->window);
    *scanner = (struct scanner){ 0 };
}

void scanner_rest(struct scanner *scanner)
{
    if (scanner->window.str && scanner->window.str->lenBuf > RESTING_WINDOW_MAX)
        buffer_release(&scanner->window);
}

/* Moves the window's start to offset and fills it, keeping what it already has from there. */
static int slide(struct scanner *scanner, uint64_t offset, size_t size, struct cms_error *err)
{
    struct buffer *window = &scanner->window;

    buffer_consume(window, offset >= scanner->window_offset ? offset - scanner->window_offset : SIZE_MAX);
    scanner->window_offset = offset;
    size_t kept = buffer_len(window);
    if (kept >= size)
        return 0;
    char *room = memory_require(buffer_reserve(window, size - kept));
    ssize_t len = file_read(scanner->fd, room, size - kept, offset + kept);
    if (len < 0)
        return folder_fail(scanner->folder, "read", scanner->name.text, err);
    buffer_commit(window, (size_t)len);
    return 0;
}

int scanner_view(struct scanner *scanner, uint64_t offset, size_t wanted, struct span *bytes,
                 struct cms_error *err)
{
    uint64_t left = offset < scanner->limit ? scanner->limit - offset : 0;
    bool held = offset >= scanner->window_offset &&
                offset + MIN(wanted, left) <= scanner->window_offset + buffer_len(&scanner->window);

    if (!held && slide(scanner, offset, MIN(MAX(wanted, SCANNER_READ_SIZE), left), err) < 0)
        return -1;
    *bytes = span_after(buffer_span(&scanner->window), offset - scanner->window_offset);
    return 0;
}

int scanner_read_header(struct scanner *scanner, struct segment_header *header, struct cms_error *err)
{
    if (slide(scanner, 0, SEGMENT_HEADER_SIZE, err) < 0)
        return -1;
    int sound = segment_header_decode(buffer_span(&scanner->window), header, err);
    return sound < 0 ? folder_blame(scanner->folder, scanner->name.text, err) : sound;
}

static void step_over(struct scanner *scanner, uint64_t len)
{
    scanner->offset += len;
    scanner->damaged += len;
}

/* Leaves the offset at a sound header. Returns 1, or 0 at the limit. */
static int find_header(struct scanner *scanner, struct frame_header *header, struct cms_error *err)
{
    const size_t tag_len = strlen(FRAME_TAG);
    struct span bytes;

    while (scanner->offset < scanner->limit) {
        if (scanner_view(scanner, scanner->offset, FRAME_HEADER_SIZE, &bytes, err) < 0)
            return -1;
        int sound = frame_header_decode(bytes, header, scanner->salt, err);
        if (sound)
            return sound < 0 ? folder_blame(scanner->folder, scanner->name.text, err) : 1;
        if (!bytes.data || bytes.len < FRAME_HEADER_SIZE) {
            step_over(scanner, scanner->limit - scanner->offset);
            break;
        }
        const char *tag = memmem(bytes.data + 1, bytes.len - 1, FRAME_TAG, tag_len);
        step_over(scanner, tag ? (size_t)(tag - bytes.data) : bytes.len - (tag_len - 1));
    }
    return 0;
}

static int hash_in_pieces(struct scanner *scanner, uint64_t offset, size_t len, uint64_t *hash,
                          struct cms_error *err)
{
    XXH3_state_t *state = memory_require(XXH3_createState());
    struct span bytes;
    int result = 0;

    XXH3_64bits_reset(state);
    while (len > 0 && (result = scanner_view(scanner, offset, 1, &bytes, err)) == 0 && bytes.len > 0) {
        size_t piece = MIN(bytes.len, len);
        XXH3_64bits_update(state, bytes.data, piece);
        offset += piece;
        len -= piece;
    }
    *hash = XXH3_64bits_digest(state);
    XXH3_freeState(state);
    return result;
}

/* Returns 1 if the body fits its checksum, and then sets frame->marks. */
static int verify_body(struct scanner *scanner, struct frame *frame, struct cms_error *err)
{
    const struct frame_header *header = &frame->header;
    size_t held = header->records_len <= WHOLE_FRAME_MAX ? header->records_len : 0;
    uint64_t offset = frame->records_offset, hash = 0;
    struct span bytes;

    if (held < header->records_len) {
        if (hash_in_pieces(scanner, offset, header->records_len, &hash, err) < 0)
            return -1;
        offset += header->records_len;
    }
    if (scanner_view(scanner, offset, held + header->marks_len, &bytes, err) < 0)
        return -1;
    if (bytes.len < held + header->marks_len)
        return 0;
    if (held == header->records_len)
        hash = XXH3_64bits(bytes.data, held);
    frame->marks = span_make(span_after(bytes, held).data, header->marks_len);
    return frame_checksum(hash, frame->marks) == header->checksum;
}

int scanner_next(struct scanner *scanner, uint64_t position, struct frame *frame, struct cms_error *err)
{
    int found;

    while ((found = find_header(scanner, &frame->header, err)) > 0) {
        const struct frame_header *header = &frame->header;
        frame->records_offset = scanner->offset + FRAME_HEADER_SIZE;
        uint64_t end = frame->records_offset + header->records_len + header->marks_len;
        if (end > scanner->limit || end < frame->records_offset) {
            step_over(scanner, scanner->limit - scanner->offset);
            return 0;
        }
        bool wanted = header->first + header->count > position;
        int sound = wanted ? verify_body(scanner, frame, err) : 1;
        if (sound < 0)
            return -1;
        scanner->damaged += sound ? 0 : end - scanner->offset;
        scanner->offset = end;
        if (wanted && sound)
            return 1;
    }
    return found;
}
