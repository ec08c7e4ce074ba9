#include "stated/answer.h"

#include "common/clock.h"
#include "common/text.h"
#include "common/timestamp.h"
#include "common/units.h"
#include "common/warnings.h"
#include "server/job_owner.h"
#include "server/memory.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

enum {
    FLUSH_BYTES = 64 << 10
};

static bool is_listed(const char *key, const char *const *list)
{
    while (*list && strcmp(*list, key) != 0)
        list++;
    return *list;
}

int answer_check_params(const struct http_request *request, const char *const *known,
                        const char *const *also_known, struct cms_error *err)
{
    const struct http_param *params;
    size_t count = http_params(request, &params);

    for (size_t i = 0; i < count; i++) {
        if (!is_listed(params[i].key, known) && !is_listed(params[i].key, also_known))
            return cms_error_set(err, EINVAL, "unknown parameter '%.60s'", params[i].key);
        if (strlen(params[i].value.data) != params[i].value.len)
            return cms_error_set(err, EINVAL, "parameter '%s' holds a NUL", params[i].key);
    }
    return 0;
}

int answer_read_time(const struct answer *answer, const char *key, int64_t *time, struct cms_error *err)
{
    const char *text = http_param(answer->request, key);
    const struct http_param *params;

    for (size_t i = http_params(answer->request, &params); i-- > 0;)
        if (strcmp(params[i].key, key) == 0 && params[i].value.data != text)
            return cms_error_set(err, EINVAL, "'%s' is given twice", key);
    if (text && timestamp_parse(text, clock_now(), answer->zone, time, err) < 0)
        return cms_error_set(err, EINVAL, "%s: %s", key, err->text);
    return 0;
}

int answer_read_number(const struct answer *answer, const char *key, int64_t min, int64_t max,
                       int64_t *number, struct cms_error *err)
{
    const char *text = http_param(answer->request, key);

    if (text && units_parse_number(text, min, max, number, err) < 0)
        return cms_error_set(err, EINVAL, "%s: %s", key, err->text);
    return 0;
}

int answer_read_switch(const struct answer *answer, const char *key, bool *on, struct cms_error *err)
{
    int64_t number = *on;
    int result = answer_read_number(answer, key, 0, 1, &number, err);

    *on = number;
    return result;
}

void answer_set_change(struct http_request *request, int64_t number)
{
    char text[24];

    snprintf(text, sizeof(text), "%" PRId64, number);
    if (!job_owner_is_confined(http_caller(request))) /* it counts what others do */
        http_set_header(request, "Cms-Change", text);
}

static int freshen(struct answer *answer, struct ledger *ledger, int64_t min_change, struct cms_error *err)
{
    struct cms_error cause = { "the database is not further either" };

    answer->stale = ledger_refresh(ledger, &cause) < 0;
    int64_t number = ledger_number(ledger);
    if (number < 0)
        return cms_error_set(err, ENOTCONN, "this mirror has not loaded the state yet: %s", cause.text);
    answer_set_change(answer->request, number);
    if (number < min_change && !job_owner_is_confined(http_caller(answer->request)))
        return cms_error_set(err, ENOTCONN, "this mirror is at change %" PRId64 ", not yet %" PRId64 ": %s",
                             number, min_change, cause.text);
    if (answer->stale) {
        cms_error_set(&cause, 0, WARNING_STALE_STATE "%s", cause.text);
        answer_warn(answer, cause.text);
    }
    return 0;
}

static int open_zone(struct answer *answer, struct cms_error *err)
{
    answer->zone = zone_open(http_param(answer->request, "tz"), err);
    return answer->zone ? 0 : cms_error_set(err, EINVAL, "%s", err->text);
}

int answer_begin(struct answer *answer, struct http_request *request, struct ledger *ledger,
                 const char *const *known)
{
    static const char *const common[] = { "min_change", "tz", NULL };
    struct cms_error err;
    int64_t min_change = 0;

    *answer = (struct answer){ .request = request };
    if (answer_check_params(request, known, common, &err) == 0 &&
        answer_read_number(answer, "min_change", 0, INT64_MAX, &min_change, &err) == 0 &&
        open_zone(answer, &err) == 0 && freshen(answer, ledger, min_change, &err) == 0)
        return 0;
    answer_end(answer, -1, &err);
    return -1;
}

void answer_warn(struct answer *answer, const char *text)
{
    buffer_add_text(&answer->out, "{\"warning\":");
    text_add_json(&answer->out, span_of(text));
    buffer_add_text(&answer->out, "}\n");
}

void answer_end_row(struct answer *answer)
{
    buffer_add_text(&answer->out, answer->stale ? ",\"stale\":true}\n" : "}\n");
}

int answer_flush(struct answer *answer)
{
    memory_require_buffer(&answer->out);
    int result = buffer_len(&answer->out) ? http_write(answer->request, buffer_span(&answer->out), 0) : 0;
    buffer_clear(&answer->out);
    return result;
}

int answer_flush_if_full(struct answer *answer)
{
    return buffer_len(&answer->out) >= FLUSH_BYTES ? answer_flush(answer) : 0;
}

void answer_end(struct answer *answer, int result, const struct cms_error *err)
{
    if (result >= 0)
        answer_flush(answer);
    else if (!http_is_gone(answer->request))
        http_fail(answer->request, errno == EINVAL ? HTTP_STATUS_BAD_REQUEST : HTTP_STATUS_UNAVAILABLE, "%s",
                  err->text);
    buffer_release(&answer->out);
    if (answer->zone)
        zone_close(answer->zone);
}
