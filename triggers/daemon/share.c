#include "triggers/daemon/share.h"

#include "common/clock.h"
#include "lib/handle.h"
#include "lib/query.h"
#include "lib/row.h"
#include "server/memory.h"
#include "triggers/daemon/checkpoint.h"

#include <errno.h>
#include <inttypes.h>

#define LEASE_PATH "/v1/trigger/lease"
#define STATE_PATH "/v1/trigger/state"
#define PATIENCE (60 * USEC_PER_SEC)
#define RESIGN_PATIENCE (2 * USEC_PER_SEC)

struct question {
    const char *method, *path;
    struct buffer params; /* beside the lease's name and fence; ask() releases it */
    struct span body;
    int64_t patience;
    struct waiter *waiter;
    int (*take)(struct cms_row *row, void *context, struct cms_error *err); /* may be NULL */
    void *context;
};

static int ask(const struct share *share, struct question *question, struct cms_error *err)
{
    int64_t deadline = clock_steady() + question->patience;
    struct buffer query = { 0 };
    struct cms_row row = { 0 };
    struct span line;

    query_encode_param(&query, "name", share->name);
    buffer_printf(&query, "&fence=%" PRId64 "%s%s", share->fence, buffer_len(&question->params) ? "&" : "",
                  buffer_text(&question->params));
    memory_require_buffer(&query);
    const struct call_request request = { { question->method, question->path, buffer_span(&query),
                                            question->body },
                                          .patient = true,
                                          .repeatable = true };
    struct call *call = memory_require(call_open(&share->cms->mirrors, &request, question->waiter, NULL));
    enum cms_event event;
    while ((event = call_next(call, deadline, &line, err)) == CMS_ROW || event == CMS_WARNING) {
        row_set(&row, line);
        if (event == CMS_ROW && question->take && question->take(&row, question->context, err) < 0)
            break;
    }
    if (event == CMS_TIMEOUT)
        cms_error_set(err, ETIMEDOUT, "the mirrors take too long to answer");
    call_close(call);
    row_release(&row);
    buffer_release(&query);
    buffer_release(&question->params);
    return event == CMS_END ? 0 : -1;
}

static int take_fence(struct cms_row *row, void *fence, struct cms_error *err)
{
    const char *holder = cms_row_text(row, "holder");

    *(int64_t *)fence = cms_row_number(row, "fence");
    cms_error_set(err, EBUSY, "%s", holder ? holder : "another daemon");
    return 0;
}

int64_t share_claim(const struct share *share, struct waiter *waiter, struct cms_error *err)
{
    int64_t fence = 0;
    struct question question = { "POST",           LEASE_PATH,         .patience = PATIENCE,
                                 .waiter = waiter, .take = take_fence, .context = &fence };

    query_encode_param(&question.params, "holder", share->holder);
    return ask(share, &question, err) < 0 ? -1 : fence;
}

void share_resign(const struct share *share)
{
    struct question question = { "POST", LEASE_PATH, .patience = RESIGN_PATIENCE };
    struct cms_error err;

    query_encode_param(&question.params, "holder", share->holder);
    query_encode_param(&question.params, "resign", "1");
    ask(share, &question, &err);
}

int share_save(struct share *share, struct span entry, bool is_whole, struct cms_error *err)
{
    struct question question = { "POST", STATE_PATH, .body = entry, .patience = PATIENCE };

    buffer_printf(&question.params, "serial=%" PRId64 "&whole=%d&format=%d", ++share->serial, is_whole,
                  CHECKPOINT_VERSION);
    return ask(share, &question, err);
}

struct loading {
    struct buffer *entries;
    size_t begun; /* where the bytes of the last entry start */
};

static int digit_value(char digit)
{
    return digit <= '9' ? digit - '0' : digit - 'A' + 10;
}

static int take_part(struct cms_row *row, void *context, struct cms_error *err)
{
    struct loading *loading = context;

    if (cms_row_number(row, "format") != CHECKPOINT_VERSION)
        return cms_error_set(err, EPROTO, "another version of cms-triggerd wrote the shared state");
    if (cms_row_number(row, "part") == 0) {
        if (cms_row_number(row, "whole"))
            buffer_clear(loading->entries);
        loading->begun = checkpoint_begin_bytes(loading->entries);
    }
    const char *hex = cms_row_text(row, "hex");
    if (!hex || !loading->begun)
        return cms_error_set(err, EPROTO, "the shared state is damaged");
    for (; hex[0] && hex[1]; hex += 2)
        buffer_add_char(loading->entries, (char)(digit_value(hex[0]) * 16 + digit_value(hex[1])));
    checkpoint_end_bytes(loading->entries, loading->begun);
    return 0;
}

int share_load(const struct share *share, struct buffer *entries, struct cms_error *err)
{
    struct loading loading = { .entries = entries };
    struct question question = { "GET", STATE_PATH, .patience = PATIENCE, .take = take_part,
                                 .context = &loading };

    return ask(share, &question, err) < 0 ? -1 : buffer_len(entries) > 0;
}
