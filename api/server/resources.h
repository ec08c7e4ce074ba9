/* resources.h - the descriptors and the memory of this process. Thread-safe. */
#ifndef SERVER_RESOURCES_H
#define SERVER_RESOURCES_H

#include <stdbool.h>
#include <stdint.h>

/* How many descriptors each kind of connection leaves to the later kinds, the journal and the database.
 * So an administrator still gets in when senders have used up theirs. */
enum reserve {
    RESERVE_OF_SENDERS = 256,
    RESERVE_OF_REMOTE_CALLERS = 192,
    RESERVE_OF_LOCAL_CALLERS = 128
};

/* The most descriptors that this process may open. */
int resources_descriptor_limit(void);
/* Whether one more may be opened. any_fd is any open descriptor. */
bool resources_have_descriptor(int any_fd, enum reserve reserve);
/* 0 if /proc does not tell. */
int64_t resources_resident_bytes(void);

#endif
