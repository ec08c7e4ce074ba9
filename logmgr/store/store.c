#include "logmgr/store/store.h"

#include "common/clock.h"
#include "common/text.h"
#include "common/units.h"
#include "logmgr/store/block.h"
#include "logmgr/store/upkeep.h"
#include "logmgr/store/writer.h"
#include "server/memory.h"
#include "server/report.h"

#include <inttypes.h>
#include <sys/param.h>

#define STOP_PATIENCE (5 * USEC_PER_SEC)

struct store {
    struct database *database;
    struct writer *writer;
    struct upkeep *upkeep;
};

int store_settings_read(const config_setting_t *group, struct store_settings *settings, struct cms_error *err)
{
    static const struct config_key keys[] = {
        { "window_records", SETTING_NUMBER, offsetof(struct store_settings, window_records), .min = 1,
          .max = BLOCK_MAX_ROWS },
        { "retention_age", SETTING_DURATION, offsetof(struct store_settings, retention_age), .min = 0 },
        { "retention_size", SETTING_SIZE, offsetof(struct store_settings, retention_size), .min = 0 },
        { "merge", SETTING_BOOL, offsetof(struct store_settings, merge), .required = false },
    };

    *settings = (struct store_settings){ .window_records = BLOCK_MAX_ROWS, .merge = true };
    if (config_read_group(group, keys, ARRAY_SIZE(keys), settings, err) < 0)
        return -1;
    /* A forgotten unit would drop all but today. */
    if (settings->retention_age && settings->retention_age < USEC_PER_DAY)
        return config_fail(config_locate(group, "retention_age"), err,
                           "'retention_age' is under a day; write days, as in \"90d\" (m is minutes)");
    if (settings->retention_size && settings->retention_size < 1024)
        return config_fail(config_locate(group, "retention_size"), err,
                           "'retention_size' needs a unit, as in \"500G\"");
    return 0;
}

struct store *store_start(const struct store_settings *settings, struct journal *journal,
                          struct database *database)
{
    struct store *store = memory_alloc(1, sizeof(*store));

    store->database = database;
    store->upkeep = upkeep_start(database, settings);
    store->writer = writer_start(journal, database, settings->window_records);
    return store;
}

void store_reload(struct store *store, const struct store_settings *settings)
{
    writer_set_window(store->writer, settings->window_records);
    upkeep_reload(store->upkeep, settings);
}

static bool is_past(const void *deadline)
{
    return clock_steady() >= *(const int64_t *)deadline;
}

struct cancel cancel_at(const int64_t *deadline)
{
    return (struct cancel){ is_past, deadline };
}

void store_stop(struct store *store)
{
    int64_t deadline = clock_steady() + STOP_PATIENCE;

    if (!store)
        return;
    if (writer_flush(store->writer, cancel_at(&deadline), NULL) < 0)
        report("some records are not stored yet: they wait in the journal for the next start");
    writer_ask_to_stop(store->writer);
    upkeep_ask_to_stop(store->upkeep);
    database_shut_down(store->database);
    writer_stop(store->writer);
    upkeep_stop(store->upkeep);
    free(store);
}

int store_flush(struct store *store, struct cancel cancel, struct cms_error *err)
{
    return writer_flush(store->writer, cancel, err);
}

json_t *store_compact(struct store *store, struct cancel cancel, struct cms_error *err)
{
    return store_flush(store, cancel, err) < 0 ? NULL : upkeep_compact(store->upkeep, cancel, err);
}

static void list_problems(const struct writer_status *writer, const struct upkeep_status *upkeep,
                          json_t *problems)
{
    struct buffer text = { 0 };

    if (upkeep->failing_since) {
        buffer_add_text(&text, upkeep->connected ? "the database's upkeep has failed for "
                                                 : "the database has been away for ");
        units_add_duration(&text, MAX(clock_now() - upkeep->failing_since, 0));
        report_add_problem(problems, buffer_text(&text), upkeep->cause.text);
    }
    if (writer->failing && (upkeep->connected || !upkeep->failing_since))
        report_add_problem(problems, "records wait in the journal and cannot be stored", writer->cause.text);
    if (writer->gaps) {
        buffer_clear(&text);
        buffer_printf(
            &text, "the journal had %" PRIu64 " damaged or missing stretches whose records were never stored",
            writer->gaps);
        report_add_problem(problems, NULL, buffer_text(&text));
    }
    buffer_release(&text);
}

json_t *store_status(struct store *store, json_t *problems)
{
    struct writer_status writer;
    struct upkeep_status upkeep;
    const char *host = database_address(store->database);

    writer_get_status(store->writer, &writer);
    upkeep_get_status(store->upkeep, &upkeep);
    list_problems(&writer, &upkeep, problems);
    return json_pack(
        "{sb ss? sb sI sI sI sI sI sI sI sI}", "connected", upkeep.connected, "host",
        text_is_clean(span_of(host)) ? host : NULL, "schema_too_new", upkeep.schema_too_new, "lag_records",
        (json_int_t)writer.lag_records, "lag_seconds", (json_int_t)(writer.lag / USEC_PER_SEC), "stored",
        (json_int_t)writer.stored, "folded", (json_int_t)writer.folded, "bytes",
        (json_int_t)upkeep.partitions.bytes, "days", (json_int_t)upkeep.partitions.days, "days_ahead",
        (json_int_t)upkeep.partitions.days_ahead, "unmerged_blocks", (json_int_t)upkeep.unmerged_blocks);
}
