/* line_reader.h - a source's lines as they come, in bounded memory. */
#ifndef COMMON_LINE_READER_H
#define COMMON_LINE_READER_H

#include "common/source.h"

/* How a log file is read for an import. The format and year are detected from the first part. */
enum {
    IMPORT_PART_SIZE = 1 << 20,
    IMPORT_LINE_MAX = 4 << 20, /* far more than the largest record takes as JSON */
};

/* The caller sets the first three members and zeroes the rest. */
struct line_reader {
    struct source *source; /* owned */
    size_t max_len;        /* the rest of a longer line is dropped */
    bool allows_cr;        /* lines end in CR if the file, or its first max_len bytes, has no LF */
    uint64_t cut_lines;

    /* The rest is private. */
    struct buffer text;
    size_t start, searched;
    bool ends_in_cr, dropping, at_end, failed;
    struct cms_error failure;
};

/* Returns 1 with a line that lacks its newline and lasts until the next call, or 0 at the end. A failure
 * returns -1 after the whole lines before it. */
int line_reader_next(struct line_reader *reader, struct span *line, struct cms_error *err);
void line_reader_release(struct line_reader *reader);

#endif
