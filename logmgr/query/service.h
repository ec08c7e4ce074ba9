/* service.h - what searches and tails share inside the query service. */
#ifndef LOGMGR_QUERY_SERVICE_H
#define LOGMGR_QUERY_SERVICE_H

#include "logmgr/query/query.h"
#include "logmgr/query/search.h"
#include "logmgr/store/block_table.h"

#include <pthread.h>
#include <stdatomic.h>

struct query_service {
    struct journal *journal;
    struct store *store;
    struct query_context context;
    struct word_cache *cache;
    char *spill_dir;
    atomic_int tails;
    atomic_int preparing; /* searches that look up their nodes and jobs, which takes the database too */

    pthread_mutex_t lock; /* for the rest */
    pthread_cond_t turn;
    struct query_settings settings;
    int64_t running, waiting;
};

/* Waits for its turn, then answers from a snapshot that holds all that the journal has now.
 * *places, unless NULL, gets how far that snapshot has the journals.
 * Returns 0, 1 if the answer is partial, as err says, or -1. */
int query_service_search(struct query_service *service, const struct query_request *request,
                         struct answer *answer, struct stored_places *places, struct cms_error *err);

/* The HTTP status for an errno. */
int query_failure_status(int cause);

#endif
