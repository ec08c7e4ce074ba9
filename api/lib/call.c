#include "lib/call.h"

#include "common/clock.h"
#include "common/units.h"
#include "lib/row.h"

#include <errno.h>

/* Two hung mirrors are passed within two seconds. */
#define FIRST_HASTE (800 * USEC_PER_MSEC)

struct call {
    struct service *service;
    struct call_request request;
    struct waiter *waiter;
    size_t first, tried; /* indexes of endpoints */
    struct exchange *exchange, *probe;
    int64_t silence_limit, alive_at;
    bool patient, answering, refused;
    /* Of all the endpoints tried. */
    bool in_doubt, left_early;
    struct cms_error excuse; /* of the last that answered 503 */
    int64_t opened_at;
};

/* Not an event: nothing can be done before a wait. */
enum {
    CALL_BLOCKED = -2
};

void service_note_change(struct service *service, int64_t change)
{
    int64_t seen = service->seen_change;

    while (seen < change && !atomic_compare_exchange_weak(&service->seen_change, &seen, change))
        continue;
}

static bool has_choice(const struct call *call)
{
    return call->service->count > 1 && !call->request.only;
}

static bool is_hasty(const struct call *call)
{
    return call->service->mirrored && has_choice(call);
}

/* Each round of the mirrors allows twice the silence, so that slow ones answer in the end. */
static void begin_try(struct call *call)
{
    int64_t timeout = call->service->timeout;

    call->patient = call->request.patient;
    call->answering = call->refused = false;
    call->silence_limit =
        is_hasty(call) ? deadline_min(FIRST_HASTE << (call->tried / call->service->count), timeout) : timeout;
}

static size_t first_choice(const struct call *call)
{
    const struct endpoint *only = call->request.only;

    return only ? (size_t)(only - call->service->endpoints) : call->service->preferred;
}

struct call *call_open(struct service *service, const struct call_request *request, struct waiter *waiter,
                       struct cms_error *err)
{
    struct call *call = calloc(1, sizeof(*call));

    if (!call) {
        cms_error_set(err, ENOMEM, "out of memory");
        return NULL;
    }
    call->service = service;
    call->request = *request;
    call->waiter = waiter;
    call->first = first_choice(call);
    call->opened_at = clock_steady();
    begin_try(call);
    return call;
}

static void end_probe(struct call *call)
{
    exchange_close(call->probe);
    call->probe = NULL;
}

void call_close(struct call *call)
{
    if (call) {
        end_probe(call);
        exchange_close(call->exchange);
    }
    free(call);
}

static size_t endpoint_index(const struct call *call)
{
    return (call->first + call->tried) % call->service->count;
}

const struct endpoint *call_endpoint(const struct call *call)
{
    return &call->service->endpoints[endpoint_index(call)];
}

int call_status(const struct call *call)
{
    return call->exchange ? exchange_status(call->exchange) : 0;
}

int64_t call_change(const struct call *call)
{
    return call->exchange ? exchange_change(call->exchange) : 0;
}

bool call_may_have_acted(const struct call *call)
{
    if (!call->exchange || !exchange_was_sent(call->exchange))
        return false;
    return !call->refused && exchange_status(call->exchange) != 503;
}

bool call_is_in_doubt(const struct call *call)
{
    return call->in_doubt || call_may_have_acted(call);
}

void call_prefer_another(struct call *call)
{
    call->service->preferred = (endpoint_index(call) + 1) % call->service->count;
}

bool call_was_refused(const struct call *call)
{
    return call->refused;
}

void call_expect_every(struct call *call, int64_t interval)
{
    end_probe(call);
    call->patient = false;
    call->silence_limit = interval;
}

static int fail_connection(struct call *call, struct cms_error *err)
{
    int cause = errno;
    bool reached = call->exchange && exchange_was_sent(call->exchange) && cause != ETIMEDOUT;
    bool absent = !reached && (cause == ENOENT || cause == ECONNREFUSED);

    call->refused = !reached && cause == EACCES;
    return cms_error_set(err, cause, "%s %s at %s: %s%s",
                         reached || call->answering ? "lost" : "cannot reach", call->service->title,
                         call_endpoint(call)->text, err->text, absent ? " (is it running?)" : "");
}

