/* spool_private.h - the inside of a spool. The functions are called under its lock. */
#ifndef AGENT_SPOOL_PRIVATE_H
#define AGENT_SPOOL_PRIVATE_H

#include "stated/agent/spool.h"

#include <inttypes.h>

#define SPOOL_STATE "spool.state"
#define SPOOL_NAME_FORMAT "spool-%020" PRId64 "-%s"
/* The key whose number is how many of the lost records have been told of. */
#define KEY_TOLD "told"
#define PINNED_PREFIX '!'

struct spool_file {
    char name[64];
    int64_t number, bytes;
    char client[DELIVERY_ID_SIZE];
    struct spool_file *prev, *next;
};

struct spool {
    int folder;
    const char *node;
    int64_t max_bytes;
    /* New at each start, so a copied or restored folder cannot make new batches look like repeats. */
    char client[DELIVERY_ID_SIZE];

    pthread_mutex_t lock; /* for the rest */
    pthread_cond_t changed;
    struct spool_file *files;
    int fd; /* of the last file while that takes records, else -1 */
    int64_t bytes, last_number;
    json_t *marks;   /* key to number, the longest unused first */
    int64_t sending; /* the batch that was announced last */
    char *manager;   /* to which; may be NULL */
    int64_t lost, saved_lost, refused;
    struct cms_error trouble; /* why the last addition failed; "" if it did not */
    bool is_unsaved;          /* the disk had no room for the state */
    bool is_interrupted;
};

/* Reads the state, and finds the files and their marks. */
int spool_recover(struct spool *spool, struct cms_error *err);
int spool_save_state(struct spool *spool, struct cms_error *err);
void spool_set_mark(struct spool *spool, const char *key, int64_t number);
struct spool_file *spool_list_file(struct spool *spool, int64_t number, const char *client);
void spool_remove_file(struct spool *spool, struct spool_file *file);
/* The line that ends an addition: a checksum, and position, which is "NUMBER KEY" or empty. */
void spool_format_mark(char *out, size_t size, struct span lines, const char *position);
/* Leaves only the JSON lines, up to the last sound addition. Unless spool is NULL, it takes in their marks.
 */
void spool_strip_marks(struct buffer *text, struct spool *spool);

#endif
