#include "stated/readings/readings.h"

#include "common/clock.h"
#include "common/fields.h"
#include "common/record_json.h"
#include "common/text.h"
#include "lib/tail.h"
#include "server/memory.h"
#include "server/report.h"
#include "server/thread.h"
#include "stated/follow/followers.h"
#include "stated/mirror.h"
#include "stated/nodes/table.h"
#include "stated/readings/board.h"

#include <sys/param.h>

#include <cms/log.h>

#define RETRY_PAUSE USEC_PER_SEC
#define SHORTEST_PAUSE (500 * USEC_PER_MSEC)
#define LONGEST_PAUSE (60 * USEC_PER_SEC)
#define DROP_SHOWN_FOR (3600 * USEC_PER_SEC)

enum {
    WAIT_MS = 100,
    PAUSE_PER_WORK = 100 /* so comparing takes about 1% of a core */
};

struct reader {
    struct readings *all;
    const struct endpoint *manager;
    pthread_t thread;
};

struct readings {
    struct mirror *mirror;
    struct readings_settings settings;
    struct reader *readers;
    pthread_t judge;
    atomic_bool is_stopping;
    atomic_bool is_live; /* the readings from before the start have been read */
    atomic_bool has_news;
    struct string_table types; /* the judge's */

    pthread_mutex_t lock;
    pthread_cond_t stopped;
    struct board *board;
};

/* Returns false once the daemon stops. */
static bool rest(struct readings *all, int64_t duration)
{
    int64_t deadline = clock_steady() + duration;

    pthread_mutex_lock(&all->lock);
    while (!all->is_stopping && clock_wait(&all->stopped, &all->lock, deadline) == 0)
        continue;
    pthread_mutex_unlock(&all->lock);
    return !all->is_stopping;
}

/* The reports of anomalies, and for a tail all readings too. */
static struct cms_query *make_query(const char *since, bool is_for_tail)
{
    const char *const params[][2] = { { "trusted", "1" },           { "received", "1" },
                                      { "since", since },           { "type", "monitor.anomaly" },
                                      { "type", "monitor.normal" }, { "type", "monitor.readings" },
                                      { "limit", "1000000000" } };
    struct cms_query *query = memory_require(cms_query_create(NULL));

    for (size_t i = 0; i < ARRAY_SIZE(params) - (is_for_tail ? 0 : 2); i++)
        if (cms_query_add(query, params[i][0], params[i][1], NULL) < 0)
            memory_require(NULL);
    return query;
}

static void take_row(struct readings *all, const struct cms_row *row, struct record_scratch *scratch)
{
    struct record record = RECORD_INIT;
    size_t len;
    const char *line = cms_row_json(row, &len);
    json_t *object = json_loadb(line, len, JSON_ALLOW_NUL, NULL);

    if (object && record_from_json(&record, object, scratch, NULL) == 0) {
        pthread_mutex_lock(&all->lock);
        board_take(all->board, &record, clock_now());
        pthread_mutex_unlock(&all->lock);
        all->has_news = true;
    }
    json_decref(object);
}

/* Closes the stream, which may be NULL, and returns whether it was read to its end. */
static bool read_stream(struct readings *all, struct cms_stream *stream)
{
    struct record_scratch scratch = { 0 };
    int event = stream ? CMS_TIMEOUT : CMS_FAILED;

    while (event > CMS_END && !all->is_stopping) {
        event = cms_stream_next(stream, WAIT_MS, NULL);
        if (event == CMS_ROW)
            take_row(all, cms_stream_row(stream), &scratch);
        if (!all->is_live && cms_stream_cursor(stream))
            all->is_live = true;
    }
    cms_stream_close(stream);
    record_scratch_release(&scratch);
    return event == CMS_END;
}

/* A tail reconnects by itself, and the events' followers report a manager that stays away. */
static void *run_reader(void *context)
{
    struct reader *reader = context;
    struct cms_query *query = make_query("1h", true);

    do
        read_stream(reader->all, tail_open(reader->all->mirror->cms, reader->manager, query, NULL, NULL));
    while (rest(reader->all, RETRY_PAUSE));
    cms_query_destroy(query);
    return NULL;
}

static uint32_t type_of(void *context, const char *host)
{
    struct readings *all = context;

    ledger_lock(all->mirror->ledger);
    const struct node_table *table = ledger_memory(all->mirror->ledger, &nodes_part);
    int number = inventory_find(table->inventory, span_of(host));
    uint32_t type =
        memory_intern(&all->types, span_of(number < 0 ? "" : table->nodes[number]->facts.texts[NODE_TYPE]));
    ledger_unlock(all->mirror->ledger);
    return type;
}

