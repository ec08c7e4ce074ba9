/* route_sync.c - waiting, on any mirror, until the events before a cursor are applied. */
#include "stated/follow/followers.h"

#include "common/clock.h"
#include "stated/answer.h"
#include "stated/follow/position.h"
#include "stated/mirror.h"

#include <errno.h>

#define LOOK_INTERVAL (20 * USEC_PER_MSEC)
/* Longer than a takeover of the lease takes. */
#define LONGEST_STANDSTILL (30 * USEC_PER_SEC)

static int await_position(struct mirror *mirror, struct http_request *request, struct cursor cursor,
                          struct cms_error *err)
{
    struct saved_position saved;
    uint64_t last = 0;
    int64_t moved_at = clock_steady();

    while (position_load(mirror->database, cursor.journal, &saved, err) == 0) {
        if (saved.position >= cursor.position)
            return ledger_refresh(mirror->ledger, err);
        if (saved.awaited < cursor.position && position_request(mirror->database, cursor, err) < 0 &&
            errno != EAGAIN)
            break;
        moved_at = saved.position == last ? moved_at : clock_steady();
        last = saved.position;
        if (http_is_gone(request) || clock_steady() - moved_at > LONGEST_STANDSTILL)
            return cms_error_set(err, ETIMEDOUT, "no mirror is applying the events of this manager");
        ledger_await(mirror->ledger, ledger_number(mirror->ledger), clock_steady() + LOOK_INTERVAL);
    }
    return -1;
}

void route_sync(struct http_request *request, void *context)
{
    static const char *const params[] = { "cursor", NULL };
    const char *text = http_param(request, "cursor");
    struct mirror *mirror = context;
    struct answer answer;
    struct cursor cursor;
    struct cms_error err;

    if (answer_begin(&answer, request, mirror->ledger, params) < 0)
        return;
    int result = cursor_parse(text ? text : "", &cursor.journal, &cursor.position, &err);
    if (result == 0)
        result = await_position(mirror, request, cursor, &err);
    if (result == 0) {
        int64_t number = ledger_number(mirror->ledger);
        answer_set_change(request, number);
        buffer_printf(&answer.out, "{\"change\":%lld}\n", (long long)number);
    }
    answer_end(&answer, result, &err);
}
