/* import.h - adding a file's lines as history. cms.h has the rules for errors, ownership, threads and
 * fork. */
#ifndef CMS_IMPORT_H
#define CMS_IMPORT_H

#include <cms/stream.h>

#ifdef __cplusplus
extern "C" {
#endif

struct cms;

/* The import of one file. */
struct cms_import;

struct cms_import *cms_import_open(struct cms *cms, struct cms_error *err);
void cms_import_close(struct cms_import *import);

/* Before the first part: key is format, columns, year, tz or host, as the options of cms import. */
int cms_import_set(struct cms_import *import, const char *key, const char *value, struct cms_error *err);

/* Sends the file's next part: whole lines, uncompressed, at most 8 MiB and best about 1 MiB. It retries up
 * to the timeout, storing nothing twice, and returns once the lines are on the manager's disk. The row has
 * this part's "accepted", "unparsed", "format", "events" and "cursor", and lasts until the next call. After a
 * failure the import can only be closed; if errno is ETIMEDOUT, the part may have been stored. */
struct cms_row *cms_import_send(struct cms_import *import, const void *lines, size_t len,
                                struct cms_error *err);

#ifdef __cplusplus
}
#endif
#endif
