/* sacct_columns.h - which column of sacct's output is which, and splitting a row by them. */
#ifndef LOGMGR_PARSE_SACCT_COLUMNS_H
#define LOGMGR_PARSE_SACCT_COLUMNS_H

#include "common/buffer.h"
#include "common/error.h"

enum {
    SACCT_COLUMNS_MAX = 256
};

/* The numbers are saved with a followed file's place, so new ones go last. */
enum sacct_role {
    SACCT_OTHER,
    SACCT_OTHER_TEXT, /* unused, but it may hold the delimiter */
    SACCT_NAME,
    SACCT_JOB,
    SACCT_RAW_JOB,
    SACCT_CLUSTER,
    SACCT_USER,
    SACCT_UID,
    SACCT_ACCOUNT,
    SACCT_PARTITION,
    SACCT_RESERVATION,
    SACCT_STATE,
    SACCT_EXIT,
    SACCT_SUBMIT,
    SACCT_START,
    SACCT_END,
    SACCT_ELAPSED,
    SACCT_NODES,
    SACCT_ROLES
};

/* Zeroed, no columns are known. */
struct sacct_columns {
    uint8_t roles[SACCT_COLUMNS_MAX];
    size_t count;
    bool from_header;
    enum {
        SACCT_ENDING_UNKNOWN,
        SACCT_ENDING_PLAIN, /* sacct -P */
        SACCT_ENDING_BAR,   /* sacct -p */
    } ending;
};

/* From a list as sacct --format takes it. Columns that we do not use may have any name. */
int sacct_columns_set(struct sacct_columns *columns, const char *list, struct cms_error *err);
/* False, with nothing changed, if the line is no header. */
bool sacct_columns_read_header(struct sacct_columns *columns, struct span line);

/* Whether they tell that jobs started or ended, but not when. */
bool sacct_columns_lack_times(const struct sacct_columns *columns);

/* Fills in the values by role; one that a delimiter in a user's text leaves in doubt is empty. False if the
 * line is no row of these columns. */
bool sacct_columns_split(struct sacct_columns *columns, struct span line, struct span values[SACCT_ROLES]);

/* What was learnt from the file, in letters and digits; nothing if nothing was. */
void sacct_columns_save(const struct sacct_columns *columns, struct buffer *out);
bool sacct_columns_restore(struct sacct_columns *columns, struct span saved);

#endif
