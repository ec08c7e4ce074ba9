/* filter.c - building a filter from named conditions. */
#include "common/filter_private.h"

#include "common/take.h"
#include "common/text.h"
#include "common/timestamp.h"

#include <errno.h>

enum {
    UNTRUSTED_PASS = 1,
    TRUSTED_PASS = 2,
};

struct filter *filter_create(int64_t now, const struct zone *zone)
{
    struct filter *filter = calloc(1, sizeof(*filter));

    if (filter)
        *filter =
            (struct filter){ .bounds = { .since = INT64_MIN, .until = INT64_MAX }, .now = now, .zone = zone };
    return filter;
}

void filter_use_inventory(struct filter *filter, const struct inventory *inventory)
{
    filter->hosts.inventory = inventory;
}

void filter_confine_to_nodes(struct filter *filter, struct nodeset *names)
{
    nodeset_destroy(filter->hosts.confined);
    filter->hosts.confined = names;
}

void filter_confine_since(struct filter *filter, int64_t since)
{
    if (!filter->bounds.by_received && since > filter->bounds.since)
        filter->bounds.since = since;
}

void filter_destroy(struct filter *filter)
{
    if (!filter)
        return;
    filter_hosts_release(&filter->hosts);
    for (size_t part = 0; part < RECORD_PARTS; part++)
        nodeset_destroy(filter->values[part]);
    string_table_release(&filter->type_prefixes);
    string_table_release(&filter->fields);
    filter_message_release(&filter->message);
    free(filter);
}

/* One call of filter_add(). A NUL follows the value. */
struct condition {
    const char *key;
    struct span value;
    int which; /* from the table below */
    struct cms_error *err;
};

static int out_of_memory(struct cms_error *err)
{
    return cms_error_set(err, ENOMEM, "out of memory");
}

static int read_switch(const struct condition *condition, bool *on)
{
    static const char *const words[] = { "0", "1", "false", "true", "no", "yes" };
    struct span shown = text_cut(condition->value, 60);

    for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
        if (span_is(condition->value, words[i])) {
            *on = i % 2;
            return 0;
        }
    }
    return cms_error_set(condition->err, EINVAL, "'%s' takes 1 or 0, not '%.*s'", condition->key,
                         (int)shown.len, shown.data);
}

static int set_ignore_case(struct filter *filter, const struct condition *condition)
{
    return read_switch(condition, &filter->message.ignore_case);
}

static int set_word(struct filter *filter, const struct condition *condition)
{
    return read_switch(condition, &filter->message.whole_word);
}

static int set_received(struct filter *filter, const struct condition *condition)
{
    return read_switch(condition, &filter->bounds.by_received);
}

static int add_trusted(struct filter *filter, const struct condition *condition)
{
    bool trusted = false;

    if (read_switch(condition, &trusted) < 0)
        return -1;
    filter->bounds.trust |= trusted ? TRUSTED_PASS : UNTRUSTED_PASS;
    return 0;
}

static int add_message_test(struct filter *filter, const struct condition *condition)
{
    return filter_message_add(&filter->message, condition->which, condition->value, condition->err);
}

static int add_nodes(struct filter *filter, const struct condition *condition)
{
    return filter_hosts_add(&filter->hosts, condition->value.data, condition->err);
}

static int add_name(struct filter *filter, enum record_part part, struct span name, struct cms_error *err)
{
    struct nodeset **values = &filter->values[part];

    if ((!*values && !(*values = nodeset_create())) || nodeset_add_name(*values, name) < 0)
        return out_of_memory(err);
    if (part == PART_TYPE && name.data[name.len - 1] == '*' &&
        string_table_add(&filter->type_prefixes, span_make(name.data, name.len - 1)) < 0)
        return out_of_memory(err);
    return 0;
}

static int add_value(struct filter *filter, const struct condition *condition)
{
    return add_name(filter, condition->which, condition->value, condition->err);
}

/* A name may itself hold a comma, so the whole list is one of them too. */
static int add_values(struct filter *filter, const struct condition *condition)
{
    for (struct span list = condition->value; list.len; take_char(&list, ',')) {
        struct span name = span_trim(take_until(&list, ','));
        if (name.len && name.len < condition->value.len &&
            add_name(filter, condition->which, name, condition->err) < 0)
            return -1;
    }
    return add_value(filter, condition);
}

static int add_field(struct filter *filter, const struct condition *condition)
{
    if (condition->value.data[0] == '=')
        return cms_error_set(condition->err, EINVAL, "'field' needs a key: KEY=VALUE, or KEY alone");
    return string_table_add(&filter->fields, condition->value) < 0 ? out_of_memory(condition->err) : 0;
}

static int add_severity(struct filter *filter, const struct condition *condition)
{
    int severity = record_severity_parse(condition->value, condition->err);

    if (severity < 0)
        return -1;
    filter->bounds.severities |= (uint8_t)((2U << severity) - 1); /* the worse, the lower */
    return 0;
}