static int describe(struct cms_record *described, const struct record *record, struct cms_error *err)
{
    const char *const parts[][2] = {
        { "host", record->host.data },
        { "program", record->program.data },
        { "type", record->type.data },
        { "source", record_source_name(record->source) },
        { "facility", record_facility_name(record->priority / RECORD_SEVERITIES) },
        { "severity", record_severity_name(record->priority % RECORD_SEVERITIES) }
    };
    struct buffer key = { 0 }, value = { 0 };
    int result = 0;

    cms_record_set_time(described, record->time);
    for (size_t i = 0; result == 0 && i < ARRAY_SIZE(parts); i++)
        result = cms_record_set(described, parts[i][0], parts[i][1], err);
    for (struct span rest = record->fields, name, text; result == 0 && fields_next(&rest, &name, &text);) {
        buffer_clear(&key);
        buffer_clear(&value);
        text_decode_json(&key, name);
        text_decode_json(&value, text);
        result = cms_record_set_field(described, buffer_text(&key), buffer_text(&value), err);
    }
    buffer_release(&key);
    buffer_release(&value);
    return result;
}

/* libcms delivers it in the background, once. If this mirror dies first, the next holder finds it unreported.
 */
static int send_report(void *context, const struct record *record)
{
    struct readings *all = context;
    struct cms_record *described = memory_require(cms_record_create(NULL));
    struct cms_error err;
    int result =
        describe(described, record, &err) < 0
            ? -1
            : cms_log_record(all->mirror->cms, described, record->message.data, record->message.len, 0, &err);

    if (result < 0)
        report_limited("an anomaly waits to be reported: %s", err.text);
    cms_record_destroy(described);
    return result;
}

/* Returns how long to pause. */
static int64_t judge_once(struct readings *all)
{
    int64_t start = clock_steady();

    pthread_mutex_lock(&all->lock);
    if (atomic_exchange(&all->has_news, false))
        board_compare(all->board, type_of, all, clock_now());
    if (all->settings.anomalies && leases_fence(all->mirror->leases, EVENTS_LEASE))
        board_report(all->board, send_report, all, clock_now());
    pthread_mutex_unlock(&all->lock);
    string_table_clear(&all->types);
    return MIN(MAX(PAUSE_PER_WORK * (clock_steady() - start), SHORTEST_PAUSE), LONGEST_PAUSE);
}

static void *run_judge(void *context)
{
    struct readings *all = context;
    struct cms_query *query = make_query("30d", false);
    bool knows_reports = !all->settings.anomalies;

    for (int64_t pause = SHORTEST_PAUSE; rest(all, pause);) {
        if (!all->is_live || ledger_number(all->mirror->ledger) < 0)
            continue;
        knows_reports = knows_reports || read_stream(all, cms_search(all->mirror->cms, query, NULL));
        pause = knows_reports ? judge_once(all) : MIN(2 * pause, LONGEST_PAUSE);
    }
    cms_query_destroy(query);
    return NULL;
}

struct readings *readings_start(struct mirror *mirror)
{
    struct readings *all = memory_alloc(1, sizeof(*all));

    all->mirror = mirror;
    readings_settings_read(mirror->settings->readings, &all->settings, NULL); /* checked with the rest */
    all->board = board_create(&all->settings);
    pthread_mutex_init(&all->lock, NULL);
    pthread_cond_init(&all->stopped, NULL);
    all->readers = memory_alloc(mirror->managers->count, sizeof(*all->readers));
    for (size_t i = 0; i < mirror->managers->count; i++) {
        all->readers[i] = (struct reader){ .all = all, .manager = &mirror->managers->endpoints[i] };
        all->readers[i].thread = thread_start("readings", run_reader, &all->readers[i]);
    }
    all->judge = thread_start("anomalies", run_judge, all);
    return all;
}

void readings_stop(struct readings *all)
{
    if (!all)
        return;
    pthread_mutex_lock(&all->lock);
    all->is_stopping = true;
    pthread_cond_broadcast(&all->stopped);
    pthread_mutex_unlock(&all->lock);
    for (size_t i = 0; i < all->mirror->managers->count; i++)
        pthread_join(all->readers[i].thread, NULL);
    pthread_join(all->judge, NULL);
    board_destroy(all->board);
    string_table_release(&all->types);
    free(all->readers);
    free(all);
}

void readings_show(struct readings *all, const char *node, struct buffer *out)
{
    buffer_add_text(out, ",\"readings\":");
    pthread_mutex_lock(&all->lock);
    board_show(all->board, node, out);
    pthread_mutex_unlock(&all->lock);
}

void readings_add_status(struct readings *all, json_t *status, json_t *problems)
{
    pthread_mutex_lock(&all->lock);
    struct board_counts counts = board_count(all->board);
    pthread_mutex_unlock(&all->lock);
    json_object_set_new(status, "readings",
                        json_pack("{sbsIsIsI}", "current", (int)all->is_live, "nodes",
                                  (json_int_t)counts.nodes, "count", (json_int_t)counts.readings, "anomalies",
                                  (json_int_t)counts.anomalies));
    if (counts.dropped_at && clock_now() - counts.dropped_at < DROP_SHOWN_FOR)
        json_array_append_new(problems, json_string("some readings find no room: one node sends too many, or "
                                                    "stated.readings.max_readings is too low"));
}
