#include "stated/jobs/fact.h"

#include "common/clock.h"
#include "common/fields.h"
#include "common/nodeset.h"
#include "common/text.h"
#include "common/timestamp.h"
#include "common/units.h"
#include "server/memory.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

/* Schedulers write the epoch for "never", and a time far ahead for "no limit". */
#define EARLIEST_TIME (365 * USEC_PER_DAY)
#define LATEST_TIME (USEC_PER_DAY * 365 * 130)

enum {
    MAX_NODES = 200000
};

static const struct fact_type {
    const char *name;
    enum booking_kind kind;
    enum fact_verb verb;
} types[] = {
    { "job.submit", BOOKING_JOB, FACT_SUBMIT },
    { "job.start", BOOKING_JOB, FACT_START },
    { "job.update", BOOKING_JOB, FACT_UPDATE },
    { "job.requeue", BOOKING_JOB, FACT_REQUEUE },
    { "job.end", BOOKING_JOB, FACT_END },
    { "reservation.start", BOOKING_RESERVATION, FACT_START },
    { "reservation.claim", BOOKING_RESERVATION, FACT_CLAIM },
    { "reservation.update", BOOKING_RESERVATION, FACT_UPDATE },
    { "reservation.release", BOOKING_RESERVATION, FACT_RELEASE },
    { "reservation.end", BOOKING_RESERVATION, FACT_END },
};

static const struct fact_type *find_type(struct span name)
{
    for (size_t i = 0; i < ARRAY_SIZE(types); i++)
        if (span_is(name, types[i].name))
            return &types[i];
    return NULL;
}

/* Where a key's time goes, or NULL if it is no time. */
static int64_t *time_of_key(struct fact *fact, struct span key)
{
    if (span_is(key, "submit"))
        return &fact->says.submit;
    if (span_is(key, "start"))
        return &fact->says.start;
    return span_is(key, "end") ? &fact->says.end : NULL;
}

static int text_of_key(struct span key)
{
    for (int i = 0; i < BOOKING_TEXTS; i++)
        if (span_is(key, booking_columns[i].name))
            return i;
    return -1;
}

static void add_fact(struct facts *list, struct fact *fact)
{
    const char *id = fact->says.texts[fact->kind == BOOKING_JOB ? BOOKING_ID : BOOKING_NAME];

    if (!id) {
        booking_release(&fact->says);
        free(fact->text);
        return;
    }
    fact->says.subject = booking_subject(fact->kind, id, fact->says.texts[BOOKING_STEP]);
    list->items = memory_grow(list->items, list->count, &list->capacity, sizeof(*list->items));
    list->items[list->count++] = *fact;
}

/* The stored form is a record's fields, with times in microseconds. */

static void encode_time(struct buffer *out, const char *key, int64_t time)
{
    char digits[24];

    if (time == NO_TIME)
        return;
    snprintf(digits, sizeof(digits), "%" PRId64, time);
    fields_add(out, span_of(key), span_of(digits));
}

static char *encode(const struct fact *fact, struct span type)
{
    struct buffer out = { 0 };

    fields_add(&out, span_of("type"), type);
    encode_time(&out, "time", fact->time);
    encode_time(&out, "submit", fact->says.submit);
    encode_time(&out, "start", fact->says.start);
    encode_time(&out, "end", fact->says.end);
    for (int i = 0; i < BOOKING_TEXTS; i++)
        if (fact->says.texts[i])
            fields_add(&out, span_of(booking_columns[i].name), span_of(fact->says.texts[i]));
    if (fact->imported)
        fields_add(&out, span_of("imported"), span_of("1"));
    char *text = memory_copy_text(buffer_text(&out));
    memory_require_buffer(&out);
    buffer_release(&out);
    return text;
}

void facts_add_stored(struct facts *list, struct span text)
{
    struct fact fact = { .says = BOOKING_INIT };
    const struct fact_type *type = NULL;
    struct buffer value = { 0 };

    for (struct span rest = text, key, encoded; fields_next(&rest, &key, &encoded);) {
        int64_t *time = span_is(key, "time") ? &fact.time : time_of_key(&fact, key);
        int which = time ? -1 : text_of_key(key);
        buffer_clear(&value);
        text_decode_json(&value, encoded);
        if (time)
            *time = strtoll(buffer_text(&value), NULL, 10);
        else if (which >= 0)
            booking_set(&fact.says, which, buffer_text(&value));
        else if (span_is(key, "type"))
            type = find_type(encoded);
        fact.imported |= span_is(key, "imported");
    }
    buffer_release(&value);
    if (!type) {
        booking_release(&fact.says);
        return;
    }
    fact.kind = type->kind;
    fact.verb = type->verb;
    fact.text = memory_require(strndup(text.data, text.len));
    add_fact(list, &fact);
}

static void set_name(struct booking *says, enum booking_text which, struct span text)
{
    struct buffer clean = { 0 };

    text_add_clean(&clean, text);
    if (booking_columns[which].form == FORM_NAME)
        buffer_truncate(&clean, text_cut(buffer_span(&clean), BOOKING_NAME_MAX).len);
    booking_set(says, which, buffer_text(&clean));
    buffer_release(&clean);
}

static void set_number(struct booking *says, enum booking_text which, int64_t number)
{
    char digits[24];

    snprintf(digits, sizeof(digits), "%" PRId64, number);
    booking_set(says, which, digits);
}

