#include "logmgr/query/group_key.h"

#include "common/clock.h"
#include "common/fields.h"
#include "common/pattern.h"
#include "common/text.h"
#include "common/timestamp.h"
#include "server/memory.h"

#include <endian.h>
#include <errno.h>
#include <sys/param.h>

#define USEC_PER_MINUTE (60 * USEC_PER_SEC)
#define FIELD_PREFIX "fields."

static const struct {
    const char *name;
    enum group_kind kind;
    enum record_part part;
    int64_t period;
} known_keys[] = {
    { "host", BY_HOST, .part = PART_HOST },
    { "cabinet", BY_CABINET, .part = PART_HOST },
    { "chassis", BY_CHASSIS, .part = PART_HOST },
    { "slot", BY_SLOT, .part = PART_HOST },
    { "program", BY_PART, .part = PART_PROGRAM },
    { "type", BY_PART, .part = PART_TYPE },
    { "job", BY_JOB, .part = PART_MESSAGE },
    { "user", BY_USER, .part = PART_MESSAGE },
    { "msgid", BY_PART, .part = PART_MSGID },
    { "origin", BY_PART, .part = PART_ORIGIN },
    { "severity", BY_SEVERITY, .part = PART_MESSAGE },
    { "facility", BY_FACILITY, .part = PART_MESSAGE },
    { "source", BY_SOURCE, .part = PART_MESSAGE },
    { "pattern", BY_PATTERN, .part = PART_MESSAGE },
    { "minute", BY_TIME, PART_MESSAGE, USEC_PER_MINUTE },
    { "hour", BY_TIME, PART_MESSAGE, 60 * USEC_PER_MINUTE },
    { "day", BY_TIME, PART_MESSAGE, USEC_PER_DAY },
};

static int parse_key(struct span name, struct group_key *key, struct cms_error *err)
{
    *key = (struct group_key){ name, BY_FIELD, PART_FIELDS, 0 };
    if (span_starts_with(name, FIELD_PREFIX) && name.len > strlen(FIELD_PREFIX))
        return 0;
    for (size_t i = 0; i < ARRAY_SIZE(known_keys); i++) {
        if (span_is(name, known_keys[i].name)) {
            *key = (struct group_key){ name, known_keys[i].kind, known_keys[i].part, known_keys[i].period };
            return 0;
        }
    }
    return cms_error_set(
        err, EINVAL,
        "cannot group by '%.*s' (use host, cabinet, chassis, slot, job, user, program, severity, facility, "
        "source, type, msgid, origin, minute, hour, day, pattern or fields.NAME)",
        (int)MIN(name.len, 60), name.data);
}

int group_keys_add(struct group_keys *keys, struct span list, struct cms_error *err)
{
    for (bool more = true; more;) {
        const char *comma = memchr(list.data, ',', list.len);
        struct span name = span_make(list.data, comma ? (size_t)(comma - list.data) : list.len);
        more = comma != NULL;
        list = span_after(list, name.len + more);
        for (size_t i = 0; i < keys->count; i++)
            if (span_equal(keys->at[i].name, name))
                return cms_error_set(err, EINVAL, "cannot group by '%.*s' twice", (int)MIN(name.len, 60),
                                     name.data);
        if (keys->count == GROUP_KEYS_MAX)
            return cms_error_set(err, EINVAL, "cannot group by more than %d keys", GROUP_KEYS_MAX);
        if (parse_key(name, &keys->at[keys->count++], err) < 0)
            return -1;
    }
    return 0;
}

int group_keys_find(const struct group_keys *keys, enum group_kind kind)
{
    for (size_t i = 0; i < keys->count; i++)
        if (keys->at[i].kind == kind)
            return (int)i;
    return -1;
}

void group_label_add(struct buffer *label, struct span value)
{
    uint32_t len = (uint32_t)value.len;

    buffer_add(label, &len, sizeof(len));
    buffer_add_span(label, value);
}

struct span group_label_next(struct span *label)
{
    uint32_t len;

