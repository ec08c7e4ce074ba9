/* merge_job.c - which run each fact of one job id is about, and which fact is believed for each value. */
#include "stated/jobs/merge.h"

#include "server/memory.h"

#include <sys/param.h>

/* The lines about one end spread out while the job is killed and its epilog runs. */
#define END_GRACE (300 * USEC_PER_SEC)

struct draft {
    struct booking known; /* scheduler, cluster and first times, by which facts find their run */
    bool is_requeued;
};

struct merge {
    const struct fact *facts;
    size_t count;
    struct draft *drafts;  /* room for one a fact */
    struct draft **owners; /* of each fact */
    size_t draft_count;
};

static bool is_ending(const struct fact *fact)
{
    return fact->verb == FACT_END || fact->verb == FACT_REQUEUE;
}

static bool is_one_of(const char *state, const char *const *words)
{
    while (state && *words && strcmp(state, *words) != 0)
        words++;
    return state && *words;
}

static bool is_waiting_state(const char *state)
{
    return is_one_of(state, (const char *const[]){ "PENDING", "REQUEUE_HOLD", NULL });
}

static bool is_active_state(const char *state)
{
    return is_waiting_state(state) ||
           is_one_of(state,
                     (const char *const[]){ "RUNNING", "SUSPENDED", "CONFIGURING", "COMPLETING", NULL });
}

static bool is_waiting(const struct fact *fact)
{
    return !is_ending(fact) &&
           (fact->verb == FACT_SUBMIT || is_waiting_state(fact->says.texts[BOOKING_STATE]));
}

/* Slurm gives a job that was cancelled while pending a start equal to its end. */
static bool never_started(const struct fact *fact)
{
    const struct booking *says = &fact->says;

    return fact->verb == FACT_END && booking_has(says, BOOKING_STATE, "CANCELLED") && says->end != NO_TIME &&
           says->start == says->end && !says->texts[BOOKING_NODES] && !says->texts[BOOKING_STEP];
}

static int64_t start_of(const struct fact *fact)
{
    if (never_started(fact) || is_waiting(fact))
        return NO_TIME;
    return fact->says.start == NO_TIME && fact->verb == FACT_START ? fact->time : fact->says.start;
}

static int64_t end_of(const struct fact *fact)
{
    if (!is_ending(fact))
        return NO_TIME;
    return fact->says.end == NO_TIME ? fact->time : fact->says.end;
}

static int64_t submit_of(const struct fact *fact)
{
    return fact->says.submit == NO_TIME && fact->verb == FACT_SUBMIT ? fact->time : fact->says.submit;
}

/* PBS may start a job again in the next second, and all its lines agree on a start. */
static int64_t slack_of(const struct fact *fact)
{
    return booking_has(&fact->says, BOOKING_SCHEDULER, "pbs") ? 0 : MERGE_SLACK;
}

static struct draft *new_draft(struct merge *merge)
{
    struct draft *draft = &merge->drafts[merge->draft_count++];

    draft->known = BOOKING_INIT;
    return draft;
}

static void assign(struct merge *merge, size_t index, struct draft *draft)
{
    const struct fact *fact = &merge->facts[index];
    struct booking *known = &draft->known;

    merge->owners[index] = draft;
    draft->is_requeued |= fact->verb == FACT_REQUEUE;
    known->start = known->start == NO_TIME ? start_of(fact) : known->start;
    known->end = known->end == NO_TIME ? end_of(fact) : known->end;
    known->submit = known->submit == NO_TIME ? submit_of(fact) : known->submit;
    for (int i = BOOKING_SCHEDULER; i <= BOOKING_CLUSTER; i++)
        known->texts[i] = known->texts[i] ? known->texts[i] : fact->says.texts[i]; /* borrowed */
}

/* A rule says how far a fact is from a run, or UNRELATED. The nearest run gets the fact. */
#define UNRELATED INT64_MAX
typedef int64_t distance_fn(const struct fact *fact, const struct draft *draft);

static struct draft *find_nearest(const struct merge *merge, const struct fact *fact, distance_fn *distance)
{
    struct draft *nearest = NULL;
    int64_t least = UNRELATED;

    for (struct draft *draft = merge->drafts; draft < merge->drafts + merge->draft_count; draft++) {
        int64_t away =
            booking_may_share_cluster(&fact->says, &draft->known) ? distance(fact, draft) : UNRELATED;
        if (away < least) {
            least = away;
            nearest = draft;
        }
    }
    return nearest;
}

