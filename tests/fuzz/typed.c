/* typed.c - what people type and save: node sets, times, zones, filters and node files. */
#include "tests/fuzz/fuzz.h"

#include "common/cursor.h"
#include "common/endpoint.h"
#include "common/filter.h"
#include "common/pattern.h"
#include "common/text.h"
#include "common/timestamp.h"
#include "common/units.h"
#include "common/zone_rule.h"
#include "server/memory.h"
#include "stated/import/node_file.h"

/* Folding loses and invents no name. */
void fuzz_nodeset(struct span input)
{
    struct nodeset *set = nodeset_create(), *again = nodeset_create();
    struct buffer folded = { 0 };
    char *text = fuzz_text(input);

    if (nodeset_add(set, text, &(struct cms_error){ "" }) < 0) {
        CHECK(nodeset_count(set) == 0);
        for (struct span name, rest = span_of(text); take_line(&rest, &name);)
            CHECK(!name.len || nodeset_add_name(set, name) == 0);
    }
    if (nodeset_count(set) > 0 && nodeset_count(set) < 2000) {
        nodeset_fold(set, &folded);
        CHECK(nodeset_add(again, buffer_text(&folded), NULL) == 0);
        CHECK(nodeset_count(again) == nodeset_count(set));
        for (size_t i = 0; i < nodeset_count(set); i++)
            CHECK(nodeset_contains(again, nodeset_name(set, i)));
    }
    nodeset_destroy(set);
    nodeset_destroy(again);
    buffer_release(&folded);
    free(text);
}

static void check_time(int64_t time)
{
    const int64_t year_1 = INT64_C(-62135596800) * USEC_PER_SEC;
    const int64_t year_10000 = INT64_C(253402300800) * USEC_PER_SEC;
    struct buffer stamp = { 0 };
    int64_t again;

    timestamp_add(&stamp, time);
    CHECK(timestamp_parse_rfc3339(buffer_span(&stamp), NULL, &again));
    CHECK(again == time || time < year_1 || time >= year_10000);
    buffer_release(&stamp);
}

/* Times, and the other one-word values. */
void fuzz_times(struct span input)
{
    char *text = fuzz_text(input);
    struct buffer out = { 0 };
    struct zone_rule rule;
    struct endpoint endpoint;
    struct cms_error err;
    uint64_t size, journal, position;
    int64_t time;

    if (timestamp_parse(text, FUZZ_NOW, fuzz_zone(), &time, &err) == 0)
        check_time(time);
    if (timestamp_parse_rfc3339(input, fuzz_zone(), &time))
        check_time(time);
    for (int month = 0; month < 12 && zone_rule_parse(input, &rule); month++) {
        int offset = zone_rule_offset(&rule, (FUZZ_NOW + USEC_PER_DAY * 30 * month) / USEC_PER_SEC);
        CHECK(offset == rule.standard || offset == rule.daylight);
    }
    if (cursor_parse(text, &journal, &position, &err) == 0) {
        cursor_add(&out, journal, position);
        CHECK(span_is(buffer_span(&out), text));
    }
    if (units_parse_duration(text, &time, &err) == 0) {
        CHECK(time >= 0);
        units_add_duration(&out, time);
    }
    if (units_parse_size(text, &size, &err) == 0)
        units_add_size(&out, size);
    endpoint_parse(text, "/etc", &endpoint, &err);
    buffer_release(&out);
    free(text);
}

/* An accepted file gives, for any time, an offset that a clock could have. */
void fuzz_zone_file(struct span input)
{
    const int64_t offset_max = USEC_PER_SEC * 26 * 3600;

    fuzz_write("zone", input);
    setenv("TZDIR", ".", 1);
    struct zone *zone = zone_open("zone", NULL);
    unsetenv("TZDIR");
    for (int64_t step = -20; zone && step <= 20; step++) {
        int64_t time = FUZZ_NOW + step * step * step * step * step * USEC_PER_DAY;
        CHECK(llabs(zone_offset(zone, time) * USEC_PER_SEC) <= offset_max);
        CHECK(llabs(zone_to_utc(zone, time) - time) <= offset_max);
    }
    zone_close(zone);
}

/* The rows of an accepted file make an inventory, in which each name finds its own node. */
void fuzz_inventory(struct span input)
{
    struct cms_error err = { "" };
    struct node_file *file = node_file_read(input, &err);
    struct inventory *inventory = inventory_create();

    CHECK(file ? node_file_count(file) > 0 : err.text[0] != '\0');
    for (size_t i = 0; file && i < node_file_count(file); i++) {
        struct node_row row = node_file_row(file, i);
        CHECK(text_is_clean(row.names.name) && text_is_clean(row.type) && text_is_clean(row.opinion.reason));
        fuzz_check_json_lines(row.attrs);
        CHECK(inventory_add(inventory, &row.names, NULL) == (int)i);
    }
    for (size_t i = 0; i < inventory_count(inventory); i++)
        CHECK(inventory_find(inventory, inventory_names(inventory, i).name) == (int)i);
    inventory_destroy(inventory);
    node_file_destroy(file);
}

/* A search skips blocks that lack a filter's literals, so every match must hold them. */
static void check_literals(const struct filter *filter, struct span message)
{
    const struct filter_literal *literals;

    for (size_t i = filter_literals(filter, &literals); i-- > 0;) {
        char *text = fuzz_copy(message);
        for (size_t at = 0; at < message.len && literals[i].ignore_case; at++)
            text[at] = ascii_lower(text[at]);
        CHECK(!literals[i].text.len ||
              (text && memmem(text, message.len, literals[i].text.data, literals[i].text.len)));
        free(text);
    }
}

/* Lines of KEY=VALUE, an empty line, and lines of syslog to match and to reduce to patterns. */
void fuzz_filter(struct span input)
{
    struct filter *filter = memory_require(filter_create(FUZZ_NOW, fuzz_zone()));
    struct filter_scratch *matching = memory_require(filter_scratch_create());
    struct record_scratch scratch = { 0 };
    struct buffer shape = { 0 };
    struct cms_error err;
    bool is_sound = true;

    for (struct span line; is_sound && take_line(&input, &line) && line.len;) {
        char *key = fuzz_text(take_until(&line, '='));
        is_sound = take_char(&line, '=') && filter_add(filter, key, line, &err) >= 0;
        free(key);
    }
    is_sound = is_sound && filter_finish(filter, &err) == 0;
    for (struct record record; is_sound && fuzz_take_record(&input, &record, &scratch);) {
        if (filter_match(filter, &record, matching))
            check_literals(filter, record.message);
        pattern_add_shape(&shape, record.message);
    }
    buffer_release(&shape);
    record_scratch_release(&scratch);
    filter_scratch_destroy(matching);
    filter_destroy(filter);
}
