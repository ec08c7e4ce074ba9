/* filter_match.c - testing records, or one of their parts, against a finished filter. */
#include "common/filter_private.h"

#include "common/clock.h"
#include "common/fields.h"

struct filter_scratch {
    struct regex_scratch *regex;
    struct buffer field;
    uint64_t gave_up;
};

struct filter_scratch *filter_scratch_create(void)
{
    struct filter_scratch *scratch = calloc(1, sizeof(*scratch));

    if (scratch && !(scratch->regex = regex_scratch_create())) {
        free(scratch);
        return NULL;
    }
    return scratch;
}

void filter_scratch_destroy(struct filter_scratch *scratch)
{
    if (!scratch)
        return;
    regex_scratch_destroy(scratch->regex);
    buffer_release(&scratch->field);
    free(scratch);
}

uint64_t filter_scratch_gave_up(const struct filter_scratch *scratch)
{
    return scratch->gave_up;
}

static bool match_bounds(const struct filter_bounds *bounds, const struct record *record)
{
    int64_t time = bounds->by_received ? record->received - record->received % USEC_PER_SEC : record->time;

    return time >= bounds->since && time < bounds->until &&
           (bounds->severities >> record->priority % RECORD_SEVERITIES & 1) &&
           (bounds->facilities >> record->priority / RECORD_SEVERITIES & 1) &&
           (bounds->sources >> record->source & 1) && (bounds->trust >> record->trusted & 1);
}

static bool match_value(const struct filter *filter, enum record_part part, struct span value)
{
    return !filter->values[part] || nodeset_contains(filter->values[part], value);
}

static bool match_type(const struct filter *filter, struct span type)
{
    for (size_t i = 0; type.len && i < filter->type_prefixes.count; i++)
        if (span_starts_with(type, string_table_get(&filter->type_prefixes, i).data))
            return true;
    return match_value(filter, PART_TYPE, type);
}

static bool match_fields(const struct filter *filter, struct span object, struct filter_scratch *scratch)
{
    for (size_t i = 0; i < filter->fields.count; i++) {
        struct span wanted = string_table_get(&filter->fields, i);
        struct span key = span_make(wanted.data, strcspn(wanted.data, "="));

        buffer_clear(&scratch->field);
        if (!fields_get(object, key, &scratch->field))
            return false;
        if (key.len < wanted.len &&
            !span_equal(buffer_span(&scratch->field), span_after(wanted, key.len + 1)))
            return false;
    }
    return true;
}

static bool match_message(const struct filter *filter, struct span message, struct filter_scratch *scratch)
{
    enum regex_result result = filter_message_match(&filter->message, message, scratch->regex);

    scratch->gave_up += result == REGEX_GAVE_UP;
    return result == REGEX_MATCH;
}

bool filter_match(const struct filter *filter, const struct record *record, struct filter_scratch *scratch)
{
    return match_bounds(&filter->bounds, record) && match_value(filter, PART_PROGRAM, record->program) &&
           match_type(filter, record->type) && match_value(filter, PART_JOB, record->job) &&
           filter_hosts_match(&filter->hosts, record->host) &&
           match_fields(filter, record->fields, scratch) && match_message(filter, record->message, scratch);
}

bool filter_match_part(const struct filter *filter, enum record_part part, struct span value,
                       struct filter_scratch *scratch)
{
    switch (part) {
    case PART_HOST:
        return filter_hosts_match(&filter->hosts, value);
    case PART_TYPE:
        return match_type(filter, value);
    case PART_FIELDS:
        return match_fields(filter, value, scratch);
    case PART_MESSAGE:
        return match_message(filter, value, scratch);
    default:
        return match_value(filter, part, value);
    }
}

bool filter_tests_part(const struct filter *filter, enum record_part part)
{
    switch (part) {
    case PART_HOST:
        return filter->hosts.names || filter->hosts.confined;
    case PART_FIELDS:
        return filter->fields.count;
    case PART_MESSAGE:
        return filter->message.test_count;
    default:
        return filter->values[part];
    }
}

const struct filter_bounds *filter_bounds(const struct filter *filter)
{
    return &filter->bounds;
}

size_t filter_literals(const struct filter *filter, const struct filter_literal **literals)
{
    *literals = filter->message.literals;
    return filter->message.literal_count;
}

const struct nodeset *filter_part_values(const struct filter *filter, enum record_part part)
{
    if (part == PART_HOST)
        return filter->hosts.keys;
    return part == PART_TYPE && filter->type_prefixes.count ? NULL : filter->values[part];
}