static int status_errno(int status)
{
    static const struct {
        int status, errnum;
    } causes[] = {
        { 400, EINVAL }, { 401, EACCES },   { 403, EACCES }, { 404, ENOSYS },
        { 405, ENOSYS }, { 413, EMSGSIZE }, { 503, EAGAIN },
    };

    for (size_t i = 0; i < ARRAY_SIZE(causes); i++)
        if (causes[i].status == status)
            return causes[i].errnum;
    return EIO;
}

/* Copies a member of the line to err. */
static bool read_notice(struct span line, const char *key, struct cms_error *err)
{
    struct cms_row row = { .json = line };
    const char *text = cms_row_text(&row, key);

    if (text)
        cms_error_set(err, EIO, "%s", text);
    row_release(&row);
    return text != NULL;
}

static int fail_status(struct call *call, struct span line, struct cms_error *err)
{
    int status = exchange_status(call->exchange);

    call->refused = status < 500;
    if (!read_notice(line, "error", err))
        cms_error_set(err, EIO, "%s at %s answers with HTTP status %d", call->service->title,
                      call_endpoint(call)->text, status);
    const char *lack = credentials_lack(call->service->credentials, call_endpoint(call));
    if (status == 401 && lack)
        return cms_error_set(err, EACCES, "%s (%s)", err->text, lack);
    call->in_doubt |= span_starts_with(span_of(err->text), CALL_DOUBT);
    if (status == 503)
        call->excuse = *err;
    return cms_error_set(err, status_errno(status), "%s", err->text);
}

static void note_answer(struct call *call)
{
    if (call->answering)
        return;
    call->answering = true;
    if (!call->request.only)
        call->service->preferred = endpoint_index(call);
    if (call->service->mirrored)
        service_note_change(call->service, exchange_change(call->exchange));
}

static int read_line(struct call *call, struct span line, struct cms_error *err)
{
    if (line.data[0] != '{' || line.data[line.len - 1] != '}') {
        cms_error_set(err, EPROTO, "the answer is not JSON lines");
        return fail_connection(call, err);
    }
    note_answer(call);
    if (span_starts_with(line, "{\"error\":") && read_notice(line, "error", err))
        return cms_error_set(err, EIO, "%s", err->text);
    if (span_starts_with(line, "{\"warning\":") && read_notice(line, "warning", err))
        return CMS_WARNING;
    return CMS_ROW;
}

/* A machine without power refuses nothing. So that it cannot use up the caller's time, the first round of
 * connecting shares half the timeout, and each further one twice as much. */
static int64_t allowed_silence(const struct call *call)
{
    int64_t count = (int64_t)call->service->count;

    if (!has_choice(call) || exchange_has_begun(call->exchange))
        return call->silence_limit;
    return deadline_min(call->silence_limit, (call->service->timeout / 2 / count) << (call->tried / count));
}

/* When the silence of the connection, or of the probe, will have been too long. */
static int64_t silence_deadline(const struct call *call)
{
    int64_t active_at = exchange_active_at(call->exchange);
    int64_t sign_at = call->probe ? exchange_active_at(call->probe) : call->alive_at;
    /* A patient call spends half of the limit before it probes, and half on the probe. */
    int64_t limit = allowed_silence(call) / (call->patient && exchange_has_begun(call->exchange) ? 2 : 1);

    return (active_at > sign_at ? active_at : sign_at) + limit;
}

/* Any answer shows that the daemon is alive, so the probe asks for something that costs it nothing. */
static bool start_probe(struct call *call)
{
    static const struct exchange_request request = { .method = "GET", .path = "/v1/" };

    if (call->probe || !call->patient || !exchange_was_sent(call->exchange))
        return false;
    call->probe = exchange_open(call_endpoint(call), call->service->credentials, &request, NULL);
    return call->probe != NULL;
}

