/* query.h - answers searches from the database and tails from the journal. Thread-safe. */
#ifndef LOGMGR_QUERY_QUERY_H
#define LOGMGR_QUERY_QUERY_H

#include "logmgr/join/roster.h"
#include "logmgr/store/store.h"
#include "server/http.h"

struct query_settings {
    int64_t threads;     /* that one search may use */
    int64_t cache_size;  /* for word filters */
    int64_t max_running; /* further searches wait their turn */
    int64_t time_limit;  /* for one search, not counting its waits for the client */
    int64_t stall_limit; /* a search whose client reads nothing for this long is ended */
};

int query_settings_read(const config_setting_t *group, struct query_settings *settings,
                        struct cms_error *err);

struct query_service;

/* Large results that need sorting go through unnamed files in spill_dir.
 * A relay has neither store nor database (NULL), and serves only tails. */
struct query_service *query_service_create(const struct query_settings *settings, const char *spill_dir,
                                           struct journal *journal, struct store *store,
                                           struct database *database);
void query_service_reload(struct query_service *service, const struct query_settings *settings);
/* No request may still be running, and the database must have been shut down. */
void query_service_destroy(struct query_service *service);

struct roster_keeper *query_service_rosters(const struct query_service *service);

/* For cms status: running searches and tails, and the cache. */
json_t *query_service_status(struct query_service *service);

/* GET /v1/search and GET /v1/tail, as doc/http.md describes them. */
void query_search(struct query_service *service, struct http_request *http);
void query_tail(struct query_service *service, struct http_request *http);
/* GET /v1/job and GET /v1/silent, as doc/http-state.md describes them. */
void query_job(struct query_service *service, struct http_request *http);
void query_silent(struct query_service *service, struct http_request *http);

#endif
