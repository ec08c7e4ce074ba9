#include "stated/slurm/poller.h"

#include "common/clock.h"
#include "common/take.h"
#include "server/memory.h"
#include "server/report.h"
#include "server/thread.h"
#include "stated/jobs/jobs.h"
#include "stated/mirror.h"
#include "stated/nodes/nodes.h"
#include "stated/slurm/commands.h"
#include "stated/slurm/differences.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/random.h>

#include <cms/cms.h>

#define WAIT_FOR_TURN (100 * USEC_PER_MSEC)
/* A difference that its own event did not remove is logged again only this rarely. */
#define REPEAT_INTERVAL (3600 * USEC_PER_SEC)

struct poller {
    struct mirror *mirror;
    struct followers *followers;
    struct slurm_settings settings;
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t stopped;
    atomic_bool is_stopping;
    struct outage outage;
    _Atomic int64_t polls, logged;

    struct buffer cluster;
    struct string_table last_differences;
    int64_t forget_at;
};

struct answers {
    struct buffer nodes, reservations, jobs;
    char separator[24];
};

static int ask(struct poller *poller, const char *const *argv, const char *variable, struct buffer *out,
               struct cms_error *err)
{
    return slurm_run(&poller->settings, argv, variable, &poller->is_stopping, out, err);
}

static int find_cluster(struct poller *poller, struct cms_error *err)
{
    struct buffer config = { 0 };
    int result = ask(poller, (const char *const[]){ "scontrol", "show", "config", NULL }, NULL, &config, err);

    for (struct span rest = buffer_span(&config), line; result == 0 && take_line(&rest, &line);)
        if (take_text(&line, "ClusterName") && take_spaces(&line) && take_text(&line, "= "))
            buffer_add_span(&poller->cluster, line);
    buffer_release(&config);
    if (result == 0 && !buffer_len(&poller->cluster))
        return cms_error_set(err, EPROTO, "scontrol shows no ClusterName; set stated.slurm.cluster");
    return result;
}

/* The format goes in the environment, which other users cannot read. */
static int ask_for_jobs(struct poller *poller, struct answers *answers, struct cms_error *err)
{
    static const char *const argv[] = { "squeue", "--noheader", "--all", "--states=all", "--local", NULL };
    struct buffer format = { 0 };
    uint64_t random;

    if (getrandom(&random, sizeof(random), 0) < 0)
        return cms_error_set(err, errno, "no random numbers: %s", strerror(errno));
    snprintf(answers->separator, sizeof(answers->separator), "|%016" PRIx64 ";", random);
    buffer_add_text(&format, "SQUEUE_FORMAT2=");
    differences_add_job_format(&format, answers->separator);
    int result = ask(poller, argv, buffer_text(&format), &answers->jobs, err);
    buffer_release(&format);
    return result;
}

static int ask_for_all(struct poller *poller, struct answers *answers, struct cms_error *err)
{
    static const char *const nodes[] = { "scontrol", "--all", "--local", "show", "node", NULL };
    static const char *const reservations[] = { "scontrol", "--oneliner", "show", "reservation", NULL };

    if ((!buffer_len(&poller->cluster) && find_cluster(poller, err) < 0) ||
        ask(poller, nodes, NULL, &answers->nodes, err) < 0 ||
        ask(poller, reservations, NULL, &answers->reservations, err) < 0)
        return -1;
    return ask_for_jobs(poller, answers, err);
}

static int compare(struct poller *poller, const struct answers *answers, struct differences *differences,
                   struct cms_error *err)
{
    struct ledger *ledger = poller->mirror->ledger;

    if (ledger_refresh(ledger, err) < 0)
        return -1;
    differences->cluster = buffer_text(&poller->cluster);
    ledger_lock(ledger);
    const void *jobs = ledger_memory(ledger, &jobs_part);
    differences_of_nodes(differences, buffer_span(&answers->nodes), ledger_memory(ledger, &nodes_part));
    differences_of_reservations(differences, buffer_span(&answers->reservations),
                                jobs_shelf(jobs, BOOKING_RESERVATION));
    int result = differences_of_jobs(differences, buffer_span(&answers->jobs), answers->separator,
                                     jobs_shelf(jobs, BOOKING_JOB), err);
    ledger_unlock(ledger);
    return result;
}