static void step_probe(struct call *call)
{
    struct span line;

    if (call->probe && exchange_next(call->probe, &line, NULL) != RESPONSE_AGAIN) {
        call->patient = exchange_status(call->probe) != 0;
        if (call->patient)
            call->alive_at = clock_steady();
        end_probe(call);
    }
}

static int watch_silence(struct call *call, struct cms_error *err)
{
    struct buffer limit = { 0 };

    step_probe(call);
    if (clock_steady() < silence_deadline(call))
        return CALL_BLOCKED;
    if (start_probe(call)) {
        step_probe(call);
        return CALL_BLOCKED;
    }
    units_add_duration(&limit, allowed_silence(call));
    cms_error_set(err, ETIMEDOUT, "no answer for %s", buffer_text(&limit));
    buffer_release(&limit);
    call->left_early |= is_hasty(call) || allowed_silence(call) < call->silence_limit;
    errno = ETIMEDOUT;
    return fail_connection(call, err);
}

static int step(struct call *call, struct span *line, struct cms_error *err)
{
    if (!call->exchange && !call->tried) /* it may have changed since the call was opened */
        call->first = first_choice(call);
    if (!call->exchange)
        call->exchange = exchange_open_kept(call_endpoint(call), call->service->credentials,
                                            &call->request.http, call->request.kept, err);
    if (!call->exchange)
        return fail_connection(call, err);

    enum response_step result = exchange_next(call->exchange, line, err);
    if (result == RESPONSE_AGAIN)
        return watch_silence(call, err);
    if (exchange_status(call->exchange) > 200)
        return fail_status(call, result == RESPONSE_LINE ? *line : span_of(NULL), err);
    if (result == RESPONSE_FAILED)
        return fail_connection(call, err);
    if (result == RESPONSE_LINE)
        return read_line(call, *line, err);
    note_answer(call);
    return CMS_END;
}

static bool has_another_try(struct call *call)
{
    if ((call->tried + 1) % call->service->count != 0)
        return !call->request.only;
    /* Managers share a database, so one that says 503 most likely speaks for all. */
    bool again = call->left_early && (call->service->mirrored || !call->excuse.text[0]) &&
                 clock_steady() < call->opened_at + call->service->timeout;
    call->left_early = false;
    return again;
}

static bool fail_over(struct call *call, struct cms_error *err)
{
    bool repeatable = call->request.repeatable || strcmp(call->request.http.method, "GET") == 0;
    bool daemon_refused = call->refused && call->exchange && exchange_status(call->exchange);

    if (daemon_refused || (!repeatable && call_may_have_acted(call)))
        return false;
    if (!has_another_try(call)) {
        /* What a running mirror says, such as that the database is away, tells more than a dead one. */
        if (call->service->mirrored && call->excuse.text[0])
            cms_error_set(err, EAGAIN, "%s", call->excuse.text);
        return false;
    }
    call->in_doubt = call_is_in_doubt(call);
    end_probe(call);
    exchange_close(call->exchange);
    call->exchange = NULL;
    call->tried++;
    begin_try(call);
    return true;
}

bool call_start_over(struct call *call, struct cms_error *err)
{
    return call->answering && errno != ECANCELED && fail_over(call, err);
}

int64_t call_watch(const struct call *call, struct pollfd fds[2])
{
    fds[0] = exchange_poll(call->exchange);
    fds[1] = call->probe ? exchange_poll(call->probe) : (struct pollfd){ .fd = -1 };
    return silence_deadline(call);
}

enum cms_event call_next(struct call *call, int64_t deadline, struct span *line, struct cms_error *err)
{
    for (;;) {
        int event = step(call, line, err);
        if (event == CMS_FAILED && !call->answering && fail_over(call, err))
            continue;
        if (event != CALL_BLOCKED)
            return event;
        if (clock_steady() >= deadline)
            return CMS_TIMEOUT;

        struct pollfd fds[2];
        if (waiter_wait(call->waiter, fds, deadline_min(deadline, call_watch(call, fds)), err) < 0)
            return CMS_FAILED;
    }
}
