#include "server/audit.h"

#include "common/clock.h"
#include "common/fields.h"
#include "common/text.h"
#include "server/http_request.h"
#include "server/memory.h"
#include "server/report.h"
#include "server/thread.h"

#include <stdio.h>
#include <syslog.h>
#include <unistd.h>

/* In each window, an origin's first refusals get a record each, and the rest share one. */
#define WINDOW (10 * USEC_PER_SEC)
enum {
    RECORDS_PER_ORIGIN = 10,
    MAX_ORIGINS = 32, /* any more share one allowance */
    MAX_QUOTE = 2048
};

struct tally {
    char origin[sizeof(((struct http_request *)0)->origin)];
    uint32_t refusals;
};

struct audit {
    char program[32], host[RECORD_NAME_MAX + 1];
    audit_sink *sink;
    void *context;
    pthread_t thread;
    _Atomic uint64_t changes, refusals, lost;

    pthread_mutex_t lock; /* for the rest */
    pthread_cond_t wake;
    struct tally tallies[MAX_ORIGINS + 1];
    size_t tally_count;
    bool stopping;
};

/* A record in the making. */
struct entry {
    struct buffer message, fields;
    uint32_t count;
    bool is_refusal;
};

static void add_field(struct entry *entry, const char *key, struct span value)
{
    struct buffer clean = { 0 };

    text_add_clean(&clean, text_cut(value, MAX_QUOTE));
    if (value.len)
        fields_add(&entry->fields, span_of(key), buffer_span(&clean));
    buffer_release(&clean);
}

static void release_entry(struct entry *entry)
{
    buffer_release(&entry->message);
    buffer_release(&entry->fields);
}

/* No ordinary user reads authpriv. */
static void submit(struct audit *audit, struct entry *entry)
{
    struct record record = RECORD_INIT;

    record.time = record.received = clock_now();
    record.count = entry->count;
    record.priority = LOG_AUTHPRIV | (entry->is_refusal ? LOG_WARNING : LOG_INFO);
    record.source = SOURCE_APP;
    record.host = span_of(audit->host);
    record.program = span_of(audit->program);
    record.type = span_of(entry->is_refusal ? "access.refusal" : "access.change");
    record.fields = buffer_span(&entry->fields);
    record.message = buffer_span(&entry->message);
    if (audit->sink(audit->context, &record) < 0) {
        audit->lost++;
        report_limited("the log does not take this record: %s", buffer_text(&entry->message));
    }
    release_entry(entry);
}

static void only_report(struct entry *entry)
{
    report("%s", buffer_text(&entry->message));
    release_entry(entry);
}

static void record_excess(struct audit *audit, const struct tally *tally)
{
    if (tally->refusals <= RECORDS_PER_ORIGIN)
        return;
    struct entry entry = { .count = tally->refusals - RECORDS_PER_ORIGIN, .is_refusal = true };
    buffer_printf(&entry.message, "refused further requests from %s", tally->origin);
    add_field(&entry, "from", span_of(tally->origin));
    submit(audit, &entry);
}

static void *close_windows(void *context)
{
    struct audit *audit = context;
    struct tally tallies[ARRAY_SIZE(audit->tallies)];

    for (bool stopping = false; !stopping;) {
        pthread_mutex_lock(&audit->lock);
        while (!audit->stopping && !audit->tally_count)
            pthread_cond_wait(&audit->wake, &audit->lock);
        for (int64_t end = clock_steady() + WINDOW; !audit->stopping && clock_steady() < end;)
            clock_wait(&audit->wake, &audit->lock, end);
        size_t count = audit->tally_count;
        memcpy(tallies, audit->tallies, sizeof(tallies));
        audit->tally_count = 0;
        stopping = audit->stopping;
        pthread_mutex_unlock(&audit->lock);
        for (size_t i = 0; i < count; i++)
            record_excess(audit, &tallies[i]);
    }
    return NULL;
}

struct audit *audit_start(const char *daemon, const char *host, audit_sink *sink, void *context)
{
    struct audit *audit = memory_alloc(1, sizeof(*audit));

    snprintf(audit->program, sizeof(audit->program), "cms-%s", daemon);
    if (host)
        snprintf(audit->host, sizeof(audit->host), "%s", host);
    else
        gethostname(audit->host, sizeof(audit->host) - 1);
    audit->sink = sink;
    audit->context = context;
    pthread_mutex_init(&audit->lock, NULL);
    pthread_cond_init(&audit->wake, NULL);
    audit->thread = thread_start("audit", close_windows, audit);
    return audit;
}

