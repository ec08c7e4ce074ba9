#include "logmgr/query/service.h"

#include "common/clock.h"
#include "common/units.h"
#include "logmgr/store/block_table.h"
#include "server/job_owner.h"
#include "server/memory.h"
#include "server/tracepoints.h"

#include <errno.h>
#include <sched.h>
#include <sys/param.h>

#define CANCEL_POLL (100 * USEC_PER_MSEC)

enum {
    MAX_THREADS = 256,
    SEARCH_TRIES = 2,
};

static int64_t usable_cores(void)
{
    cpu_set_t cores;

    return sched_getaffinity(0, sizeof(cores), &cores) == 0 ? MIN(CPU_COUNT(&cores), MAX_THREADS) : 1;
}

int query_settings_read(const config_setting_t *group, struct query_settings *settings, struct cms_error *err)
{
    static const struct config_key keys[] = {
        { "threads", SETTING_NUMBER, offsetof(struct query_settings, threads), .min = 1, .max = MAX_THREADS },
        { "cache_size", SETTING_SIZE, offsetof(struct query_settings, cache_size), .min = 0 },
        { "max_running", SETTING_NUMBER, offsetof(struct query_settings, max_running), .min = 1, .max = 100 },
        { "time_limit", SETTING_DURATION, offsetof(struct query_settings, time_limit), .min = USEC_PER_MSEC },
        { "stall_limit", SETTING_DURATION, offsetof(struct query_settings, stall_limit),
          .min = USEC_PER_SEC },
    };

    *settings = (struct query_settings){ .threads = usable_cores(),
                                         .cache_size = 32 << 20,
                                         .max_running = 16,
                                         .time_limit = 1800 * USEC_PER_SEC,
                                         .stall_limit = 600 * USEC_PER_SEC };
    return config_read_group(group, keys, ARRAY_SIZE(keys), settings, err);
}

struct query_service *query_service_create(const struct query_settings *settings, const char *spill_dir,
                                           struct journal *journal, struct store *store,
                                           struct database *database)
{
    struct query_service *service = memory_alloc(1, sizeof(*service));

    service->journal = journal;
    service->store = store;
    service->context = (struct query_context){ roster_keeper_start(database), database };
    service->cache = word_cache_create((size_t)settings->cache_size);
    service->spill_dir = memory_copy_text(spill_dir);
    service->settings = *settings;
    pthread_mutex_init(&service->lock, NULL);
    pthread_cond_init(&service->turn, NULL);
    return service;
}

void query_service_reload(struct query_service *service, const struct query_settings *settings)
{
    word_cache_set_limit(service->cache, (size_t)settings->cache_size);
    pthread_mutex_lock(&service->lock);
    service->settings = *settings;
    pthread_mutex_unlock(&service->lock);
}

void query_service_destroy(struct query_service *service)
{
    if (!service)
        return;
    roster_keeper_stop(service->context.rosters);
    word_cache_destroy(service->cache);
    free(service->spill_dir);
    free(service);
}

struct roster_keeper *query_service_rosters(const struct query_service *service)
{
    return service->context.rosters;
}

json_t *query_service_status(struct query_service *service)
{
    pthread_mutex_lock(&service->lock);
    json_int_t running = service->running + service->preparing, waiting = service->waiting;
    pthread_mutex_unlock(&service->lock);
    return json_pack("{sI sI si sI}", "searches", running, "waiting", waiting, "tails", (int)service->tails,
                     "cache_bytes", (json_int_t)word_cache_bytes(service->cache));
}

static bool is_late(const struct answer *answer)
{
    return clock_steady() > answer->deadline;
}

static bool must_end(const void *context)
{
    const struct answer *answer = context;

    return http_is_gone(answer->http) || is_late(answer);
}

/* Users without a role, who are many and may stop reading, leave half of the turns to the others. */
static bool is_full(const struct query_service *service, const struct http_request *http)
{
    int64_t turns = service->settings.max_running;

    return service->running >= (job_owner_is_confined(http_caller(http)) ? (turns + 1) / 2 : turns);
}

static bool wait_for_turn(struct query_service *service, const struct answer *answer)
{
    const struct http_request *http = answer->http;

    pthread_mutex_lock(&service->lock);
    service->waiting++;
    while (is_full(service, http) && !must_end(answer))
        clock_wait(&service->turn, &service->lock, clock_steady() + CANCEL_POLL);
    bool has_turn = !is_full(service, http);
    service->waiting--;
    service->running += has_turn;
    pthread_mutex_unlock(&service->lock);
    return has_turn;
}

static void end_turn(struct query_service *service)
{
    pthread_mutex_lock(&service->lock);
    service->running--;
    pthread_cond_broadcast(&service->turn);
    pthread_mutex_unlock(&service->lock);
}

static int run_search(struct scan *scan, const struct query_request *request, struct answer *answer,
                      struct cms_error *err)
{
    bool is_summary = request->count || request->nodeset || request->by.count;
    int result = request->kind == QUERY_JOB      ? search_post_mortem(scan, request, answer, err)
                 : request->kind == QUERY_SILENT ? search_silent_nodes(scan, request, answer, err)
                 : request->histogram            ? search_histogram(scan, request, answer, err)
                 : is_summary                    ? search_summary(scan, request, answer, err)
                                                 : search_records(scan, request, answer, err);