    memcpy(&len, label->data, sizeof(len));
    struct span value = span_make(label->data + sizeof(len), len);
    *label = span_after(*label, sizeof(len) + len);
    return value;
}

struct span group_label_value(struct span label, size_t index)
{
    while (index-- > 0)
        group_label_next(&label);
    return group_label_next(&label);
}

static int64_t row_time(const struct group_keys *keys, struct block_reader *reader, size_t row)
{
    return keys->by_received ? block_received(reader, row) : block_time(reader, row);
}

/* A day is the zone's, however long. An hour that the zone's clocks show twice is two groups. */
static int64_t period_start(const struct zone *zone, int64_t time, int64_t period)
{
    int64_t wall = time + zone_offset(zone, time) * USEC_PER_SEC;

    return period == USEC_PER_DAY ? zone_to_utc(zone, wall - wall % period) : time - wall % period;
}

/* A host that the inventory lacks still has a place if it goes by a c-name or xname. */
static struct span place_of(const struct roster *roster, struct span host, enum group_kind kind)
{
    int node = inventory_find(roster->inventory, host);
    struct node_names names =
        node < 0 ? (struct node_names){ 0 } : inventory_whole_names(roster->inventory, (size_t)node);

    if (node < 0)
        place_of_cname(host, &names.cabinet, &names.chassis, &names.slot);
    return kind == BY_CABINET ? names.cabinet : kind == BY_CHASSIS ? names.chassis : names.slot;
}

static struct occupant occupant_of(const struct group_keys *keys, struct block_reader *reader, size_t row)
{
    return occupancy_find(keys->occupancy, block_part(reader, PART_JOB, row),
                          block_part(reader, PART_HOST, row), block_time(reader, row));
}

static void add_value(const struct group_keys *keys, const struct group_key *key, struct block_reader *reader,
                      size_t row, struct buffer *out)
{
    uint64_t start;

    switch (key->kind) {
    case BY_PART:
        buffer_add_span(out, block_part(reader, key->part, row));
        break;
    case BY_HOST:
        buffer_add_span(out, roster_name(keys->roster, block_part(reader, PART_HOST, row)));
        break;
    case BY_CABINET:
    case BY_CHASSIS:
    case BY_SLOT:
        buffer_add_span(out, place_of(keys->roster, block_part(reader, PART_HOST, row), key->kind));
        break;
    case BY_JOB:
        buffer_add_span(out, occupant_of(keys, reader, row).id);
        break;
    case BY_USER:
        buffer_add_span(out, occupant_of(keys, reader, row).user);
        break;
    case BY_FIELD:
        fields_get(block_part(reader, PART_FIELDS, row), span_after(key->name, strlen(FIELD_PREFIX)), out);
        break;
    case BY_SEVERITY:
        buffer_add_text(out,
                        record_severity_name(column_get(block_numbers(reader, COLUMN_PRIORITY), row) % 8));
        break;
    case BY_FACILITY:
        buffer_add_text(out,
                        record_facility_name(column_get(block_numbers(reader, COLUMN_PRIORITY), row) / 8));
        break;
    case BY_SOURCE:
        buffer_add_text(
            out, record_source_name(column_get(block_numbers(reader, COLUMN_SOURCE), row) & BLOCK_SOURCE));
        break;
    case BY_TIME:
        start = htobe64((uint64_t)period_start(keys->zone, row_time(keys, reader, row), key->period));
        buffer_add(out, &start, sizeof(start));
        break;
    case BY_PATTERN:
        pattern_add_shape(out, block_part(reader, PART_MESSAGE, row));
        break;
    }
}

void group_label_of_row(const struct group_keys *keys, struct block_reader *reader, size_t row,
                        struct buffer *label)
{
    buffer_clear(label);
    for (size_t i = 0; i < keys->count; i++) {
        size_t start = buffer_len(label);
        group_label_add(label, span_of(NULL));
        add_value(keys, &keys->at[i], reader, row, label);
        if (label->failed || !buffer_data(label))
            break;
        uint32_t len = (uint32_t)(buffer_len(label) - start - sizeof(len));
        memcpy(buffer_data(label) + start, &len, sizeof(len));
    }
    memory_require_buffer(label);
}