static int64_t by_same_start(const struct fact *fact, const struct draft *draft)
{
    int64_t away = llabs(start_of(fact) - draft->known.start);

    return away <= slack_of(fact) ? away : UNRELATED;
}

static int64_t beginning_of(const struct draft *draft)
{
    return draft->known.start != NO_TIME ? draft->known.start : draft->known.end;
}

static int64_t moment_of(const struct fact *fact)
{
    return is_ending(fact) ? end_of(fact) : fact->time;
}

static int64_t by_last_begun(const struct fact *fact, const struct draft *draft)
{
    if (beginning_of(draft) == NO_TIME || beginning_of(draft) > moment_of(fact) + slack_of(fact))
        return UNRELATED;
    return llabs(moment_of(fact) - beginning_of(draft));
}

/* A requeued job may start again at once, so a run that begins or is submitted about now is the next one. */
static int64_t by_last_to_requeue(const struct fact *fact, const struct draft *draft)
{
    bool is_next = beginning_of(draft) > moment_of(fact) ||
                   (!draft->is_requeued && draft->known.submit > moment_of(fact) - slack_of(fact));

    return fact->verb != FACT_REQUEUE || is_next ? UNRELATED : by_last_begun(fact, draft);
}

/* Slurm submits a requeued job anew, which tells the runs apart however a poll has stamped them. PBS keeps
 * the first submission's time. */
static bool waits_after_requeue(const struct fact *fact, const struct draft *draft)
{
    if (!booking_has(&fact->says, BOOKING_SCHEDULER, "slurm") || fact->says.submit == NO_TIME)
        return fact->time > draft->known.end;
    int64_t submitted = fact->says.submit / USEC_PER_SEC, begun = beginning_of(draft) / USEC_PER_SEC;
    return submitted == begun ? fact->time >= draft->known.end : submitted > begun;
}

static int64_t by_next_to_begin(const struct fact *fact, const struct draft *draft)
{
    int64_t submit = fact->says.submit == NO_TIME ? fact->time : fact->says.submit;

    if (beginning_of(draft) == NO_TIME)
        return UNRELATED - 1;
    if (draft->is_requeued && waits_after_requeue(fact, draft))
        return UNRELATED;
    return beginning_of(draft) + slack_of(fact) < submit ? UNRELATED : llabs(beginning_of(draft) - submit);
}

/* Whether the id was given out again between a run's beginning and a fact. */
static bool is_resubmitted(const struct merge *merge, const struct fact *fact, const struct draft *draft)
{
    /* Slurm logs a requeue as it submits the job again, and that submission is not an earlier one. */
    int64_t latest = moment_of(fact) - (fact->verb == FACT_REQUEUE ? slack_of(fact) : 0);

    for (const struct fact *other = merge->facts; other < merge->facts + merge->count; other++)
        if ((other == fact || other->verb == FACT_SUBMIT) && submit_of(other) <= latest &&
            submit_of(other) > beginning_of(draft) + slack_of(fact) &&
            booking_may_share_cluster(&other->says, &draft->known))
            return true;
    return false;
}

/* The run that a fact without a start is about, if it is about one that has begun. */
static struct draft *find_current(const struct merge *merge, const struct fact *fact)
{
    struct draft *requeued = find_nearest(merge, fact, by_last_to_requeue);
    struct draft *draft = requeued ? requeued : find_nearest(merge, fact, by_last_begun);
    bool tells_outcome = fact->verb != FACT_REQUEUE &&
                         (fact->says.texts[BOOKING_STATE] || fact->says.texts[BOOKING_EXIT_CODE]);
    bool is_new_outcome = draft && draft->is_requeued && booking_has(&fact->says, BOOKING_STATE, "CANCELLED");

    if (!draft || is_resubmitted(merge, fact, draft))
        return NULL;
    if (draft->known.end == NO_TIME || !tells_outcome)
        return draft;
    return moment_of(fact) <= draft->known.end + (is_new_outcome ? slack_of(fact) : END_GRACE) ? draft : NULL;
}

/* Facts that name their cluster go first, so that the others cannot join two clusters' runs into one. */
static void place_starts(struct merge *merge, bool with_cluster)
{
    for (size_t i = 0; i < merge->count; i++) {
        const struct fact *fact = &merge->facts[i];
        if (start_of(fact) == NO_TIME || with_cluster != (fact->says.texts[BOOKING_CLUSTER] != NULL))
            continue;
        struct draft *draft = find_nearest(merge, fact, by_same_start);
        assign(merge, i, draft ? draft : new_draft(merge));
    }
}

