/* answer.h - what the routes that read state share: parameters, freshness, the change number and output. */
#ifndef STATED_ANSWER_H
#define STATED_ANSWER_H

#include "common/zone.h"
#include "server/http.h"
#include "stated/ledger/ledger.h"

struct answer {
    struct http_request *request;
    bool stale;        /* the database does not answer */
    struct zone *zone; /* from the parameter tz */
    struct buffer out; /* whole lines that wait to be sent */
};

/* Refuses parameters other than min_change, tz and those in known, a list that ends in NULL. Brings the
 * mirror up to date, sets the header Cms-Change and, if the mirror is stale, puts a warning in out.
 * After a failure the request is answered and there is nothing to end. */
int answer_begin(struct answer *answer, struct http_request *request, struct ledger *ledger,
                 const char *const *known);
/* Says that the answer reflects this change, such as the one that ledger_lock() returned. */
void answer_set_change(struct http_request *request, int64_t number);

/* These leave the value alone if the parameter is absent, and fail with EINVAL. */
int answer_read_time(const struct answer *answer, const char *key, int64_t *time, struct cms_error *err);
int answer_read_number(const struct answer *answer, const char *key, int64_t min, int64_t max,
                       int64_t *number, struct cms_error *err);
int answer_read_switch(const struct answer *answer, const char *key, bool *on, struct cms_error *err);
/* Fails unless each parameter is in one of the two lists, and free of NULs. */
int answer_check_params(const struct http_request *request, const char *const *known,
                        const char *const *also_known, struct cms_error *err);

void answer_warn(struct answer *answer, const char *text);
/* Closes a row's object, with "stale" if need be, and its line. */
void answer_end_row(struct answer *answer);
/* Sends out, or does so only if much has gathered. Not under ledger_lock(). -1 if the client is gone. */
int answer_flush(struct answer *answer);
int answer_flush_if_full(struct answer *answer);

/* Sends the rest or, if result is negative, the error: 400 if errno is EINVAL, else 503. Frees all. */
void answer_end(struct answer *answer, int result, const struct cms_error *err);

#endif