    return result != 0 ? result : scan_check(scan, err) < 0;
}

static int try_search(struct query_service *service, const struct query_request *request, unsigned threads,
                      struct answer *answer, struct stored_places *places, struct cms_error *err)
{
    struct filter_bounds recent = search_silence_bounds(request);
    struct scan_setup setup = { .database = service->context.database,
                                .cache = service->cache,
                                .spill_dir = service->spill_dir,
                                .threads = threads,
                                .filter = request->filter,
                                .jobs = &request->jobs,
                                .ownership = request->ownership,
                                .roster = request->roster,
                                .listed = request->context || request->only_new ? &BOUNDS_OPEN : NULL,
                                .cancel = { must_end, answer } };
    int64_t began = clock_steady();
    int result = -1;

    if (store_flush(service->store, setup.cancel, err) < 0)
        return -1;
    if (!wait_for_turn(service, answer))
        return cms_error_set(err, ECANCELED, "interrupted");
    if (request->kind == QUERY_SILENT)
        setup.listed = &recent;
    struct scan *scan = scan_open(&setup, err);
    if (scan && (!places ||
                 block_table_places(scan_connection(scan), journal_id(service->journal), places, err) == 0))
        result = run_search(scan, request, answer, err);
    int saved_errno = errno;
    scan_close(scan);
    end_turn(service);
    tracepoint_search(result >= 0, began);
    errno = saved_errno;
    return result;
}

static int fail_as_late(int64_t time_limit, struct cms_error *err)
{
    struct buffer limit = { 0 };

    units_add_duration(&limit, time_limit);
    cms_error_set(err, E2BIG,
                  "the search took over %s (logmgr.search.time_limit): narrow it by time, nodes or program",
                  buffer_text(&limit));
    buffer_release(&limit);
    return -1;
}

/* A Galera node may fail under a search, and DDL on another node aborts it. */
int query_service_search(struct query_service *service, const struct query_request *request,
                         struct answer *answer, struct stored_places *places, struct cms_error *err)
{
    size_t notices = buffer_len(&answer->lines);

    pthread_mutex_lock(&service->lock);
    struct query_settings settings = service->settings;
    pthread_mutex_unlock(&service->lock);
    answer->timeout = settings.stall_limit;
    answer->deadline = clock_steady() + settings.time_limit;
    for (int tries = 1;; tries++) {
        int result = try_search(service, request, (unsigned)settings.threads, answer, places, err);
        if (result < 0 && errno == ECANCELED && is_late(answer))
            return fail_as_late(settings.time_limit, err);
        if (result >= 0 || answer->has_begun || tries == SEARCH_TRIES ||
            !database_is_worth_retrying(service->context.database, errno))
            return result;
        buffer_truncate(&answer->lines, notices);
    }
}

int query_failure_status(int cause)
{
    return cause == EINVAL || cause == E2BIG ? HTTP_STATUS_BAD_REQUEST
           : cause == EPERM                  ? HTTP_STATUS_FORBIDDEN
           : cause == ESRCH                  ? HTTP_STATUS_NOT_FOUND
                                             : HTTP_STATUS_UNAVAILABLE;
}

static void warn_of_unknown_jobs(const struct job_scope *scope, struct answer *answer)
{
    char text[RECORD_NAME_MAX + 100];

    for (const struct job_span *job = scope->jobs; job < scope->jobs + scope->count; job++) {
        if (job->run)
            continue;
        snprintf(text, sizeof(text), "no job %s is known, so only records that name it can match",
                 nodeset_name(job->ids, 0).data);
        answer_add_notice(answer, "warning", text);
    }
}

static void serve(struct query_service *service, struct http_request *http, enum query_kind kind)
{
    struct answer answer = { .http = http };
    struct query_request request;
    struct cms_error err;

    service->preparing++;
    int result = query_request_read(&request, http, kind, &service->context, clock_now(), &err);
    service->preparing--;
    if (result == 0 && kind == QUERY_SEARCH)
        warn_of_unknown_jobs(&request.jobs, &answer);
    if (result == 0)
        result = query_service_search(service, &request, &answer, NULL, &err);
    int status = query_failure_status(errno);
    if (answer_send(&answer, result == 0 ? &err : NULL) < 0 || result != 0)
        http_fail(http, status, "%s", err.text);
    else if (!answer.has_begun)
        http_write(http, span_of(""), 0);
    buffer_release(&answer.lines);
    query_request_release(&request);
}

void query_search(struct query_service *service, struct http_request *http)
{
    serve(service, http, QUERY_SEARCH);
}

void query_job(struct query_service *service, struct http_request *http)
{
    serve(service, http, QUERY_JOB);
}

void query_silent(struct query_service *service, struct http_request *http)
{
    serve(service, http, QUERY_SILENT);
}