static void place_ends(struct merge *merge)
{
    for (size_t i = 0; i < merge->count; i++) {
        if (merge->owners[i] || !is_ending(&merge->facts[i]))
            continue;
        struct draft *draft = find_current(merge, &merge->facts[i]);
        assign(merge, i, draft ? draft : new_draft(merge));
    }
}

/* Slurm moves a start when the nodes had to boot first. A requeue would have moved the submission too. */
static void join_moved_starts(struct merge *merge)
{
    for (size_t i = 0; i < merge->count; i++) {
        const struct booking *early = merge->owners[i] ? &merge->owners[i]->known : NULL;
        if (!early || early->end != NO_TIME || !booking_has(early, BOOKING_SCHEDULER, "slurm"))
            continue;
        for (struct draft *late = merge->drafts; late < merge->drafts + merge->draft_count; late++)
            if (late->known.submit != NO_TIME && late->known.submit <= early->start &&
                late->known.start > early->start && booking_may_share_cluster(early, &late->known))
                merge->owners[i] = late;
    }
}

/* A mere update makes no run: a cancel request may name any number. */
static void place_the_rest(struct merge *merge)
{
    for (size_t i = 0; i < merge->count; i++) {
        const struct fact *fact = &merge->facts[i];
        if (merge->owners[i])
            continue;
        struct draft *draft = is_waiting(fact) ? NULL : find_current(merge, fact);
        if (!draft)
            draft = find_nearest(merge, fact, by_next_to_begin);
        if (draft || is_waiting(fact) || fact->says.submit != NO_TIME)
            assign(merge, i, draft ? draft : new_draft(merge));
    }
}

/* A log line tells of one moment, and accounting of the whole run. */
static bool is_accounting(const struct fact *fact)
{
    if (is_ending(fact))
        return fact->says.start != NO_TIME || fact->says.submit != NO_TIME;
    return fact->says.texts[BOOKING_USER] || fact->says.texts[BOOKING_UID];
}

/* Where facts disagree on a value, the heaviest wins, and of those the latest. */
enum weight {
    WEIGHT_WAITING,
    WEIGHT_LOGGED,
    WEIGHT_ACCOUNTED,
    WEIGHT_VAGUE_END,
    WEIGHT_LOGGED_END,
    WEIGHT_ACCOUNTED_END,
    WEIGHTS
};

static enum weight weight_of(const struct fact *fact)
{
    if (!is_ending(fact))
        return is_waiting(fact) ? WEIGHT_WAITING : is_accounting(fact) ? WEIGHT_ACCOUNTED : WEIGHT_LOGGED;
    if (fact->says.end == NO_TIME)
        return WEIGHT_VAGUE_END;
    return is_accounting(fact) ? WEIGHT_ACCOUNTED_END : WEIGHT_LOGGED_END;
}

/* In a log, the line that gives a cause such as TIMEOUT precedes one that only sees the job fail. */
enum state_weight {
    STATE_NONE,
    STATE_PLAIN,
    STATE_CAUSE,
    STATE_ACCOUNTED
};

static enum state_weight weight_of_state(const struct fact *fact, bool has_ended)
{
    const char *state = fact->says.texts[BOOKING_STATE];

    if (!state || (has_ended && (is_active_state(state) || !is_ending(fact))))
        return STATE_NONE;
    if (!has_ended)
        return is_waiting(fact) ? STATE_PLAIN : STATE_CAUSE;
    if (weight_of(fact) == WEIGHT_ACCOUNTED_END)
        return STATE_ACCOUNTED;
    return is_one_of(state, (const char *const[]){ "COMPLETED", "FAILED", "REQUEUED", NULL }) ? STATE_PLAIN
                                                                                              : STATE_CAUSE;
}

static const char *choose_state(const struct merge *merge, const struct draft *draft,
                                const struct booking *run)
{
    const char *state = NULL;
    enum state_weight most = STATE_PLAIN;

    for (size_t i = 0; i < merge->count; i++) {
        enum state_weight weight =
            merge->owners[i] == draft ? weight_of_state(&merge->facts[i], run->end != NO_TIME) : STATE_NONE;
        if (weight >= most) {
            most = weight;
            state = merge->facts[i].says.texts[BOOKING_STATE];
        }
    }
    if (run->end == NO_TIME && run->start == NO_TIME)
        return state ? state : "PENDING";
    if (run->end == NO_TIME)
        return state && !is_waiting_state(state) ? state : "RUNNING";
    if (draft->is_requeued && most == STATE_PLAIN)
        return "REQUEUED";
    if (state || !run->texts[BOOKING_EXIT_CODE])
        return state ? state : "UNKNOWN";
    return booking_has(run, BOOKING_EXIT_CODE, "0") ? "COMPLETED" : "FAILED";
}