static int add_list(uint32_t *bits, int (*parse)(struct span, struct cms_error *),
                    const struct condition *condition)
{
    for (const char *word = condition->value.data;; word++) {
        word += strspn(word, " ");
        size_t len = strcspn(word, ",");
        int number = parse(span_make(word, len), condition->err);
        if (number < 0)
            return -1;
        *bits |= 1U << number;
        word += len;
        if (!*word)
            return 0;
    }
}

static int add_facilities(struct filter *filter, const struct condition *condition)
{
    return add_list(&filter->bounds.facilities, record_facility_parse, condition);
}

static int add_sources(struct filter *filter, const struct condition *condition)
{
    return add_list(&filter->bounds.sources, record_source_parse, condition);
}

static int set_time(const struct filter *filter, const struct condition *condition, int64_t *time)
{
    if (*time != INT64_MIN && *time != INT64_MAX)
        return cms_error_set(condition->err, EINVAL, "'%s' is given twice", condition->key);
    return timestamp_parse(condition->value.data, filter->now, filter->zone, time, condition->err);
}

static int set_since(struct filter *filter, const struct condition *condition)
{
    return set_time(filter, condition, &filter->bounds.since);
}

static int set_until(struct filter *filter, const struct condition *condition)
{
    return set_time(filter, condition, &filter->bounds.until);
}

static const struct condition_kind {
    const char *key;
    int (*add)(struct filter *filter, const struct condition *condition);
    int which;
    bool takes_any_bytes;
} kinds[] = {
    { "text", add_message_test, MESSAGE_HAS_TEXT, true },
    { "not", add_message_test, MESSAGE_LACKS_TEXT, true },
    { "regex", add_message_test, MESSAGE_MATCHES_REGEX, true },
    { "program", add_values, PART_PROGRAM, false },
    { "type", add_values, PART_TYPE, false },
    { "job", add_value, PART_JOB, false },
    { .key = "field", .add = add_field },
    { .key = "nodes", .add = add_nodes },
    { .key = "severity", .add = add_severity },
    { .key = "facility", .add = add_facilities },
    { .key = "source", .add = add_sources },
    { .key = "since", .add = set_since },
    { .key = "until", .add = set_until },
    { .key = "trusted", .add = add_trusted },
    { .key = "ignore_case", .add = set_ignore_case },
    { .key = "word", .add = set_word },
    { .key = "received", .add = set_received },
};

static int add_condition(struct filter *filter, const struct condition_kind *kind, struct span value,
                         struct cms_error *err)
{
    struct buffer copy = { 0 };

    /* An empty value is mostly a script's unset variable. Ignoring it would select everything. */
    if (!kind->takes_any_bytes && value.len == 0)
        return cms_error_set(err, EINVAL, "'%s' needs a value", kind->key);
    if (!kind->takes_any_bytes && memchr(value.data, '\0', value.len))
        return cms_error_set(err, EINVAL, "'%s' cannot hold a NUL", kind->key);
    buffer_add_span(&copy, value);
    struct condition condition = { kind->key, span_make(buffer_text(&copy), value.len), kind->which, err };
    int status = copy.failed ? out_of_memory(err) : kind->add(filter, &condition);
    buffer_release(&copy);
    return status;
}

int filter_add(struct filter *filter, const char *key, struct span value, struct cms_error *err)
{
    for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
        if (strcmp(key, kinds[i].key) == 0)
            return add_condition(filter, &kinds[i], value, err);
    return 1;
}

static int refuse_times(const struct filter_bounds *bounds, struct cms_error *err)
{
    struct buffer cause = { 0 };

    buffer_add_text(&cause, "'since' (");
    timestamp_add_seconds(&cause, bounds->since);
    buffer_add_text(&cause, ") is later than 'until' (");
    timestamp_add_seconds(&cause, bounds->until);
    cms_error_set(err, EINVAL, "%s)", buffer_text(&cause));
    buffer_release(&cause);
    return -1;
}

static uint32_t all_if_none(uint32_t bits, unsigned count)
{
    return bits ? bits : (1U << count) - 1;
}

int filter_finish(struct filter *filter, struct cms_error *err)
{
    struct filter_bounds *bounds = &filter->bounds;

    if (bounds->since > bounds->until)
        return refuse_times(bounds, err);
    bounds->severities = (uint8_t)all_if_none(bounds->severities, RECORD_SEVERITIES);
    bounds->facilities = all_if_none(bounds->facilities, RECORD_FACILITIES);
    bounds->sources = all_if_none(bounds->sources, RECORD_SOURCES);
    bounds->trust = (uint8_t)all_if_none(bounds->trust, 2);
    if (filter_hosts_finish(&filter->hosts) < 0)
        return out_of_memory(err);
    return filter_message_finish(&filter->message, err);
}
