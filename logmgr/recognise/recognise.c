#include "logmgr/recognise/recognise.h"

#include "common/take.h"

#include <pthread.h>

static struct {
    pthread_mutex_t lock;
    struct recognisers *set;
} in_use = { .lock = PTHREAD_MUTEX_INITIALIZER };

static struct zone *own_zone;

void recognise_use(struct recognisers *set)
{
    pthread_mutex_lock(&in_use.lock);
    struct recognisers *old = in_use.set;
    in_use.set = set;
    pthread_mutex_unlock(&in_use.lock);
    recognisers_drop(old);
}

static struct recognisers *hold_set(void)
{
    pthread_mutex_lock(&in_use.lock);
    struct recognisers *set = recognisers_hold(in_use.set);
    pthread_mutex_unlock(&in_use.lock);
    return set;
}

static void open_own_zone(void)
{
    own_zone = zone_open(NULL, NULL);
}

static bool recognise_daemon(struct recognition *recognition, struct finding *finding)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    struct span program = finding->record->program;

    if (span_is(program, "slurmctld")) {
        pthread_once(&once, open_own_zone);
        finding->zone = finding->zone ? finding->zone : own_zone;
        return recognise_slurmctld(finding, &recognition->pending);
    }
    if (span_is(program, "aprun") || span_is(program, "apsys"))
        return recognise_aprun(finding);
    if (span_is(program, "apsched"))
        return recognise_apsched(finding);
    return ascii_is_digit(take_peek(finding->record->message)) && recognise_hss(finding);
}

bool recognise(struct recognition *recognition, struct record *record, struct record_scratch *scratch,
               const struct zone *zone)
{
    struct finding finding = { record, scratch, zone, .near = record->time };

    if (record->type.len)
        return false;
    if (recognise_daemon(recognition, &finding))
        return true;
    if (!recognition->set)
        recognition->set = hold_set();
    return (recognition->set && recognisers_apply(recognition->set, &finding, &recognition->scratch)) ||
           record->job.len;
}

void recognition_pause(struct recognition *recognition)
{
    recognisers_drop(recognition->set);
    recognition->set = NULL;
}

void recognition_release(struct recognition *recognition)
{
    recognition_pause(recognition);
    regex_scratch_destroy(recognition->scratch);
    recognition->scratch = NULL;
    pending_reason_release(&recognition->pending);
}
