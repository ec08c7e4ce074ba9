#include "triggers/replay/trial.h"

#include "common/clock.h"
#include "common/timestamp.h"
#include "server/report.h"
#include "triggers/replay/cluster.h"
#include "triggers/replay/log_source.h"
#include "triggers/replay/show.h"
#include "triggers/replay/tape.h"

#include <errno.h>
#include <sys/param.h>

enum {
    INVENTORY_WAIT_MS = 2000 /* where a trial can do without */
};

struct trial {
    const struct rules *rules;
    const struct trial_options *options;
    int64_t since, until; /* INT64_MIN and INT64_MAX when open */
    struct cluster *cluster;
    struct engine *engine;
    int64_t firings;

    /* Of a file: */
    bool invents_nodes;
    struct tape tape;
    int64_t first, last;
};

static void take_firing(const struct firing *firing, void *context)
{
    struct trial *trial = context;

    trial->firings++;
    show_firing(firing, trial->options->is_json);
}

static void take_notice(const struct record *record, void *context)
{
    (void)context;
    show_notice(record);
}

static int read_times(struct trial *trial, struct cms_error *err)
{
    const struct trial_options *options = trial->options;
    struct zone *zone = zone_open(NULL, err);
    int64_t now = clock_now();
    bool is_read = zone &&
                   (!options->since || timestamp_parse(options->since, now, zone, &trial->since, err) == 0) &&
                   (!options->until || timestamp_parse(options->until, now, zone, &trial->until, err) == 0);

    zone_close(zone);
    if (!options->until && !options->input)
        trial->until = now;
    if (is_read && trial->since > trial->until)
        return cms_error_set(err, EINVAL, "--since is later than %s", options->until ? "--until" : "now");
    return is_read ? 0 : -1;
}

static void feed(const struct record *record, void *context)
{
    engine_feed(((struct trial *)context)->engine, record, record->time);
}

static int play_stored(struct trial *trial, struct cms_error *err)
{
    struct cms *cms = cms_open(trial->options->config, err);
    int status = cms ? cluster_load(trial->cluster, cms, err) : -1;

    engine_use_inventory(trial->engine, cluster_inventory(trial->cluster));
    if (trial->since != INT64_MIN)
        engine_advance(trial->engine, trial->since);
    if (status == 0)
        status = log_source_read_stored(cms, trial->rules, trial->since, trial->until,
                                        (struct record_taker){ feed, trial }, err);
    cms_close(cms);
    if (status == 0)
        engine_advance(trial->engine, trial->until - 1);
    return status;
}

static void find_nodes_for_file(struct trial *trial)
{
    struct cms_error err;
    struct cms *cms = cms_open(trial->options->config, &err);

    if (cms) {
        cms_set_timeout(cms, INVENTORY_WAIT_MS);
        if (cluster_load(trial->cluster, cms, &err) < 0)
            report("warning: no inventory: %s", err.text);
    }
    cms_close(cms);
    trial->invents_nodes = !inventory_count(cluster_inventory(trial->cluster));
    if (trial->invents_nodes)
        report(
            "without an inventory, each host is taken for a compute node, and max_nodes_out does not apply");
    else
        engine_use_inventory(trial->engine, cluster_inventory(trial->cluster));
}

/* A file need not be in order, so what the rules may want of it is kept and sorted. */
static void keep(const struct record *record, void *context)
{
    struct trial *trial = context;

    if (trial->invents_nodes)
        cluster_invent(trial->cluster, record->host, "compute");
    if (record->time < trial->since || record->time >= trial->until)
        return;
    trial->first = MIN(trial->first, record->time);
    trial->last = MAX(trial->last, record->time);
    if (engine_may_want(trial->engine, record))
        tape_add(&trial->tape, record);
}

static int play_file(struct trial *trial, struct cms_error *err)
{
    find_nodes_for_file(trial);
    if (log_source_read_file(trial->options, (struct record_taker){ keep, trial }, err) < 0)
        return -1;
    int64_t start = trial->options->since ? trial->since : trial->first;
    int64_t end = trial->options->until ? trial->until - 1 : trial->last;

    if (start > end)
        return 0;
    engine_use_inventory(trial->engine, cluster_inventory(trial->cluster));
    engine_advance(trial->engine, start);
    tape_play(&trial->tape, trial->engine);
    engine_advance(trial->engine, end);
    return 0;
}

int64_t trial_run(const struct rules *rules, const struct trial_options *options, struct cms_error *err)
{
    struct trial trial = { .rules = rules,
                           .options = options,
                           .since = INT64_MIN,
                           .until = INT64_MAX,
                           .first = INT64_MAX,
                           .last = INT64_MIN };

    if (read_times(&trial, err) < 0)
        return -1;
    trial.cluster = cluster_create(NODE_UP, (struct audience){ take_firing, take_notice, &trial });
    struct engine_world world = cluster_world(trial.cluster);
    trial.engine = engine_create(rules, ENGINE_REPLAY, &world);

    int status = options->input ? play_file(&trial, err) : play_stored(&trial, err);
    if (status == 0) {
        engine_flush(trial.engine);
        show_summary(rules, trial.engine, trial.firings);
    }
    tape_release(&trial.tape);
    engine_destroy(trial.engine);
    cluster_destroy(trial.cluster);
    return status < 0 ? -1 : trial.firings;
}