void audit_stop(struct audit *audit)
{
    if (!audit)
        return;
    pthread_mutex_lock(&audit->lock);
    audit->stopping = true;
    pthread_cond_signal(&audit->wake);
    pthread_mutex_unlock(&audit->lock);
    pthread_join(audit->thread, NULL);
    free(audit);
}

/* Returns whether the refusal gets a record of its own. */
static bool count_refusal(struct audit *audit, const char *origin)
{
    size_t i = 0;

    audit->refusals++;
    pthread_mutex_lock(&audit->lock);
    while (i < audit->tally_count && i < MAX_ORIGINS && strcmp(audit->tallies[i].origin, origin) != 0)
        i++;
    struct tally *tally = &audit->tallies[i];
    if (i == audit->tally_count) {
        snprintf(tally->origin, sizeof(tally->origin), "%s", i < MAX_ORIGINS ? origin : "many origins");
        tally->refusals = 0;
        audit->tally_count++;
        pthread_cond_signal(&audit->wake);
    }
    bool has_room = ++tally->refusals <= RECORDS_PER_ORIGIN;
    pthread_mutex_unlock(&audit->lock);
    return has_room;
}

static void describe_asker(struct entry *entry, const struct http_request *request)
{
    const struct caller *caller = &request->caller;
    char uid[24];

    if (caller->name) {
        buffer_printf(&entry->message, " by %s %s", request->identity.kind, caller->name);
        snprintf(uid, sizeof(uid), "%lld", (long long)caller->uid);
        add_field(entry, "by", span_of(caller->name));
        add_field(entry, "role", span_of(access_role_name(caller->role)));
        add_field(entry, "uid", span_of(caller->uid < 0 ? "" : uid));
        add_field(entry, "via", span_of(request->spokesman));
    }
    buffer_printf(&entry->message, " from %s", request->origin);
    add_field(entry, "from", span_of(request->origin));
}

/* What a stranger sent is left out: it may hold a mistyped secret. */
static void describe_change(struct entry *entry, const struct http_request *request)
{
    struct span body = http_body(request);
    struct buffer params = { 0 };

    for (size_t i = 0; i < request->param_count; i++)
        buffer_printf(&params, "%s%s=%s", i ? " " : "", request->params[i].key,
                      request->params[i].value.data);
    add_field(entry, "params", buffer_span(&params));
    if (span_starts_with(body, "{") && !request->changes_storage)
        add_field(entry, "body", body);
    buffer_release(&params);
}

void audit_request(struct audit *audit, const struct http_request *request, bool is_change)
{
    if (request->is_unaudited) /* first, since another thread may be answering one that is held */
        return;
    is_change |= request->changes_storage;
    struct entry entry = { .count = 1, .is_refusal = request->refusal.text[0] != '\0' };
    /* An answer that had begun, or that was lost on its way, leaves open what was done. */
    bool is_doubtful = request->status > HTTP_STATUS_OK && (request->streaming || request->is_in_doubt);

    if (entry.is_refusal ? !count_refusal(audit, request->origin)
                         : !is_change || (request->status > HTTP_STATUS_OK && !is_doubtful))
        return;
    audit->changes += !entry.is_refusal;
    buffer_printf(&entry.message, "%s%s %.200s", entry.is_refusal ? "refused " : "", request->method,
                  request->path);
    add_field(&entry, "path", span_of(request->path));
    describe_asker(&entry, request);
    if (entry.is_refusal)
        buffer_printf(&entry.message, ": %s", request->refusal.text);
    else if (is_doubtful)
        buffer_add_text(&entry.message, ", with an unknown outcome");
    if (is_change && request->caller.name)
        describe_change(&entry, request);
    if (request->changes_storage && !request->audits_storage)
        only_report(&entry);
    else
        submit(audit, &entry);
}

void audit_add_status(struct audit *audit, json_t *status)
{
    json_object_set_new(status, "changes", json_integer((json_int_t)audit->changes));
    json_object_set_new(status, "refusals", json_integer((json_int_t)audit->refusals));
    json_object_set_new(status, "unrecorded", json_integer((json_int_t)audit->lost));
}
