#include "server/token_keeper.h"

#include "common/clock.h"
#include "common/units.h"
#include "lib/query.h"
#include "server/folder.h"
#include "server/memory.h"
#include "server/report.h"
#include "server/thread.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#define COPY_NAME "tokens"
#define DATABASE_INTERVAL (250 * USEC_PER_MSEC)
#define UPSTREAM_INTERVAL USEC_PER_SEC
#define SHORTEST_INTERVAL (20 * USEC_PER_MSEC) /* strangers can ask for a look */
#define PATIENCE (2 * USEC_PER_SEC)
#define STOP_CHECK (100 * USEC_PER_MSEC)
#define GRACE (10 * USEC_PER_SEC) /* before a source that is away is a problem */

struct token_keeper {
    struct token_source source;
    char *dir;          /* of the copy; may be NULL */
    struct buffer path; /* of the copy; may be empty */
    pthread_t thread;
    atomic_bool stopping;

    pthread_mutex_t lock; /* for the rest */
    pthread_cond_t changed;
    struct token_set *set;            /* NULL until one is known; only the thread replaces it */
    uint64_t begun, finished, wanted; /* numbers of looks */
    int64_t failing_since;            /* clock_steady(), or 0 */
    struct cms_error failure;
};

static int read_upstream(struct token_keeper *keeper, int64_t stamp, struct buffer *text,
                         struct cms_error *err)
{
    struct call_request request = { .http = { .method = "GET", .path = "/v1/token/digests" } };
    enum cms_event event = CMS_TIMEOUT;
    struct buffer query = { 0 };
    struct span line;

    query_encode_number(&query, "stamp", stamp);
    request.http.query = stamp < 0 ? span_of("") : buffer_span(&query);
    struct call *call = memory_require(call_open(keeper->source.upstream, &request, NULL, NULL));
    cms_error_set(err, ECANCELED, "the daemon is stopping");
    while (event > CMS_END && !keeper->stopping) {
        event = call_next(call, clock_steady() + STOP_CHECK, &line, err);
        if (event == CMS_ROW) {
            buffer_add_span(text, line);
            buffer_add_char(text, '\n');
        }
    }
    call_close(call);
    buffer_release(&query);
    return event == CMS_END ? 0 : -1;
}

static void load_copy(struct token_keeper *keeper)
{
    const char *path = buffer_text(&keeper->path);
    FILE *file = fopen(path, "re");
    struct cms_error err;
    char *text = NULL;
    size_t size = 0;

    if (!file)
        return;
    ssize_t len = getdelim(&text, &size, '\0', file);
    if (!(keeper->set = token_set_parse(span_make(text, len > 0 ? (size_t)len : 0), &err)))
        report("ignoring %s: %s", path, err.text);
    free(text);
    fclose(file);
}

