#include "logmgr/input/intake.h"

#include "common/clock.h"
#include "common/fields.h"
#include "common/slurm_text.h"
#include "common/text.h"
#include "logmgr/recognise/finding.h"

enum {
    RATE_SECONDS = 10
};

static const char *const counter_names[INTAKE_COUNTERS] = {
    [INTAKE_RECEIVED] = "received",   [INTAKE_UNPARSED] = "unparsed", [INTAKE_TRUNCATED] = "truncated",
    [INTAKE_BAD_STAMP] = "bad_stamp", [INTAKE_BAD_TEXT] = "bad_text", [INTAKE_REJECTED] = "rejected",
    [INTAKE_DROPPED] = "dropped",
};

static struct {
    pthread_mutex_t lock;
    uint64_t counters[INTAKE_COUNTERS];
    struct {
        int64_t second;
        uint64_t received;
    } recent[RATE_SECONDS];
} totals = { .lock = PTHREAD_MUTEX_INITIALIZER };

/* An event about nodes says which in its fields, whatever its host. */
static bool reaches_beyond_host(const struct record *record)
{
    struct buffer nodes = { 0 };
    bool reaches = span_starts_with(record->type, "node.")
                       ? fields_get(record->fields, span_of("nodes"), &nodes)
                       : finding_is_for_state(record->type);

    buffer_release(&nodes);
    return reaches;
}

/* Schedulers' events name a step by its job and a field. A sender's own field of that name stays. */
static void split_step(struct record *record, struct record_scratch *scratch)
{
    struct buffer given = { 0 };
    struct span job, step;

    if (slurm_split_step(record->job, &job, &step)) {
        if (!fields_get(record->fields, span_of("step"), &given))
            record_set_field(record, scratch, span_of("step"), step);
        record->job = job;
    }
    buffer_release(&given);
}

void intake_add(struct intake *intake, struct record *record)
{
    if (record->job.len)
        split_step(record, &intake->scratch);
    unsigned mended = record_settle(record, &intake->scratch);

    if (recognise(&intake->recognition, record, &intake->scratch, intake->zone))
        mended |= record_settle(record, &intake->scratch);
    if (intake->speaks_for_host_only && reaches_beyond_host(record))
        record->trusted = false;
    intake->tally[INTAKE_RECEIVED]++;
    intake->tally[INTAKE_TRUNCATED] += (mended & RECORD_TRUNCATED) != 0;
    intake->tally[INTAKE_BAD_STAMP] += (mended & RECORD_BAD_STAMP) != 0;
    intake->tally[INTAKE_BAD_TEXT] += (mended & RECORD_BAD_TEXT) || !text_is_utf8(record->message);
    journal_batch_add(&intake->batch, record);
}

void intake_flag_cut(struct intake *intake, struct record *record)
{
    if (record->message.len > RECORD_MESSAGE_MAX)
        return; /* settling flags and counts it */
    record_set_field(record, &intake->scratch, span_of("truncated"), span_of("true"));
    intake->tally[INTAKE_TRUNCATED]++;
}

static void add_to_totals(const uint32_t *tally)
{
    int64_t second = clock_steady() / USEC_PER_SEC;
    size_t slot = (size_t)second % RATE_SECONDS;

    pthread_mutex_lock(&totals.lock);
    for (int counter = 0; counter < INTAKE_COUNTERS; counter++)
        totals.counters[counter] += tally[counter];
    if (totals.recent[slot].second != second)
        totals.recent[slot].received = 0;
    totals.recent[slot].second = second;
    totals.recent[slot].received += tally[INTAKE_RECEIVED];
    pthread_mutex_unlock(&totals.lock);
}

int intake_commit(struct intake *intake, struct journal *journal, const struct journal_mark *mark,
                  uint64_t *end, struct cms_error *err)
{
    int result = journal_append(journal, &intake->batch, mark, end, err);

    if (result == 0)
        add_to_totals(intake->tally);
    if (result >= 0)
        intake_discard(intake);
    return result;
}

void intake_discard(struct intake *intake)
{
    journal_batch_clear(&intake->batch);
    recognition_pause(&intake->recognition);
    memset(intake->tally, 0, sizeof(intake->tally));
}

void intake_release(struct intake *intake)
{
    intake_discard(intake);
    journal_batch_release(&intake->batch);
    recognition_release(&intake->recognition);
    record_scratch_release(&intake->scratch);
}

void intake_count(enum intake_counter counter, uint64_t amount)
{
    pthread_mutex_lock(&totals.lock);
    totals.counters[counter] += amount;
    pthread_mutex_unlock(&totals.lock);
}

/* Records a second, to one decimal. The newest second has only partly passed. */
static double recent_rate(void)
{
    int64_t now = clock_steady();
    int64_t elapsed = (RATE_SECONDS - 1) * USEC_PER_SEC + now % USEC_PER_SEC;
    int64_t received = 0;

    for (int slot = 0; slot < RATE_SECONDS; slot++)
        if (now / USEC_PER_SEC - totals.recent[slot].second < RATE_SECONDS)
            received += (int64_t)totals.recent[slot].received;
    int64_t tenths = received * 10 * USEC_PER_SEC / elapsed;
    return (double)tenths / 10;
}

json_t *intake_status(void)
{
    json_t *status = json_object();

    pthread_mutex_lock(&totals.lock);
    for (int counter = 0; counter < INTAKE_COUNTERS; counter++)
        json_object_set_new(status, counter_names[counter],
                            json_integer((json_int_t)totals.counters[counter]));
    json_object_set_new(status, "rate", json_real(recent_rate()));
    pthread_mutex_unlock(&totals.lock);
    return status;
}
