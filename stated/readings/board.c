#include "stated/readings/private.h"

#include "common/decimal.h"
#include "common/fields.h"
#include "common/take.h"
#include "common/text.h"
#include "common/timestamp.h"
#include "server/memory.h"

#include <float.h>
#include <math.h>
#include <sys/param.h>

#include <utlist.h>

#define SILENT_KEPT_FOR (7 * USEC_PER_DAY)
#define BUSY_LOAD 0.25 /* for each processor */

enum {
    MAX_NODE_READINGS = 4000,
    MAX_NODE_SOURCES = 200,
    MAX_GAUGES = 200000,
    MAX_KEY_LEN = 300
};

/* One reading of a record. The key is its name, a NUL and its unit. */
struct entry {
    struct buffer key;
    double value, mean;
};

struct board *board_create(const struct readings_settings *settings)
{
    struct board *board = memory_alloc(1, sizeof(*board));

    board->settings = settings;
    return board;
}

/* NOLINTBEGIN(clang-analyzer-unix.Malloc,clang-analyzer-core.NullDereference): it cannot follow uthash */
static void release_reading(struct board *board, struct host *host, struct reading *reading)
{
    if (--reading->gauge->users == 0) {
        HASH_DEL(board->gauges, reading->gauge);
        free(reading->gauge);
    }
    free(reading->pasts);
    host->reading_count--;
    board->reading_count--;
}

static void destroy_host(struct board *board, struct host *host)
{
    for (struct source *source = host->sources, *next; source; source = next) {
        for (size_t i = 0; i < source->count; i++)
            release_reading(board, host, &source->readings[i]);
        next = source->next;
        free(source->readings);
        free(source);
    }
    HASH_DEL(board->hosts, host);
    free(host);
}

void board_forget_silent(struct board *board, int64_t now)
{
    for (struct host *host = board->hosts, *next; host; host = next) {
        next = host->hh.next;
        if (host->received < now - SILENT_KEPT_FOR)
            destroy_host(board, host);
    }
}
/* NOLINTEND(clang-analyzer-unix.Malloc,clang-analyzer-core.NullDereference) */

void board_destroy(struct board *board)
{
    if (!board)
        return;
    board_forget_silent(board, INT64_MAX);
    finding_destroy_all(board);
    free(board);
}

static struct host *find_host(const struct board *board, struct span name)
{
    struct host *host = NULL;

    if (name.len)
        HASH_FIND(hh, board->hosts, name.data, name.len, host);
    return host;
}

static struct host *add_host(struct board *board, struct span name)
{
    struct host *host = memory_alloc(1, sizeof(*host) + name.len + 1);

    memcpy(host->name, name.data, name.len);
    HASH_ADD_KEYPTR(hh, board->hosts, host->name, name.len, host);
    return host;
}

static int compare_sources(const struct source *a, const struct source *b)
{
    return strcmp(a->name, b->name);
}

/* NULL if the node has too many. */
static struct source *find_source(struct host *host, struct span name)
{
    size_t count = 0;
    struct source *source = host->sources;

    for (; source && !span_is(name, source->name); source = source->next)
        count++;
    if (!source && count < MAX_NODE_SOURCES) {
        source = memory_alloc(1, sizeof(*source) + name.len + 1);
        memcpy(source->name, name.data, name.len);
        LL_INSERT_INORDER(host->sources, source, compare_sources);
    }
    return source;
}

static struct gauge *find_gauge(struct board *board, struct span key)
{
    struct gauge *gauge;

    HASH_FIND(hh, board->gauges, key.data, key.len, gauge);
    if (gauge || HASH_COUNT(board->gauges) >= MAX_GAUGES)
        return gauge;
    gauge = memory_alloc(1, sizeof(*gauge) + key.len + 1);
    memcpy(gauge->name, key.data, key.len);
    gauge->unit = gauge->name + strlen(gauge->name) + 1;
    gauge->is_watched = readings_settings_watch(board->settings, gauge->name, gauge->unit);
    gauge->least = usual_least_spread(gauge->name, gauge->unit);
    HASH_ADD_KEYPTR(hh, board->gauges, gauge->name, key.len, gauge);
    return gauge;
}

static bool is_full(const struct board *board)
{
    return board->reading_count >= (size_t)board->settings->max_readings;
}

/* Summaries keep their order, so the search starts after the last find. NULL if there is no room. */
static struct reading *find_reading(struct board *board, struct host *host, struct source *source,
                                    struct span key, size_t *next)
{
    for (size_t i = 0; i < source->count; i++) {
        size_t at = (*next + i) % source->count;
        const struct gauge *gauge = source->readings[at].gauge;
        if (span_equal(key, span_make(gauge->name, gauge->hh.keylen))) {
            *next = at + 1;
            return &source->readings[at];
        }
    }
    struct gauge *gauge =
        is_full(board) || host->reading_count >= MAX_NODE_READINGS ? NULL : find_gauge(board, key);
    if (!gauge)
        return NULL;
    gauge->users++;
    host->reading_count++;
    board->reading_count++;
    source->readings = memory_resize(source->readings, source->count + 1, sizeof(*source->readings));
    source->readings[source->count] = (struct reading){
        .gauge = gauge, .mean = NAN, .has_finding = finding_exists(board, host->name, gauge->name)
    };
    return &source->readings[source->count++];
}

/* A reading that two summaries in a row have lacked is gone. */
static void begin_summary(struct board *board, struct host *host, struct source *source)
{
    size_t kept = 0;

    for (size_t i = 0; i < source->count; i++) {
        if (source->summary - source->readings[i].summary < 2)
            source->readings[kept++] = source->readings[i];
        else
            release_reading(board, host, &source->readings[i]);
    }
    source->count = kept;
    source->summary++;
}

