/* finding.c - anomalies, and whether they have been reported. That is learnt from the log itself, so a mirror
 * that takes over the duty, or starts anew, repeats nothing. */
#include "stated/readings/private.h"

#include "common/decimal.h"
#include "common/fields.h"
#include "common/text.h"
#include "common/timestamp.h"
#include "server/memory.h"

#include <math.h>
#include <sys/param.h>
#include <syslog.h>

#define OPEN_KEPT_FOR (30 * USEC_PER_DAY) /* after its reading was last seen to be wild */

enum {
    MAX_FINDINGS = 100000,
    MAX_KEY_LEN = 600
};

static const char *const against_names[] = { "peers", "past" };

struct finding {
    UT_hash_handle hh;
    bool holds[AGAINST_KINDS];
    struct judgement judgement; /* the last; while it holds against its peers, that one */
    char unit[16];
    int64_t since, touched_at;
    bool is_reported; /* as an anomaly, by the last record about it */
    int64_t reported_at;
    const char *reading; /* follows the host's NUL */
    char host[];
};

static bool is_open(const struct finding *finding)
{
    return finding->holds[AGAINST_PEERS] || finding->holds[AGAINST_PAST];
}

/* Makes it if place is given and there is room. */
static struct finding *find(struct finding *table, struct span host, const char *reading,
                            struct finding **place)
{
    size_t len = host.len + 1 + strlen(reading);
    struct finding *finding;
    char key[MAX_KEY_LEN];

    if (len >= sizeof(key))
        return NULL;
    memcpy(key, host.data, host.len);
    key[host.len] = '\0';
    memcpy(key + host.len + 1, reading, strlen(reading) + 1);
    HASH_FIND(hh, table, key, len, finding);
    if (finding || !place || HASH_COUNT(table) >= MAX_FINDINGS)
        return finding;
    finding = memory_alloc(1, sizeof(*finding) + len + 1);
    memcpy(finding->host, key, len);
    finding->reading = finding->host + host.len + 1;
    HASH_ADD_KEYPTR(hh, *place, finding->host, len, finding);
    return finding;
}

bool finding_exists(const struct board *board, const char *host, const char *reading)
{
    return board->findings && find(board->findings, span_of(host), reading, NULL);
}

static void set_unit(struct finding *finding, const char *unit)
{
    struct span kept = text_cut(span_of(unit), sizeof(finding->unit) - 1);

    memset(finding->unit, 0, sizeof(finding->unit));
    memcpy(finding->unit, kept.data, kept.len);
}

void finding_raise(struct board *board, const struct host *host, struct reading *reading,
                   const struct judgement *judgement, int64_t now)
{
    struct finding *finding =
        find(board->findings, span_of(host->name), reading->gauge->name, &board->findings);

    if (!finding)
        return;
    if (!is_open(finding))
        finding->since = now;
    if (judgement->against == AGAINST_PEERS || !finding->holds[AGAINST_PEERS])
        finding->judgement = *judgement;
    finding->holds[judgement->against] = reading->has_finding = true;
    finding->touched_at = now;
    set_unit(finding, reading->gauge->unit);
}

void finding_clear(struct board *board, const struct host *host, struct reading *reading,
                   const struct judgement *judgement)
{
    struct finding *finding = find(board->findings, span_of(host->name), reading->gauge->name, NULL);

    reading->has_finding = finding != NULL;
    if (!finding || !finding->holds[judgement->against])
        return;
    finding->holds[judgement->against] = false;
    if (!is_open(finding))
        finding->judgement = *judgement;
}

static const char *get_field(const struct record *record, const char *key, struct buffer *text)
{
    buffer_clear(text);
    fields_get(record->fields, span_of(key), text);
    return buffer_text(text);
}

static void adopt(struct finding *finding, const struct record *record, struct buffer *text)
{
    struct judgement *judgement = &finding->judgement;

    judgement->against =
        strcmp(get_field(record, "against", text), "past") == 0 ? AGAINST_PAST : AGAINST_PEERS;
    decimal_parse(span_of(get_field(record, "value", text)), &judgement->value);
    decimal_parse(span_of(get_field(record, "usual", text)), &judgement->usual);
    decimal_parse(span_of(get_field(record, "score", text)), &judgement->score);
    set_unit(finding, get_field(record, "unit", text));
    finding->holds[judgement->against] = true;
}

/* What was reported stands until this mirror has judged the reading itself. */
const char *finding_take_report(struct board *board, const struct record *record, bool is_anomaly)
{
    struct buffer text = { 0 };
    struct finding *finding =
        find(board->findings, record->host, get_field(record, "reading", &text), &board->findings);
    bool is_news = finding && record->time > finding->reported_at;

    if (is_news) {
        if (!is_anomaly)
            finding->holds[AGAINST_PEERS] = finding->holds[AGAINST_PAST] = false;
        else if (!is_open(finding))
            adopt(finding, record, &text);
        finding->is_reported = is_anomaly;
        finding->since = finding->reported_at = record->time;
        finding->touched_at = MAX(finding->touched_at, record->time);
    }
    buffer_release(&text);
    return is_news ? finding->reading : NULL;
}

