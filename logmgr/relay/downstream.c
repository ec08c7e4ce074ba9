#include "logmgr/relay/downstream.h"

#include "common/clock.h"
#include "common/delay.h"
#include "common/fields.h"
#include "common/units.h"
#include "logmgr/input/http_batch.h"
#include "logmgr/journal/little_endian.h"
#include "logmgr/journal/record_codec.h"
#include "logmgr/relay/wire.h"
#include "server/memory.h"

#include <errno.h>
#include <inttypes.h>

enum {
    MAX_LISTED = 4096
};

struct downstream {
    struct journal *journal;
    struct upstream *upstream;
    pthread_mutex_t append_lock; /* from looking a number up until it is replaced */

    pthread_mutex_t lock;
    json_t *heard; /* by name: [when, records waiting, records taken] */
};

struct delivery {
    int64_t journal, waiting, channel, number; /* number is 0 in a greeting */
    int64_t sent;                              /* 0 if the relay did not say */
    struct intake intake;
    struct buffer key;
    struct buffer fields; /* of the record at hand */
    uint64_t last_number;
};

struct downstream *downstream_create(struct journal *journal, struct upstream *upstream)
{
    struct downstream *downstream = memory_alloc(1, sizeof(*downstream));

    downstream->journal = journal;
    downstream->upstream = upstream;
    downstream->heard = memory_require(json_object());
    pthread_mutex_init(&downstream->append_lock, NULL);
    pthread_mutex_init(&downstream->lock, NULL);
    return downstream;
}

void downstream_destroy(struct downstream *downstream)
{
    if (downstream)
        json_decref(downstream->heard);
    free(downstream);
}

static int read_number(const struct http_request *request, const char *key, int64_t min, int64_t *number,
                       struct cms_error *err)
{
    const char *text = http_param(request, key);

    if (!text)
        return cms_error_set(err, EINVAL, "parameter '%s' is missing", key);
    if (units_parse_number(text, min, INT64_MAX, number, err) < 0)
        return cms_error_set(err, EINVAL, "parameter '%s': %s", key, err->text);
    return 0;
}

static int read_params(const struct http_request *request, struct delivery *delivery, struct cms_error *err)
{
    if (!span_is(span_of(http_param(request, "format")), WIRE_FORMAT))
        return cms_error_set(err, EINVAL, "this parent takes batches of format " WIRE_FORMAT " only");
    if (read_number(request, "journal", 1, &delivery->journal, err) < 0 ||
        read_number(request, "waiting", 0, &delivery->waiting, err) < 0)
        return -1;
    if (!http_param(request, "batch") && !http_body(request).len)
        return 0;
    if (read_number(request, "channel", 0, &delivery->channel, err) < 0 ||
        (http_param(request, DELAY_SENT_PARAM) &&
         read_number(request, DELAY_SENT_PARAM, 0, &delivery->sent, err) < 0))
        return -1;
    return read_number(request, "batch", 1, &delivery->number, err);
}

/* Fields go into answers and blocks unparsed, and their readers know only our own spelling of JSON. */
static bool respell_fields(struct span fields, struct buffer *out)
{
    json_t *object = fields.len ? json_loadb(fields.data, fields.len, JSON_ALLOW_NUL, NULL) : NULL, *value;
    bool is_sound = !fields.len || json_is_object(object);
    const char *key;

    buffer_clear(out);
    json_object_foreach (object, key, value) {
        is_sound &= json_is_string(value);
        fields_add(out, span_of(key), span_make(json_string_value(value), json_string_length(value)));
    }
    json_decref(object);
    memory_require_buffer(out);
    return is_sound && buffer_len(out) <= RECORD_FIELDS_MAX;
}

/* Arrival is stamped anew: partitions and the triggers' clock must not depend on a relay's clock or lag. */
static int add_records(struct delivery *delivery, struct span records, struct cms_error *err)
{
    struct intake *intake = &delivery->intake;
    int64_t now = clock_now();
    struct record record;

    while (records.len) {
        if (!record_decode(&records, &record))
            return cms_error_set(err, EINVAL, "record %u of the batch is damaged", intake->batch.count + 1);
        struct span as_sent = record.fields;
        bool is_sound = respell_fields(as_sent, &delivery->fields);
        record.fields = is_sound ? buffer_span(&delivery->fields) : span_of(NULL);
        /* One odd record must not stop a rack's log for ever. */
        if (!is_sound)
            record_set_field(&record, &intake->scratch, span_of("bad_fields"), as_sent);
        delay_add_hop(&record, &intake->scratch, delivery->sent);
        record.received = now;
        /* Our recognisers may see an event where the relay's saw none. */
        intake->speaks_for_host_only = span_starts_with(record.origin, "agent:");
        intake_add(intake, &record);
    }
    return 0;
}