static int log_event(struct cms *cms, json_t *event, int64_t time, struct cms_error *err)
{
    const char *job = json_string_value(json_object_get(event, "job")), *key;
    const char *const parts[][2] = {
        { "source", "scheduler" },
        { "program", "cms-stated" },
        { "facility", "daemon" },
        { "severity", "info" },
        { "type", json_string_value(json_object_get(event, "type")) },
        { "job", job },
    };
    struct span message = span_of(json_string_value(json_object_get(event, "message")));
    struct cms_record *record = memory_require(cms_record_create(err));
    json_t *value;
    int result = 0;

    value = json_object_get(event, "time");
    cms_record_set_time(record, value ? json_integer_value(value) : time);
    for (size_t i = 0; result == 0 && i < ARRAY_SIZE(parts); i++)
        result = parts[i][1] ? cms_record_set(record, parts[i][0], parts[i][1], err) : 0;
    json_object_foreach (json_object_get(event, "fields"), key, value)
        result = result < 0 ? -1 : cms_record_set_field(record, key, json_string_value(value), err);
    if (result == 0)
        result = cms_log_record(cms, record, message.data, message.len, CMS_LOG_WAIT, err);
    cms_record_destroy(record);
    return result;
}

static int log_differences(struct poller *poller, const struct differences *differences,
                           struct cms_error *err)
{
    struct string_table current = { 0 };
    bool may_repeat = clock_steady() >= poller->forget_at;
    int result = 0;

    for (size_t i = 0; result == 0 && i < json_array_size(differences->events); i++) {
        json_t *event = json_array_get(differences->events, i);
        char *text = memory_require(json_dumps(event, JSON_COMPACT));
        memory_intern(&current, span_of(text));
        if (may_repeat || string_table_find(&poller->last_differences, span_of(text)) < 0) {
            result = log_event(poller->mirror->cms, event, differences->time, err);
            poller->logged++;
        }
        free(text);
    }
    string_table_release(&poller->last_differences);
    poller->last_differences = current;
    poller->forget_at = may_repeat ? clock_steady() + REPEAT_INTERVAL : poller->forget_at;
    return result < 0 || !current.count ? result : cms_flush(poller->mirror->cms, err);
}

static int poll_once(struct poller *poller, struct cms_error *err)
{
    struct differences differences = { .time = clock_now(), .events = memory_require(json_array()) };
    struct answers answers = { 0 };
    int result = ask_for_all(poller, &answers, err);

    if (result == 0)
        result = compare(poller, &answers, &differences, err);
    if (result == 0 && leases_fence(poller->mirror->leases, EVENTS_LEASE))
        result = log_differences(poller, &differences, err);
    json_decref(differences.events);
    buffer_release(&answers.nodes);
    buffer_release(&answers.reservations);
    buffer_release(&answers.jobs);
    return result;
}

static void *run(void *context)
{
    struct poller *poller = context;

    while (!poller->is_stopping) {
        bool is_ours =
            leases_fence(poller->mirror->leases, EVENTS_LEASE) && followers_catch_up(poller->followers);
        struct cms_error err;
        if (is_ours && poll_once(poller, &err) == 0) {
            poller->polls++;
            outage_end(&poller->outage);
        } else if (is_ours && !poller->is_stopping) {
            outage_begin(&poller->outage, err.text);
        }
        int64_t deadline = clock_steady() + (is_ours ? poller->settings.poll : WAIT_FOR_TURN);
        pthread_mutex_lock(&poller->lock);
        while (!poller->is_stopping && clock_wait(&poller->stopped, &poller->lock, deadline) == 0)
            continue;
        pthread_mutex_unlock(&poller->lock);
    }
    return NULL;
}

struct poller *poller_start(struct mirror *mirror, struct followers *followers)
{
    if (!mirror->settings->slurm)
        return NULL;
    struct poller *poller = memory_alloc(1, sizeof(*poller));

    poller->mirror = mirror;
    poller->followers = followers;
    poller->outage.subject = "polling Slurm";
    slurm_settings_read(mirror->settings->slurm, &poller->settings, NULL);
    buffer_add_span(&poller->cluster, span_of(poller->settings.cluster));
    pthread_mutex_init(&poller->lock, NULL);
    pthread_cond_init(&poller->stopped, NULL);
    poller->thread = thread_start("slurm", run, poller);
    return poller;
}

void poller_stop(struct poller *poller)
{
    if (!poller)
        return;
    pthread_mutex_lock(&poller->lock);
    poller->is_stopping = true;
    pthread_cond_signal(&poller->stopped);
    pthread_mutex_unlock(&poller->lock);
    pthread_join(poller->thread, NULL);
    buffer_release(&poller->cluster);
    string_table_release(&poller->last_differences);
    free(poller);
}

void poller_add_status(struct poller *poller, json_t *status, json_t *problems)
{
    struct cms_error cause;

    if (!poller)
        return;
    if (leases_fence(poller->mirror->leases, EVENTS_LEASE) && outage_get(&poller->outage, &cause))
        report_add_problem(problems, "Slurm cannot be polled", cause.text);
    json_object_set_new(
        status, "slurm",
        json_pack("{sIsI}", "polls", (json_int_t)poller->polls, "events", (json_int_t)poller->logged));
}
