// A job's submission, start and end. Several sources may report each; it is told once, in the words of cms job.
import { SECOND, parseTime } from './format.js';

// How far two of a scheduler's reports may differ on one start.
export const START_SLACK = 2 * SECOND;

const VERBS = new Map([['job.submit', 'submitted'], ['job.start', 'started'], ['job.end', 'ended'], ['job.requeue', 'requeued']]);

/** @param {JobEvent} event */
const isMilestone = event => VERBS.has(event.type ?? '');
/** @param {JobEvent} event */
const hasOutcome = event => event.type === 'job.end' || event.type === 'job.requeue';
/** @param {Job} job @param {JobEvent} event */
const isOwn = (job, event) => event.job === job.id && event.fields?.step === job.step;

/**
 * The last reports of a requeued run come after the job is submitted again.
 * @param {Job} job @param {JobEvent} event
 */
const endsEarlierRun = (job, event) => hasOutcome(event) && isOwn(job, event) && job.start &&
    parseTime(event.fields?.start ?? event.time) < parseTime(job.start) - START_SLACK;

/**
 * A milestone in words, such as "step 0 ended: FAILED, exit code 3", or any other event's message.
 * @param {Job} job @param {JobEvent} event
 */
export function eventText(job, event) {
    if (!isMilestone(event))
        return event.message ?? '';
    // The job's own outcome has been settled among all its sources.
    const { state, exit_code: code } = event.type === 'job.end' && job.end && isOwn(job, event) ? job : event.fields ?? {};
    return [event.job && event.job !== job.id && `job ${event.job} `, event.fields?.step && `step ${event.fields.step} `,
        VERBS.get(event.type ?? ''), ...hasOutcome(event) ? [state && `: ${state}`, code !== undefined && `, exit code ${code}`] : [],
    ].filter(Boolean).join('');
}

/**
 * The events, with one report of each milestone. Accounting drops the fraction of a second, which can put an end before
 * the start, and polling comes late. So the best report is the last within a second of the first.
 * @param {PostMortem} job
 */
export function eventsToTell(job) {
    /** @type {Map<string, { first: number, event: JobEvent }>} */
    const reports = new Map();
    for (const event of job.events.filter(item => isMilestone(item) && !endsEarlierRun(job, item))) {
        const key = JSON.stringify([event.type, event.job, event.fields?.step]), time = parseTime(event.time);
        const first = reports.get(key)?.first ?? time;
        if (time - first < SECOND)
            reports.set(key, { first, event });
    }
    const best = new Set([...reports.values()].map(report => report.event));
    return job.events.filter(event => !isMilestone(event) || best.has(event) || event.first_failure);
}