static double tenths(double number)
{
    return round(number * 10) / 10;
}

static void add_fields(struct buffer *fields, const struct finding *finding)
{
    const struct judgement *judgement = &finding->judgement;
    const struct {
        const char *key;
        double value;
    } numbers[] = { { "value", judgement->value },
                    { "usual", judgement->usual },
                    { "score", tenths(judgement->score) } };
    struct buffer text = { 0 };

    fields_add(fields, span_of("reading"), span_of(finding->reading));
    fields_add(fields, span_of("monitor"), span_make(finding->reading, strcspn(finding->reading, ":")));
    fields_add(fields, span_of("against"), span_of(against_names[judgement->against]));
    for (size_t i = 0; i < ARRAY_SIZE(numbers); i++) {
        buffer_clear(&text);
        decimal_add(&text, numbers[i].value);
        fields_add(fields, span_of(numbers[i].key), buffer_span(&text));
    }
    if (*finding->unit)
        fields_add(fields, span_of("unit"), span_of(finding->unit));
    buffer_release(&text);
}

static void add_message(struct buffer *message, const struct finding *finding)
{
    const struct judgement *judgement = &finding->judgement;

    buffer_printf(message, "%s is ", finding->reading);
    decimal_add_measure(message, judgement->value, finding->unit);
    if (is_open(finding))
        buffer_add_text(message, judgement->score < 0 ? ", far below the " : ", far above the ");
    else
        buffer_add_text(message, ", again near the ");
    decimal_add_measure(message, judgement->usual, finding->unit);
    if (judgement->against == AGAINST_PEERS)
        buffer_printf(message, " of its %zu peers", judgement->count);
    else
        buffer_add_text(message, " of its own past");
}

void board_report(struct board *board, int (*send)(void *context, const struct record *record), void *context,
                  int64_t now)
{
    struct buffer fields = { 0 }, message = { 0 };
    struct record record = RECORD_INIT;

    for (struct finding *finding = board->findings; finding; finding = finding->hh.next) {
        if (is_open(finding) == finding->is_reported)
            continue;
        buffer_clear(&fields);
        buffer_clear(&message);
        add_fields(&fields, finding);
        add_message(&message, finding);
        record.time = MAX(now, finding->reported_at + 1); /* the mirrors' clocks may differ */
        record.source = SOURCE_MONITOR;
        record.priority = LOG_DAEMON | (is_open(finding) ? LOG_WARNING : LOG_NOTICE);
        record.host = span_of(finding->host);
        record.program = span_of("cms-stated");
        record.type = span_of(is_open(finding) ? "monitor.anomaly" : "monitor.normal");
        record.fields = buffer_span(&fields);
        record.message = buffer_span(&message);
        if (send(context, &record) < 0)
            break;
        finding->is_reported = is_open(finding);
        finding->since = finding->touched_at = finding->reported_at = record.time;
    }
    buffer_release(&fields);
    buffer_release(&message);
}

void finding_show(const struct board *board, const char *host, const char *reading, struct buffer *out)
{
    const struct finding *finding = find(board->findings, span_of(host), reading, NULL);

    if (!finding || !is_open(finding))
        return;
    buffer_printf(out,
                  ",\"anomaly\":{\"against\":\"%s\",\"usual\":", against_names[finding->judgement.against]);
    decimal_add(out, finding->judgement.usual);
    buffer_add_text(out, ",\"score\":");
    decimal_add(out, tenths(finding->judgement.score));
    buffer_add_text(out, ",\"since\":\"");
    timestamp_add(out, finding->since);
    buffer_add_text(out, "\"}");
}

size_t finding_count_open(const struct board *board)
{
    size_t count = 0;

    for (const struct finding *finding = board->findings; finding; finding = finding->hh.next)
        count += is_open(finding);
    return count;
}

/* One that is over stays while its records may still come back from the log. */
void finding_forget_old(struct board *board, int64_t now)
{
    for (struct finding *finding = board->findings, *next; finding; finding = next) {
        next = finding->hh.next;
        if (finding->touched_at <
            now - (is_open(finding) || finding->is_reported ? OPEN_KEPT_FOR : 2 * FRESH_FOR)) {
            HASH_DEL(board->findings,
                     finding); /* NOLINT(clang-analyzer-unix.Malloc): it cannot follow uthash */
            free(finding);
        }
    }
}

void finding_destroy_all(struct board *board)
{
    finding_forget_old(board, INT64_MAX);
}
