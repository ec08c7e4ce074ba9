#include "server/report.h"

#include "common/clock.h"
#include "common/text.h"
#include "common/units.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <syslog.h>
#include <unistd.h>

enum {
    MAX_MESSAGE_LEN = 2048,
    LINES_PER_MINUTE = 5,
    MAX_FORMATS = 64
};

struct allowance {
    const char *format;
    int64_t minute_end; /* on clock_steady() */
    unsigned used;
    uint64_t held_back;
};

/* Guards the allowances and every outage. Never held while writing, which may block. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct allowance allowances[MAX_FORMATS];

static void (*listener)(struct record *record, void *context);
static void *listener_context;

__attribute__((format(printf, 2, 0))) static void write_line(uint64_t held_back, const char *format,
                                                             va_list args)
{
    int saved_errno = errno;
    char message[MAX_MESSAGE_LEN];
    struct buffer line = { 0 };

    vsnprintf(message, sizeof(message), format, args);
    buffer_printf(&line, "%s: ", program_invocation_short_name);
    text_add_printable(&line, span_of(message));
    if (held_back)
        buffer_printf(&line, " (after %" PRIu64 " like it that were not shown)", held_back);
    buffer_add_char(&line, '\n');
    fputs(buffer_text(&line), stderr);
    buffer_release(&line);
    errno = saved_errno;
}

void report(const char *format, ...)
{
    va_list args;

    va_start(args, format);
    write_line(0, format, args);
    va_end(args);
}

/* Formats beyond the table's size share its last entry. */
static struct allowance *find_allowance(const char *format)
{
    struct allowance *entry = allowances;

    while (entry < &allowances[MAX_FORMATS - 1] && entry->format && entry->format != format)
        entry++;
    entry->format = format;
    return entry;
}

static bool take_allowance(const char *format, uint64_t *held_back)
{
    int64_t now = clock_steady();

    pthread_mutex_lock(&lock);
    struct allowance *entry = find_allowance(format);
    if (now >= entry->minute_end) {
        entry->minute_end = now + 60 * USEC_PER_SEC;
        entry->used = 0;
    }
    bool allowed = entry->used < LINES_PER_MINUTE;
    *held_back = entry->held_back;
    entry->used += allowed;
    entry->held_back = allowed ? 0 : entry->held_back + 1;
    pthread_mutex_unlock(&lock);
    return allowed;
}

void report_limited(const char *format, ...)
{
    uint64_t held_back;
    va_list args;

    if (!take_allowance(format, &held_back))
        return;
    va_start(args, format);
    write_line(held_back, format, args);
    va_end(args);
}

void outage_set_listener(void (*listen)(struct record *record, void *context), void *context)
{
    listener = listen;
    listener_context = context;
}

static void tell_listener(const struct outage *outage, bool has_ended, struct span message)
{
    int saved_errno = errno;
    struct record record = RECORD_INIT;
    struct record_scratch scratch = { 0 };
    char host[RECORD_NAME_MAX + 1] = "";

    gethostname(host, sizeof(host) - 1);
    record.time = record.received = clock_now();
    record.source = SOURCE_MONITOR;
    record.priority = LOG_DAEMON | (has_ended ? LOG_NOTICE : LOG_ERR);
    record.trusted = true;
    record.host = span_of(host);
    record.program = record.origin = span_of(program_invocation_short_name);
    record.type = span_of(has_ended ? "cms.recovered" : "cms.outage");
    record.message = message;
    record_set_field(&record, &scratch, span_of("subject"), span_of(outage->subject));
    listener(&record, listener_context);
    record_scratch_release(&scratch);
    errno = saved_errno;
}

static void announce(const struct outage *outage, bool has_ended, const char *text)
{
    struct buffer message = { 0 };

    buffer_printf(&message, "%s: %s%s", outage->subject, has_ended ? "working again after " : "", text);
    report("%s", buffer_text(&message));
    if (outage->is_event && listener)
        tell_listener(outage, has_ended, buffer_span(&message));
    buffer_release(&message);
}

void report_add_problem(json_t *problems, const char *what, const char *cause)
{
    struct buffer problem = { 0 };

    text_add_clean(&problem, span_of(what));
    buffer_add_text(&problem, what ? ": " : "");
    text_add_clean(&problem, span_of(cause));
    json_array_append_new(problems, json_string(buffer_text(&problem)));
    buffer_release(&problem);
}

void outage_begin(struct outage *outage, const char *cause)
{
    pthread_mutex_lock(&lock);
    bool is_new = !outage->since;
    if (is_new)
        outage->since = clock_now();
    cms_error_set(&outage->cause, errno, "%s", cause);
    pthread_mutex_unlock(&lock);
    if (is_new)
        announce(outage, false, cause);
}

void outage_end(struct outage *outage)
{
    struct buffer length = { 0 };

    pthread_mutex_lock(&lock);
    int64_t since = outage->since;
    outage->since = 0;
    outage->cause.text[0] = '\0';
    pthread_mutex_unlock(&lock);
    if (!since)
        return;
    units_add_duration(&length, clock_now() - since);
    announce(outage, true, buffer_text(&length));
    buffer_release(&length);
}

int64_t outage_get(const struct outage *outage, struct cms_error *cause)
{
    pthread_mutex_lock(&lock);
    int64_t since = outage->since;
    if (cause)
        *cause = outage->cause;
    pthread_mutex_unlock(&lock);
    return since;
}
