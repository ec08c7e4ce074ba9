#include "logmgr/journal/marks_file.h"

#include "logmgr/journal/scanner.h"

#include <errno.h>

#include <xxhash.h>

#define MARKS_FILE "marks"

int marks_file_load(const struct folder *folder, uint64_t salt, struct marks *marks, struct cms_error *err)
{
    struct scanner scanner;
    struct frame frame;

    if (scanner_open(&scanner, folder, MARKS_FILE, salt, err) < 0)
        return errno == ENOENT ? 1 : -1;
    int found = scanner_next(&scanner, 0, &frame, err);
    if (found > 0) {
        marks_apply(marks, frame.marks);
        marks->changed = false;
    }
    scanner_close(&scanner);
    return found;
}

int marks_file_save(const struct folder *folder, struct journal_identity identity, struct span snapshot,
                    struct cms_error *err)
{
    const struct frame_header frame = { .first = 1,
                                        .marks_len = snapshot.len,
                                        .checksum = frame_checksum(XXH3_64bits(NULL, 0), snapshot) };
    char headers[SEGMENT_HEADER_SIZE + FRAME_HEADER_SIZE];
    struct iovec pieces[] = { { headers, sizeof(headers) }, { (void *)snapshot.data, snapshot.len } };

    segment_header_encode(headers, &(struct segment_header){ .identity = identity });
    frame_header_encode(headers + SEGMENT_HEADER_SIZE, &frame, identity.salt);
    return folder_replace(folder, MARKS_FILE, pieces, ARRAY_SIZE(pieces), err);
}