static int unpack(struct span body, struct delivery *delivery, struct cms_error *err)
{
    struct buffer records = { 0 };
    int result =
        wire_unpack(body, &records, err) < 0 ? -1 : add_records(delivery, buffer_span(&records), err);

    buffer_release(&records);
    return result;
}

static void note_last_number(struct span key, struct span bytes, void *context)
{
    struct delivery *delivery = context;

    if (span_equal(key, buffer_span(&delivery->key)) && bytes.len == sizeof(uint64_t))
        delivery->last_number = take_u64(&bytes.data);
}

/* The journal's own counters are forgotten after a flood of clients, and a rack may be cut off
 * meanwhile. Returns how many records were new, or -1. */
static int64_t append_once(struct downstream *downstream, struct delivery *delivery, const char *name,
                           struct cms_error *err)
{
    char number[sizeof(uint64_t)], *at = number;
    int64_t taken = 0;

    put_u64(&at, (uint64_t)delivery->number);
    buffer_printf(&delivery->key, "relay:%" PRIx64 ":%" PRIx64 ":%s", delivery->journal, delivery->channel,
                  name);
    const char *key = buffer_text(&delivery->key);
    memory_require_buffer(&delivery->key);
    const struct journal_mark mark = { JOURNAL_MARK_BYTES, span_of(key), 0,
                                       span_make(number, sizeof(number)) };

    pthread_mutex_lock(&downstream->append_lock);
    journal_visit_marks(downstream->journal, key, note_last_number, delivery);
    if ((uint64_t)delivery->number > delivery->last_number) {
        taken = delivery->intake.batch.count;
        if (intake_commit(&delivery->intake, downstream->journal, &mark, NULL, err) < 0)
            taken = -1;
    }
    pthread_mutex_unlock(&downstream->append_lock);
    return taken;
}

static void note_heard(struct downstream *downstream, const char *name, int64_t waiting, int64_t taken)
{
    pthread_mutex_lock(&downstream->lock);
    const json_t *last = json_object_get(downstream->heard, name);
    if (last || json_object_size(downstream->heard) < MAX_LISTED)
        json_object_set_new(downstream->heard, name,
                            json_pack("[III]", (json_int_t)clock_steady(), (json_int_t)waiting,
                                      json_integer_value(json_array_get(last, 2)) + taken));
    pthread_mutex_unlock(&downstream->lock);
}

static void acknowledge(struct downstream *downstream, struct http_request *request, int64_t taken)
{
    struct buffer route = { 0 };

    buffer_printf(&route, "%016" PRIx64, journal_id(downstream->journal));
    if (downstream->upstream)
        upstream_add_route(downstream->upstream, &route);
    http_reply(
        request, HTTP_STATUS_OK,
        memory_require(json_pack("{sI ss}", "accepted", (json_int_t)taken, "route", buffer_text(&route))));
    buffer_release(&route);
}

static int64_t take(struct downstream *downstream, struct delivery *delivery, const char *name,
                    struct cms_error *err)
{
    if (delivery->number)
        return append_once(downstream, delivery, name, err);
    return journal_has_room(downstream->journal) ? 0
                                                 : cms_error_set(err, ENOSPC, "the parent's journal is full");
}

void downstream_serve(struct downstream *downstream, struct http_request *request)
{
    const char *name = http_caller(request)->name;
    struct delivery delivery = { 0 };
    struct cms_error err;

    if (read_params(request, &delivery, &err) < 0 ||
        (delivery.number && unpack(http_body(request), &delivery, &err) < 0)) {
        http_fail(request, HTTP_STATUS_BAD_REQUEST, "%s", err.text);
    } else {
        int64_t taken = take(downstream, &delivery, name, &err);
        note_heard(downstream, name, delivery.waiting, taken > 0 ? taken : 0);
        if (taken < 0)
            http_fail(request, HTTP_STATUS_UNAVAILABLE, "%s", err.text);
        else if (delivery.number &&
                 journal_sync(downstream->journal, journal_end(downstream->journal), &err) < 0)
            http_fail(request, HTTP_STATUS_IN_DOUBT, "%s", err.text);
        else
            acknowledge(downstream, request, taken);
    }
    intake_release(&delivery.intake);
    buffer_release(&delivery.key);
    buffer_release(&delivery.fields);
}

json_t *downstream_status(struct downstream *downstream)
{
    json_t *relays = memory_require(json_array()), *heard;
    const char *name;

    pthread_mutex_lock(&downstream->lock);
    json_object_foreach (downstream->heard, name, heard) {
        json_int_t when = 0, waiting = 0, taken = 0;
        json_unpack(heard, "[III]", &when, &waiting, &taken);
        json_array_append_new(relays,
                              json_pack("{ss sI sI sI}", "name", name, "received", taken, "lag_records",
                                        waiting, "silent_seconds", (clock_steady() - when) / USEC_PER_SEC));
    }
    pthread_mutex_unlock(&downstream->lock);
    return relays;
}