/* A copy that cannot be brought up to date must go, or a restart could revive revoked tokens. */
static void save_copy(struct token_keeper *keeper, struct span text)
{
    int folder = open(keeper->dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

    if (folder < 0 ||
        file_replace(folder, COPY_NAME, &(struct iovec){ (void *)text.data, text.len }, 1) < 0) {
        report_limited("cannot save %s: %s", buffer_text(&keeper->path), strerror(errno));
        unlink(buffer_text(&keeper->path));
    }
    if (folder >= 0)
        close(folder);
}

/* Leaves *newer NULL if nothing has changed. */
static int look(struct token_keeper *keeper, struct token_set **newer, struct cms_error *err)
{
    int64_t stamp = keeper->set ? token_set_stamp(keeper->set) : -1;
    struct buffer text = { 0 };
    int result = keeper->source.database
                     ? keeper->source.table->read(keeper->source.database, stamp, &text, err)
                     : read_upstream(keeper, stamp, &text, err);

    memory_require_buffer(&text);
    if (result == 0 && (buffer_len(&text) || !keeper->set) &&
        !(*newer = token_set_parse(buffer_span(&text), err)))
        result = -1;
    /* Stamp 0 is a database in which no token was ever made. */
    if (*newer && buffer_len(&keeper->path) && (token_set_stamp(*newer) || keeper->set))
        save_copy(keeper, buffer_span(&text));
    buffer_release(&text);
    return result;
}

static void look_and_publish(struct token_keeper *keeper)
{
    struct token_set *newer = NULL;
    struct cms_error err = { "" };
    int result = look(keeper, &newer, &err);

    pthread_mutex_lock(&keeper->lock);
    if (newer) {
        token_set_destroy(keeper->set);
        keeper->set = newer;
    }
    keeper->failure = err;
    if (result == 0 || !keeper->failing_since)
        keeper->failing_since = result == 0 ? 0 : clock_steady();
    keeper->finished = keeper->begun;
    pthread_cond_broadcast(&keeper->changed);
    pthread_mutex_unlock(&keeper->lock);
}

static void *follow_source(void *context)
{
    struct token_keeper *keeper = context;
    int64_t interval = keeper->source.database ? DATABASE_INTERVAL : UPSTREAM_INTERVAL;

    for (int64_t last = clock_steady() - interval; !keeper->stopping; last = clock_steady()) {
        pthread_mutex_lock(&keeper->lock);
        while (!keeper->stopping &&
               clock_wait(&keeper->changed, &keeper->lock,
                          last + (keeper->wanted > keeper->begun ? SHORTEST_INTERVAL : interval)) == 0)
            continue;
        keeper->begun++;
        pthread_mutex_unlock(&keeper->lock);
        look_and_publish(keeper);
        keeper->source.after_look(keeper->source.context);
    }
    return NULL;
}

struct token_keeper *token_keeper_start(const struct token_source *source)
{
    struct token_keeper *keeper = memory_alloc(1, sizeof(*keeper));

    keeper->source = *source;
    pthread_mutex_init(&keeper->lock, NULL);
    pthread_cond_init(&keeper->changed, NULL);
    if (source->dir) {
        keeper->dir = memory_copy_text(source->dir);
        buffer_printf(&keeper->path, "%s/" COPY_NAME, source->dir);
        load_copy(keeper);
    }
    keeper->thread = thread_start("tokens", follow_source, keeper);
    return keeper;
}

void token_keeper_stop(struct token_keeper *keeper)
{
    if (!keeper)
        return;
    pthread_mutex_lock(&keeper->lock);
    keeper->stopping = true;
    pthread_cond_broadcast(&keeper->changed);
    pthread_mutex_unlock(&keeper->lock);
    if (keeper->source.database)
        keeper->source.table->shut_down(keeper->source.database);
    pthread_join(keeper->thread, NULL);
    if (keeper->source.database)
        keeper->source.table->close(keeper->source.database);
    token_set_destroy(keeper->set);
    free(keeper->dir);
    buffer_release(&keeper->path);
    free(keeper);
}

bool token_keeper_catch_up(struct token_keeper *keeper)
{
    int64_t deadline = clock_steady() + PATIENCE;

    pthread_mutex_lock(&keeper->lock);
    uint64_t awaited = keeper->wanted = keeper->begun + 1;
    pthread_cond_broadcast(&keeper->changed);
    while (keeper->finished < awaited && clock_wait(&keeper->changed, &keeper->lock, deadline) == 0)
        continue;
    bool is_current = keeper->finished >= awaited && !keeper->failing_since;
    pthread_mutex_unlock(&keeper->lock);
    return is_current;
}

static int find(struct token_keeper *keeper, const char *digest, struct identity *identity,
                struct cms_error *err)
{
    pthread_mutex_lock(&keeper->lock);
    int result = keeper->set ? token_set_find(keeper->set, digest, clock_now(), identity, err)
                             : cms_error_set(err, ENOENT, "the token is not known");
    int cause = result == 0 ? 0 : errno;
    pthread_mutex_unlock(&keeper->lock);
    return cause;
}

/* A client drops the records that it is refused, so a token that may be new is not called unknown. */
int token_keeper_identify(struct token_keeper *keeper, const char *digest, bool may_wait,
                          struct identity *identity, struct cms_error *err)
{
    int cause = find(keeper, digest, identity, err);

    if (cause == ENOENT && may_wait) {
        bool is_current = token_keeper_catch_up(keeper);
        cause = find(keeper, digest, identity, err);
        if (cause == ENOENT && !is_current)
            return cms_error_set(err, EAGAIN, "the token is not known, and new ones cannot be looked up now");
    }
    errno = EACCES;
    return cause ? -1 : 0;
}

/* A daemon with a database reports its outages anyway. */
void token_keeper_add_status(struct token_keeper *keeper, json_t *status, json_t *problems)
{
    pthread_mutex_lock(&keeper->lock);
    if (keeper->set)
        json_object_set_new(status, "tokens", json_integer((json_int_t)token_set_count(keeper->set)));
    if (!keeper->source.database && keeper->failing_since && clock_steady() > keeper->failing_since + GRACE)
        report_add_problem(problems, "cannot learn of new and revoked tokens", keeper->failure.text);
    pthread_mutex_unlock(&keeper->lock);
}

void route_token_digests(struct http_request *request, void *context)
{
    struct token_keeper *keeper = context;
    const char *known = http_param(request, "stamp");
    struct buffer text = { 0 };
    struct cms_error err;
    int64_t stamp = -1;

    if (http_caller(request)->node) {
        http_fail(request, HTTP_STATUS_FORBIDDEN,
                  "permission denied: an agent has no use for others' tokens");
        return;
    }
    if (known && units_parse_number(known, 0, INT64_MAX, &stamp, &err) < 0) {
        http_fail(request, HTTP_STATUS_BAD_REQUEST, "stamp: %s", err.text);
        return;
    }
    /* A copy that is out of date could undo a revocation that the caller knows of. */
    bool is_current = token_keeper_catch_up(keeper);
    pthread_mutex_lock(&keeper->lock);
    if (is_current && token_set_stamp(keeper->set) != stamp)
        buffer_add_span(&text, token_set_text(keeper->set));
    err = keeper->failure;
    pthread_mutex_unlock(&keeper->lock);
    memory_require_buffer(&text);
    if (is_current)
        http_write(request, buffer_span(&text), 0);
    else
        http_fail(request, HTTP_STATUS_UNAVAILABLE, "the tokens cannot be looked up now: %s",
                  *err.text ? err.text : "no answer");
    buffer_release(&text);
}
