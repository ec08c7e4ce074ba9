#include "lib/delivery.h"

#include "common/clock.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/random.h>

/* Of Linux 5.6: does not wait for entropy early in a boot. The id need only be unlike any other. */
static bool draw_random(void *bytes, size_t len)
{
    return getrandom(bytes, len, GRND_INSECURE) == (ssize_t)len ||
           getrandom(bytes, len, GRND_NONBLOCK) == (ssize_t)len;
}

int delivery_draw_id(char id[DELIVERY_ID_SIZE], struct cms_error *err)
{
    uint64_t bits[2];

    if (!draw_random(bits, sizeof(bits)))
        return cms_error_set(err, errno, "cannot draw a random id: %m");
    snprintf(id, DELIVERY_ID_SIZE, "%016" PRIx64 "%016" PRIx64, bits[0], bits[1]);
    return 0;
}

int delivery_init(struct delivery *delivery, struct service *service, struct waiter *waiter,
                  struct cms_error *err)
{
    *delivery = (struct delivery){ .service = service, .waiter = waiter, .batch = 1 };
    return delivery_draw_id(delivery->client, err);
}

void delivery_release(struct delivery *delivery)
{
    buffer_release(&delivery->query);
    buffer_release(&delivery->answer_line);
    row_release(&delivery->answer);
}

static struct call *open_call(struct delivery *delivery, const struct exchange_request *http,
                              struct cms_error *err)
{
    struct call_request request = { .http = *http, .only = delivery->in_doubt };

    buffer_clear(&delivery->query);
    buffer_printf(&delivery->query, "client=%s&batch=%" PRIu64 "%s", delivery->client, delivery->batch,
                  http->query.len ? "&" : "");
    buffer_add_span(&delivery->query, http->query);
    if (delivery->query.failed) {
        cms_error_set(err, ENOMEM, "out of memory");
        return NULL;
    }
    request.http.query = buffer_span(&delivery->query);
    return call_open(delivery->service, &request, delivery->waiter, err);
}

static int read_answer(struct delivery *delivery, struct call *call, int64_t deadline, struct cms_error *err)
{
    enum cms_event event;
    struct span line;

    while ((event = call_next(call, deadline, &line, err)) == CMS_WARNING)
        continue;
    if (event == CMS_FAILED)
        return -1;
    if (event == CMS_ROW) {
        buffer_clear(&delivery->answer_line);
        buffer_add_span(&delivery->answer_line, line);
        row_set(&delivery->answer, buffer_span(&delivery->answer_line));
        if (cms_row_text(&delivery->answer, "accepted"))
            return 0;
    }
    return cms_error_set(err, ETIMEDOUT, "%s at %s has not acknowledged the records",
                         delivery->service->title, call_endpoint(call)->text);
}

enum delivery_result delivery_try(struct delivery *delivery, const struct exchange_request *request,
                                  int64_t deadline, struct cms_error *err)
{
    struct call *call = open_call(delivery, request, err);
    enum delivery_result result = DELIVERY_RETRY;

    if (!call)
        return DELIVERY_RETRY;
    if (read_answer(delivery, call, deadline, err) == 0)
        result = DELIVERY_TAKEN;
    else if (call_was_refused(call))
        result = DELIVERY_REFUSED;
    else if (call_may_have_acted(call))
        delivery->in_doubt = call_endpoint(call);
    call_close(call);
    if (result != DELIVERY_RETRY) {
        delivery->batch++;
        delivery->in_doubt = NULL;
        delivery->pause = 0;
    }
    return result;
}

int delivery_pause(struct delivery *delivery, int64_t deadline)
{
    delivery->pause = waiter_back_off(delivery->pause);
    return waiter_wait(delivery->waiter, NULL, deadline_min(deadline, clock_steady() + delivery->pause),
                       NULL);
}
