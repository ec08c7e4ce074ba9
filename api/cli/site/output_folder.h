/* output_folder.h - the files that cms config generate writes. */
#ifndef CLI_SITE_OUTPUT_FOLDER_H
#define CLI_SITE_OUTPUT_FOLDER_H

#include "cli/site/site.h"

struct output_folder {
    const char *path;
    bool may_replace, is_dry_run;
    size_t created, replaced, unchanged; /* results */
};

/* Unless may_replace is set, it writes nothing if any file would change. Returns an exit status, after saying
 * what was wrong. */
int output_folder_fill(struct output_folder *folder, const struct site *site);

#endif
