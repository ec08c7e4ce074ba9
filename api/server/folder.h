/* folder.h - a daemon's own folder, locked against a second daemon, and plain work on the files in it.
 * Threads: an open folder never changes. Errors: -1 with errno, and the file's path in err. */
#ifndef SERVER_FOLDER_H
#define SERVER_FOLDER_H

#include "common/error.h"

#include <stdint.h>
#include <sys/uio.h>

struct folder {
    char *path; /* NULL while closed */
    int fd;
};

/* Makes the folder if it is missing. title and daemon are for messages: "the journal", "cms-logmgrd". */
int folder_open(struct folder *folder, const char *path, const char *title, const char *daemon,
                struct cms_error *err);
void folder_close(struct folder *folder);

/* Returns a descriptor. New files are private. */
int folder_open_file(const struct folder *folder, const char *name, int flags, struct cms_error *err);
/* A file that is already gone is fine. */
int folder_remove(const struct folder *folder, const char *name, struct cms_error *err);
/* Makes new names survive a power cut. */
int folder_sync(const struct folder *folder, struct cms_error *err);

/* As file_replace(). */
int folder_replace(const struct folder *folder, const char *name, struct iovec *pieces, int count,
                   struct cms_error *err);

/* "cannot VERB PATH/NAME: " and errno's text. */
int folder_fail(const struct folder *folder, const char *verb, const char *name, struct cms_error *err);
/* Puts "cannot use PATH/NAME: " before the cause that err holds. */
int folder_blame(const struct folder *folder, const char *name, struct cms_error *err);

/* Writes all the pieces, which it uses up, or sets errno. */
int file_write(int fd, struct iovec *pieces, int count, uint64_t offset);
/* Makes a private file of the pieces in the folder with this descriptor, or sets errno. After a failure or a
 * power cut, the file is the old one or the new one. Its draft is NAME.new. */
int file_replace(int folder, const char *name, struct iovec *pieces, int count);
/* Returns how much it read, which is less than len only at the end of the file, or sets errno. */
ssize_t file_read(int fd, char *out, size_t len, uint64_t offset);

#endif