static bool has_long_name(const struct nodeset *set)
{
    for (size_t i = 0; i < nodeset_count(set); i++)
        if (nodeset_name(set, i).len > BOOKING_NAME_MAX)
            return true;
    return false;
}

/* Folds the nodes anew, so that every source spells one set alike. */
static int settle_nodes(struct booking *says, struct cms_error *err)
{
    struct nodeset *set = memory_require(nodeset_create());
    struct buffer folded = { 0 };
    int result = nodeset_add(set, says->texts[BOOKING_NODES], err);

    if (result == 0 && (nodeset_count(set) > MAX_NODES || has_long_name(set)))
        result = cms_error_set(err, E2BIG, "there are over %d nodes, or a name is too long", MAX_NODES);
    if (result == 0) {
        nodeset_fold(set, &folded);
        set_number(says, BOOKING_NODE_COUNT, (int64_t)nodeset_count(set));
    }
    booking_set(says, BOOKING_NODES, buffer_text(&folded));
    buffer_release(&folded);
    nodeset_destroy(set);
    return result;
}

static int text_of_field(enum booking_kind kind, struct span key)
{
    int which = text_of_key(key);

    if (kind == BOOKING_RESERVATION && which == BOOKING_RESERVATION_NAME)
        return BOOKING_NAME;
    if (which < 0 || which == BOOKING_ID || which == BOOKING_CLAIMS ||
        (kind == BOOKING_RESERVATION && which == BOOKING_NAME))
        return -1;
    return booking_columns[which].is_of[kind] || which == BOOKING_APID ? which : -1;
}

static int read_time(struct span key, struct span value, int64_t *time, struct cms_error *err)
{
    if (timestamp_parse_rfc3339(value, NULL, time) && *time >= EARLIEST_TIME && *time <= LATEST_TIME)
        return 0;
    *time = NO_TIME;
    return cms_error_set(err, EINVAL, "its %.*s is no believable time", (int)key.len, key.data);
}

static int read_field(struct fact *fact, struct span key, struct buffer *value, struct cms_error *err)
{
    int64_t *time = time_of_key(fact, key), number;
    int which = text_of_field(fact->kind, key);

    if (!buffer_len(value) || (!time && which < 0))
        return 0;
    if (time)
        return read_time(key, buffer_span(value), time, err);
    if (booking_columns[which].form != FORM_NUMBER)
        set_name(&fact->says, which, buffer_span(value));
    else if (units_parse_number(buffer_text(value), INT32_MIN, UINT32_MAX, &number, err) == 0)
        set_number(&fact->says, which, number);
    else
        return -1;
    return 0;
}

/* Returns whether every value made sense. */
static bool read_fields(struct fact *fact, struct span fields, struct cms_error *err)
{
    struct buffer value = { 0 };
    bool is_sound = true;

    for (struct span key, encoded; fields_next(&fields, &key, &encoded);) {
        buffer_clear(&value);
        text_decode_json(&value, encoded);
        is_sound &= read_field(fact, key, &value, err) == 0;
    }
    buffer_release(&value);
    if (fact->says.texts[BOOKING_NODES])
        is_sound &= settle_nodes(&fact->says, err) == 0;
    /* What jobcomp says where there is no accounting database. */
    if (booking_has(&fact->says, BOOKING_CLUSTER, "unknown"))
        booking_set(&fact->says, BOOKING_CLUSTER, NULL);
    return is_sound;
}

int facts_add_record(struct facts *list, const struct record *record, struct cms_error *err)
{
    const struct fact_type *type = find_type(record->type);
    size_t count_before = list->count;

    if (!type)
        return cms_error_set(err, EINVAL, "its type is unknown");
    struct fact fact = { type->kind, type->verb, record->time, record->imported, BOOKING_INIT, NULL };
    bool is_sound = read_fields(&fact, record->fields, err);
    if (fact.kind == BOOKING_JOB)
        set_name(&fact.says, BOOKING_ID, record->job);
    fact.text = encode(&fact, record->type);
    add_fact(list, &fact);
    if (list->count == count_before)
        return cms_error_set(err, EINVAL, "it names no job or reservation");
    return is_sound ? 0 : 1;
}

static int compare_facts(const void *left, const void *right)
{
    const struct fact *a = left, *b = right;

    if (a->says.subject != b->says.subject)
        return a->says.subject < b->says.subject ? -1 : 1;
    if (a->time != b->time)
        return a->time < b->time ? -1 : 1;
    return a->verb != b->verb ? (int)a->verb - (int)b->verb : strcmp(a->text, b->text);
}

static void release_fact(struct fact *fact)
{
    booking_release(&fact->says);
    free(fact->text);
}

void facts_settle(struct facts *list)
{
    size_t kept = 0;

    if (list->count)
        qsort(list->items, list->count, sizeof(*list->items), compare_facts);
    for (size_t i = 0; i < list->count; i++) {
        if (kept && compare_facts(&list->items[kept - 1], &list->items[i]) == 0)
            release_fact(&list->items[i]);
        else
            list->items[kept++] = list->items[i];
    }
    list->count = kept;
}

void facts_drop_last(struct facts *list)
{
    release_fact(&list->items[--list->count]);
}

void facts_release(struct facts *list)
{
    for (size_t i = 0; i < list->count; i++)
        release_fact(&list->items[i]);
    free(list->items);
    *list = (struct facts){ 0 };
}