static void add_local_time(struct buffer *out, const struct zone *zone, struct span value)
{
    uint64_t stored;

    memcpy(&stored, value.data, sizeof(stored));
    int64_t time = (int64_t)be64toh(stored);
    int minutes = zone_offset(zone, time) / 60;
    buffer_add_char(out, '"');
    timestamp_add_seconds(out, time + minutes * USEC_PER_MINUTE);
    if (minutes) {
        buffer_truncate(out, buffer_len(out) - 1); /* the Z */
        buffer_printf(out, "%c%02d:%02d", minutes < 0 ? '-' : '+', abs(minutes) / 60, abs(minutes) % 60);
    }
    buffer_add_char(out, '"');
}

void group_label_add_json(const struct group_keys *keys, struct span label, struct buffer *out)
{
    for (size_t i = 0; i < keys->count; i++) {
        struct span value = group_label_next(&label);
        if (!value.len)
            continue;
        text_add_json(out, keys->at[i].name);
        buffer_add_char(out, ':');
        if (keys->at[i].kind == BY_TIME)
            add_local_time(out, keys->zone, value);
        else
            text_add_json(out, value);
        buffer_add_char(out, ',');
    }
}

/* Since 2000 every zone's offset is whole quarters of an hour, so no period starts inside one of these steps.
 */
static size_t fold_in_times(const struct group_keys *keys, int64_t period, struct block_reader *reader,
                            const uint16_t *rows, size_t count, uint32_t *codes)
{
    const struct block_info *info = block_reader_info(reader);
    int64_t step = MIN(period, 15 * USEC_PER_MINUTE);
    int64_t first = (keys->by_received ? info->min_received * USEC_PER_SEC : info->min_time) / step;
    int64_t last = (keys->by_received ? info->max_received * USEC_PER_SEC : info->max_time) / step;
    size_t bound = (size_t)MAX(last - first, 0) + 1;

    for (size_t i = 0; i < count; i++) {
        size_t code = (size_t)(row_time(keys, reader, rows[i]) / step - first);
        codes[i] = (uint32_t)(codes[i] * bound + MIN(code, bound - 1));
    }
    return bound;
}

static size_t fold_in_column(const struct group_key *key, struct block_reader *reader, const uint16_t *rows,
                             size_t count, uint32_t *codes)
{
    bool is_named = key->part != PART_MESSAGE;
    struct column column = block_numbers(reader, is_named                 ? COLUMN_ENTRIES + key->part
                                                 : key->kind == BY_SOURCE ? COLUMN_SOURCE
                                                                          : COLUMN_PRIORITY);
    uint32_t mask = is_named ? UINT16_MAX : key->kind == BY_SEVERITY ? RECORD_SEVERITIES - 1 : UINT8_MAX;
    size_t bound = is_named ? block_entry_count(reader, key->part) : mask + 1;
    uint16_t values[BLOCK_MAX_ROWS];

    column_gather_short(column, rows, count, values);
    for (size_t i = 0; i < count; i++)
        codes[i] = codes[i] * (uint32_t)bound + (values[i] & mask);
    return bound;
}

size_t group_codes(const struct group_keys *keys, struct block_reader *reader, const uint16_t *rows,
                   size_t count, uint32_t *codes, size_t max_codes)
{
    size_t bound = 1;

    if (group_keys_find(keys, BY_PATTERN) >= 0 || keys->occupancy)
        return 0;
    memset(codes, 0, count * sizeof(*codes));
    for (const struct group_key *key = keys->at; key < keys->at + keys->count && bound <= max_codes; key++)
        bound *= key->kind == BY_TIME ? fold_in_times(keys, key->period, reader, rows, count, codes)
                                      : fold_in_column(key, reader, rows, count, codes);
    return bound <= max_codes ? bound : 0;
}
