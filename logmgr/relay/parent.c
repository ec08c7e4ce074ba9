#include "logmgr/relay/parent.h"

#include "common/clock.h"
#include "common/delay.h"
#include "lib/row.h"
#include "logmgr/relay/wire.h"
#include "server/memory.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

#include <xxhash.h>

void parent_open(struct parent *parent, const struct service *parents, size_t index, uint64_t journal,
                 struct waiter *waiter)
{
    const struct endpoint *endpoint = &parents->endpoints[index];

    parent->service.title = parents->title;
    parent->service.endpoints = parent->endpoint = endpoint;
    parent->service.count = 1;
    parent->service.credentials = parents->credentials;
    parent->service.timeout = parents->timeout;
    parent->waiter = waiter;
    parent->journal = journal;
    parent->channel = XXH3_64bits(endpoint->text, strlen(endpoint->text)) >> 1;
    buffer_printf(&parent->title, "forwarding to %s", endpoint->text);
    parent->outage.subject = buffer_text(&parent->title);
}

void parent_close(struct parent *parent)
{
    transport_close(parent->connection);
    buffer_release(&parent->title);
}

static bool take_answer(struct parent *parent, struct span line)
{
    struct cms_row row = { .json = line };
    const char *route = cms_row_text(&row, "route");

    if (route)
        snprintf(parent->route.text, sizeof(parent->route.text), "%s", route);
    row_release(&row);
    return route != NULL;
}

static void check_route(const struct parent *parent, struct cms_error *err)
{
    char own[24];

    snprintf(own, sizeof(own), "%016" PRIx64, parent->journal);
    err->text[0] = '\0';
    if (strstr(parent->route.text, own))
        cms_error_set(err, ELOOP, "that parent forwards to this relay, so records would go in a circle");
}

static enum parent_outcome post(struct parent *parent, const struct outbox_batch *batch, uint64_t waiting,
                                struct cms_error *err)
{
    struct buffer query = { 0 };
    enum cms_event event;
    bool is_taken = false;

    buffer_printf(&query, "format=" WIRE_FORMAT "&journal=%" PRIu64 "&waiting=%" PRIu64, parent->journal,
                  waiting);
    if (batch)
        buffer_printf(&query, "&channel=%" PRIu64 "&batch=%" PRIu64 "&" DELAY_SENT_PARAM "=%" PRId64,
                      batch->parcel.channel, batch->parcel.number, clock_now());
    memory_require_buffer(&query);
    const struct call_request request = {
        .http = { "POST", WIRE_PATH, buffer_span(&query), batch ? buffer_span(&batch->body) : span_of("") },
        .only = parent->endpoint,
        .kept = &parent->connection,
    };
    struct call *call = memory_require(call_open(&parent->service, &request, parent->waiter, NULL));
    for (struct span line; (event = call_next(call, NO_DEADLINE, &line, err)) > CMS_END;)
        is_taken |= event == CMS_ROW && take_answer(parent, line);
    bool may_have = call_may_have_acted(call);
    call_close(call);
    buffer_release(&query);
    if (is_taken) {
        check_route(parent, err);
        return PARENT_TOOK_IT;
    }
    if (event == CMS_END)
        cms_error_set(err, EPROTO, "it does not answer as a log manager does");
    return may_have ? PARENT_MAY_HAVE : PARENT_DID_NOT;
}

/* A batch that is written to a dead connection would be in doubt, and wait for this parent. So we ask first.
 */
enum parent_outcome parent_send(struct parent *parent, const struct outbox_batch *batch, uint64_t waiting,
                                struct cms_error *err)
{
    enum parent_outcome greeting = post(parent, NULL, waiting, err);

    if (!batch)
        return greeting;
    return greeting == PARENT_TOOK_IT && !err->text[0] ? post(parent, batch, waiting, err) : PARENT_DID_NOT;
}
