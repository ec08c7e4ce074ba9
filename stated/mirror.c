#include "stated/mirror.h"

#include "lib/handle.h"
#include "server/memory.h"
#include "stated/beats/beats.h"
#include "stated/jobs/jobs.h"
#include "stated/nodes/feed.h"
#include "stated/nodes/table.h"
#include "stated/readings/readings.h"
#include "stated/slurm/drainer.h"
#include "stated/slurm/poller.h"

static const struct ledger_part *const parts[] = { &nodes_part, &jobs_part };

void *mirror_start(const void *first_settings, struct cms_error *err)
{
    const struct mirror_settings *settings = first_settings;
    struct mirror *mirror = memory_alloc(1, sizeof(*mirror));

    mirror->settings = settings;
    if (!(mirror->cms = cms_open(settings->config_path, err)) ||
        !(mirror->database = database_create(settings->database, err)))
        goto fail;
    mirror->managers = &mirror->cms->managers;
    mirror->ledger = ledger_start(mirror->database, parts, ARRAY_SIZE(parts), settings->keep_changes);
    mirror->leases = leases_start(mirror->database, settings->name);
    if (!(mirror->feed = feed_start(mirror, err)))
        goto fail;
    mirror->beats = beats_start(mirror);
    mirror->followers = followers_start(mirror);
    mirror->readings = readings_start(mirror);
    mirror->poller = poller_start(mirror, mirror->followers);
    mirror->drainer = drainer_start(mirror);
    return mirror;
fail:
    mirror_stop(mirror);
    return NULL;
}

/* Only access changes while it runs. */
int mirror_reload(void *state, const void *new_settings, json_t *fixed, struct cms_error *err)
{
    const struct mirror_settings *now = ((struct mirror *)state)->settings, *wanted = new_settings;
    const struct {
        const char *name;
        bool is_same;
    } settings[] = {
        { "stated.mirrors", strcmp(now->name, wanted->name) == 0 },
        { "stated.keep_changes", now->keep_changes == wanted->keep_changes },
        { "stated.readings", config_is_same(now->readings, wanted->readings) },
        { "stated.slurm", config_is_same(now->slurm, wanted->slurm) },
        { "stated.agents", config_is_same(now->agents, wanted->agents) },
        { "database", config_is_same(now->database, wanted->database) },
        { "client", config_is_same(now->client, wanted->client) },
    };

    (void)err;
    for (size_t i = 0; i < ARRAY_SIZE(settings); i++)
        if (!settings[i].is_same)
            json_array_append_new(fixed, json_string(settings[i].name));
    return 0;
}

void mirror_add_status(void *state, json_t *status, json_t *problems)
{
    struct mirror *mirror = state;

    json_object_set_new(status, "mirror", json_string(mirror->settings->name));
    ledger_add_status(mirror->ledger, status, problems);
    ledger_lock(mirror->ledger);
    const struct node_table *table = ledger_memory(mirror->ledger, &nodes_part);
    if (table)
        json_object_set_new(status, "nodes", json_integer((json_int_t)table->count));
    ledger_unlock(mirror->ledger);
    json_object_set_new(status, "leases", leases_status(mirror->leases));
    beats_add_status(mirror->beats, status);
    feed_add_problems(mirror->feed, problems);
    followers_add_status(mirror->followers, status, problems);
    readings_add_status(mirror->readings, status, problems);
    poller_add_status(mirror->poller, status, problems);
    drainer_add_status(mirror->drainer, status, problems);
}

void mirror_stop_intake(void *state)
{
    beats_close(((struct mirror *)state)->beats);
}

void mirror_unblock(void *state)
{
    struct mirror *mirror = state;

    leases_resign(mirror->leases);
    database_shut_down(mirror->database);
}

void mirror_stop(void *state)
{
    struct mirror *mirror = state;

    if (mirror->ledger) {
        mirror_unblock(mirror);
        drainer_stop(mirror->drainer);
        poller_stop(mirror->poller);
        readings_stop(mirror->readings);
        followers_stop(mirror->followers);
        beats_stop(mirror->beats);
        feed_stop(mirror->feed);
        leases_stop(mirror->leases);
        ledger_stop(mirror->ledger);
    }
    database_destroy(mirror->database);
    cms_close(mirror->cms);
    free(mirror);
}