static void overwrite_time(int64_t *time, int64_t value)
{
    *time = value == NO_TIME ? *time : value;
}

static void overwrite(struct booking *run, const struct fact *fact)
{
    overwrite_time(&run->submit, submit_of(fact));
    overwrite_time(&run->start, start_of(fact));
    overwrite_time(&run->end, end_of(fact));
    if (fact->says.texts[BOOKING_EXIT_CODE] && is_ending(fact))
        booking_set(run, BOOKING_SIGNAL, NULL);
    for (int i = 0; i < BOOKING_TEXTS; i++) {
        bool is_premature = (i == BOOKING_EXIT_CODE || i == BOOKING_SIGNAL) && !is_ending(fact);
        bool is_only_counted =
            i == BOOKING_NODE_COUNT && run->texts[BOOKING_NODES] && !fact->says.texts[BOOKING_NODES];
        if (fact->says.texts[i] && !is_premature && !is_only_counted)
            booking_set(run, i, fact->says.texts[i]);
    }
    run->subject = fact->says.subject;
    run->from = MIN(run->from, fact->time);
    run->until = MAX(run->until, merge_believed_until(fact));
}

/* Slurm's times are whole seconds, so a job can be queued again in the second in which it started. */
static void follow_earlier_run(const struct merge *merge, const struct draft *draft, struct booking *run)
{
    for (const struct draft *other = merge->drafts; other < merge->drafts + merge->draft_count; other++)
        if (other != draft && other->known.start != NO_TIME &&
            other->known.start / USEC_PER_SEC == run->from / USEC_PER_SEC &&
            booking_may_share_cluster(run, &other->known))
            run->from = MAX(run->from, other->known.start + 1);
}

/* Slurm's log has no line for the end of a cancelled job. If the request was refused, a later fact will tell.
 */
static int64_t freed_after_cancel(const struct merge *merge, const struct draft *draft)
{
    int64_t latest = INT64_MIN;

    for (size_t i = 0; i < merge->count; i++)
        if (merge->owners[i] == draft)
            latest = MAX(latest, merge->facts[i].time);
    return latest + END_GRACE;
}

static void settle_span(const struct merge *merge, const struct draft *draft, struct booking *run)
{
    overwrite_time(&run->from, run->end);
    overwrite_time(&run->from, run->submit);
    overwrite_time(&run->from, run->start);
    if (run->start == NO_TIME)
        follow_earlier_run(merge, draft, run);
    if (run->end != NO_TIME)
        run->until = run->end;
    else if (booking_has(run, BOOKING_STATE, "CANCELLED"))
        run->until = MIN(run->until, freed_after_cancel(merge, draft));
    /* Its end was lost, but one id does not run twice at once. */
    for (const struct draft *later = merge->drafts; later < merge->drafts + merge->draft_count; later++)
        if (run->end == NO_TIME && later != draft && beginning_of(later) > run->from &&
            booking_may_share_cluster(run, &later->known))
            run->until = MIN(run->until, beginning_of(later));
    run->until = MAX(run->until, run->from);
}

static void add_run(const struct merge *merge, const struct draft *draft, struct bookings *runs)
{
    struct booking run = BOOKING_INIT;

    run.from = INT64_MAX;
    for (enum weight weight = 0; weight < WEIGHTS; weight++)
        for (size_t i = 0; i < merge->count; i++)
            if (merge->owners[i] == draft && weight_of(&merge->facts[i]) == weight)
                overwrite(&run, &merge->facts[i]);
    if (!run.texts[BOOKING_ID])
        return; /* its facts went to another run */
    booking_set(&run, BOOKING_STATE, choose_state(merge, draft, &run));
    settle_span(merge, draft, &run);
    *bookings_add(runs) = run;
}

void merge_job(const struct fact *facts, size_t count, struct bookings *runs)
{
    struct merge merge = { facts, count, memory_alloc(count, sizeof(struct draft)),
                           memory_alloc(count, sizeof(struct draft *)), 0 };

    place_starts(&merge, true);
    place_starts(&merge, false);
    place_ends(&merge);
    join_moved_starts(&merge);
    place_the_rest(&merge);
    for (size_t i = 0; i < merge.draft_count; i++)
        add_run(&merge, &merge.drafts[i], runs);
    free(merge.drafts);
    free(merge.owners);
}
