/* file_lines.h - the new lines of a followed file go into the journal, together with its new offset. */
#ifndef LOGMGR_INPUT_FILE_LINES_H
#define LOGMGR_INPUT_FILE_LINES_H

#include "logmgr/input/file_table.h"

enum {
    FILE_CHUNK = 512 << 10, /* also the longest line; the rest of a longer one is left out */
    FILE_WORKSPACE = FILE_TAIL_MAX + FILE_CHUNK,
};

enum file_progress {
    FILE_CAUGHT_UP,
    FILE_HAS_MORE,
    FILE_JOURNAL_FULL
};

/* Takes one chunk. A last line without its line end waits, unless the file is finished. */
enum file_progress file_lines_read(struct file_table *table, struct followed_file *file, bool finished,
                                   char workspace[FILE_WORKSPACE]);

#endif