/* The fields that follow a reading, and add "@" and a word to its name, say more about it. */
static void take_details(struct span *rest, struct span name, struct entry *entry)
{
    struct span ahead = *rest, key, value;

    while (fields_next(&ahead, &key, &value) && key.len > name.len &&
           span_equal(take_bytes(&key, name.len), name)) {
        if (span_is(key, "@unit"))
            text_decode_json(&entry->key, value);
        else if (span_is(key, "@mean"))
            decimal_parse(value, &entry->mean);
        else if (!span_is(key, "@min") && !span_is(key, "@max"))
            break;
        *rest = ahead;
    }
}

static bool take_entry(struct span *rest, struct entry *entry)
{
    for (struct span name, value; fields_next(rest, &name, &value);) {
        if (!memchr(name.data, ':', name.len))
            continue;
        bool is_number = decimal_parse(value, &entry->value);
        entry->mean = entry->value;
        buffer_clear(&entry->key);
        text_decode_json(&entry->key, name);
        buffer_add_char(&entry->key, '\0');
        take_details(rest, name, entry);
        memory_require_buffer(&entry->key);
        if (is_number && fabs(entry->mean) < FLT_MAX && buffer_len(&entry->key) <= MAX_KEY_LEN)
            return true;
    }
    return false;
}

static void take_entries(struct board *board, struct host *host, struct source *source, struct span rest,
                         int64_t now)
{
    struct entry entry = { 0 };

    for (size_t next = 0; take_entry(&rest, &entry);) {
        struct reading *reading = find_reading(board, host, source, buffer_span(&entry.key), &next);
        if (!reading)
            board->dropped_at = now;
        if (!reading || reading->summary == source->summary)
            continue;
        if (strcmp(reading->gauge->name, "load:per_cpu") == 0)
            host->is_busy = entry.value >= BUSY_LOAD;
        reading->summary = source->summary;
        reading->value = entry.value;
        reading->previous = reading->is_busy == host->is_busy ? reading->mean : NAN;
        reading->mean = (float)entry.mean;
        reading->is_busy = host->is_busy;
        if (reading->gauge->is_watched)
            anomaly_follow_past(board, host, reading, source->time > now - FRESH_FOR, now);
        /* The settings may have changed since it was reported. */
        for (int i = 0; !reading->gauge->is_watched && reading->has_finding && i < AGAINST_KINDS; i++)
            finding_clear(board, host, reading, &(struct judgement){ i, entry.mean, .usual = entry.mean });
    }
    buffer_release(&entry.key);
}

static void take_readings(struct board *board, const struct record *record, int64_t now)
{
    struct host *host = find_host(board, record->host);

    if (!host && !is_full(board) && HASH_COUNT(board->hosts) < board->settings->max_readings)
        host = add_host(board, record->host);
    struct source *source = host ? find_source(host, record->program) : NULL;
    if (!source) {
        board->dropped_at = now;
        return;
    }
    /* An earlier stamp on a later arrival means that the node's clock was set back. */
    if (record->time < source->time && record->received <= source->received)
        return;
    if (record->time != source->time || !source->summary)
        begin_summary(board, host, source);
    source->time = record->time;
    source->received = record->received;
    host->received = MAX(host->received, record->received);
    take_entries(board, host, source, record->fields, now);
}

static void take_report(struct board *board, const struct record *record, bool is_anomaly)
{
    const char *name = finding_take_report(board, record, is_anomaly);
    const struct host *host = name ? find_host(board, record->host) : NULL;

    for (struct source *source = host ? host->sources : NULL; source; source = source->next)
        for (size_t i = 0; i < source->count; i++)
            source->readings[i].has_finding |= strcmp(source->readings[i].gauge->name, name) == 0;
}

void board_take(struct board *board, const struct record *record, int64_t now)
{
    if (!record->trusted || record->imported || !record->host.len)
        return;
    if (span_is(record->type, "monitor.readings") && record->program.len)
        take_readings(board, record, now);
    else if (span_is(record->type, "monitor.anomaly") || span_is(record->type, "monitor.normal"))
        take_report(board, record, span_is(record->type, "monitor.anomaly"));
}

static void show_reading(const struct board *board, const struct host *host, const struct source *source,
                         const struct reading *reading, struct buffer *out)
{
    buffer_add_text(out, "{\"name\":");
    text_add_json(out, span_of(reading->gauge->name));
    buffer_add_text(out, ",\"value\":");
    decimal_add(out, reading->value);
    if (*reading->gauge->unit) {
        buffer_add_text(out, ",\"unit\":");
        text_add_json(out, span_of(reading->gauge->unit));
    }
    buffer_add_text(out, ",\"time\":\"");
    timestamp_add(out, source->time);
    buffer_add_char(out, '"');
    if (reading->has_finding)
        finding_show(board, host->name, reading->gauge->name, out);
    buffer_add_char(out, '}');
}

void board_show(const struct board *board, const char *name, struct buffer *out)
{
    const struct host *host = find_host(board, span_of(name));
    size_t count = 0;

    buffer_add_char(out, '[');
    for (const struct source *source = host ? host->sources : NULL; source; source = source->next) {
        for (size_t i = 0; i < source->count; i++) {
            if (source->readings[i].summary != source->summary)
                continue;
            buffer_add_text(out, count++ ? "," : "");
            show_reading(board, host, source, &source->readings[i], out);
        }
    }
    buffer_add_char(out, ']');
}

struct board_counts board_count(const struct board *board)
{
    return (struct board_counts){ HASH_COUNT(board->hosts), board->reading_count, finding_count_open(board),
                                  board->dropped_at };
}
