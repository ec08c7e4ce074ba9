#include "logmgr/manager.h"

#include "common/clock.h"
#include "logmgr/input/inputs.h"
#include "logmgr/input/intake.h"
#include "server/memory.h"
#include "server/report.h"

#define LAST_FLUSH_LIMIT USEC_PER_SEC

/* The journal works without the database, so triggers hear of its absence at once. */
static void log_outage(struct record *record, void *journal)
{
    struct intake intake = { 0 };
    struct cms_error err;

    intake_add(&intake, record);
    if (journal_append(journal, &intake.batch, NULL, NULL, &err) < 0)
        report("cannot log a %.*s record: %s", (int)record->type.len, record->type.data, err.text);
    intake_release(&intake);
}

void *manager_start(const void *first_settings, struct cms_error *err)
{
    const struct manager_settings *settings = first_settings;
    struct recognisers *recognisers = manager_settings_recognisers(settings, err);

    if (!recognisers)
        return NULL;
    recognise_use(recognisers);
    struct manager *manager = memory_alloc(1, sizeof(*manager));
    manager->started_with = settings;
    pthread_mutex_init(&manager->inputs_lock, NULL);
    manager->forwarder = forwarder_create(&settings->client, settings->parents);
    const struct service *above = forwarder_above(manager->forwarder);
    bool is_relay = settings->parents.count > 0;
    if ((!is_relay && !(manager->database = database_create(settings->database, err))) ||
        !(manager->hop = hop_start(above, err)) ||
        !(manager->journal = journal_open(&settings->journal, err)) ||
        (is_relay &&
         !(manager->upstream = upstream_start(above, manager->journal, settings->journal.dir, err))) ||
        !(manager->inputs = inputs_start(settings->inputs, manager->journal, err))) {
        manager_stop(manager);
        return NULL;
    }
    outage_set_listener(log_outage, manager->journal);
    manager->downstream = downstream_create(manager->journal, manager->upstream);
    if (!is_relay)
        manager->store = store_start(&settings->store, manager->journal, manager->database);
    manager->queries = query_service_create(&settings->search, settings->journal.dir, manager->journal,
                                            manager->store, manager->database);
    return manager;
}

static int add_own_record(void *state, struct record *record)
{
    struct intake intake = { 0 };
    struct cms_error err;
    uint64_t end;

    record->origin = span_of("self");
    record->trusted = true;
    intake_add(&intake, record);
    int result = intake_commit(&intake, ((struct manager *)state)->journal, NULL, &end, &err);
    intake_release(&intake);
    return result;
}

void manager_offer_means(void *state, struct daemon_means *means)
{
    const struct manager *manager = state;

    means->tokens = manager->database ? &token_table : NULL;
    means->upstream = manager->database ? NULL : forwarder_above(manager->forwarder);
    means->dir = manager->started_with->journal.dir;
    means->record = add_own_record;
}

static bool are_same_endpoints(struct endpoints a, struct endpoints b)
{
    for (size_t i = 0; i < a.count && i < b.count; i++)
        if (strcmp(a.items[i].text, b.items[i].text) != 0)
            return false;
    return a.count == b.count;
}

int manager_reload(void *state, const void *new_settings, json_t *fixed, struct cms_error *err)
{
    const struct manager_settings *settings = new_settings;
    struct manager *manager = state;
    struct journal_settings journal = settings->journal;
    struct recognisers *recognisers = manager_settings_recognisers(settings, err);

    /* The steps that can fail come first. */
    if (!recognisers || inputs_reload(manager->inputs, settings->inputs, err) < 0) {
        recognisers_drop(recognisers);
        return -1;
    }
    recognise_use(recognisers);
    journal.dir = manager->started_with->journal.dir;
    journal_reload(manager->journal, &journal);
    if (manager->store)
        store_reload(manager->store, &settings->store);
    query_service_reload(manager->queries, &settings->search);
    if (strcmp(settings->journal.dir, journal.dir) != 0)
        json_array_append_new(fixed, json_string("journal.dir"));
    if (!config_is_same(settings->database, manager->started_with->database))
        json_array_append_new(fixed, json_string("database"));
    if (!are_same_endpoints(settings->client.mirrors, manager->started_with->client.mirrors))
        json_array_append_new(fixed, json_string("client.mirrors"));
    if (!are_same_endpoints(settings->parents, manager->started_with->parents))
        json_array_append_new(fixed, json_string("logmgr.parent"));
    return 0;
}

void manager_add_status(void *state, json_t *status, json_t *problems)
{
    struct manager *manager = state;

    json_object_set_new(status, "intake", intake_status());
    pthread_mutex_lock(&manager->inputs_lock);
    json_object_set_new(status, "inputs",
                        manager->inputs ? inputs_status(manager->inputs, problems) : json_array());
    pthread_mutex_unlock(&manager->inputs_lock);
    json_object_set_new(status, "journal", journal_status(manager->journal, problems));
    if (manager->store)
        json_object_set_new(status, "store", store_status(manager->store, problems));
    else
        json_object_set_new(status, "relay", upstream_status(manager->upstream, problems));
    json_object_set_new(status, "relays", downstream_status(manager->downstream));
    json_object_set_new(status, "query", query_service_status(manager->queries));
    hop_add_status(manager->hop, status, problems);
}

void manager_stop_inputs(void *state)
{
    struct manager *manager = state;

    pthread_mutex_lock(&manager->inputs_lock);
    struct inputs *inputs = manager->inputs;
    manager->inputs = NULL;
    pthread_mutex_unlock(&manager->inputs_lock);
    inputs_stop(inputs);
    hop_close(manager->hop);
}

/* The handler may only be in a long statement, so the open window gets its chance first. */
void manager_unblock(void *state)
{
    struct manager *manager = state;
    int64_t deadline = clock_steady() + LAST_FLUSH_LIMIT;

    if (!manager->store)
        return;
    report("a request is still running; closing the database connections");
    store_flush(manager->store, cancel_at(&deadline), &(struct cms_error){ "" });
    database_shut_down(manager->database);
}

void manager_stop(void *state)
{
    struct manager *manager = state;

    if (manager->store)
        store_stop(manager->store);
    downstream_destroy(manager->downstream);
    upstream_stop(manager->upstream);
    if (manager->queries)
        query_service_destroy(manager->queries);
    if (manager->journal)
        journal_close(manager->journal);
    if (manager->database)
        database_destroy(manager->database);
    hop_stop(manager->hop);
    forwarder_destroy(manager->forwarder);
    recognise_use(NULL);
    pthread_mutex_destroy(&manager->inputs_lock);
    free(manager);
}
