// A job's post-mortem: what ran, what happened on its nodes, and what failed first.
import { address, reload } from '../address.js';
import { ApiError } from '../api.js';
import { h, put } from '../dom.js';
import { MINUTE, SECOND, amount, duration, isTime, moment, parseTime, stampOf } from '../format.js';
import { jobState, jobTable, runTime } from '../job-table.js';
import { line, lineList } from '../lines.js';
import { START_SLACK, eventText, eventsToTell } from '../milestones.js';
import { fill, notice } from '../panel.js';
import { isReader } from '../session.js';
import { timeline } from '../timeline.js';
import { actions, empty, facts, heading, hostLink, link, nodesLink, quiet, section, when } from '../widgets.js';

const MOST_EVENTS = 500;

/** @param {Job} job */
const jobFacts = job => facts([
    ['Name', job.name],
    ['User', job.user && [link(address('jobs', { user: job.user }), job.user), job.account && [' ', quiet(`account ${job.account}`)]]],
    ['Nodes', job.nodes && [nodesLink(job.nodes), ' ', quiet(amount(job.node_count ?? 1, 'node'))]],
    ['Submitted', when(job.submit)],
    ['Started', when(job.start)],
    [job.end ? 'Ended' : 'Running for', job.end ? [when(job.end), job.start && [' ', quiet(`after ${runTime(job)}`)]] : runTime(job)],
    ['Scheduler', [job.scheduler, job.cluster, job.partition].filter(Boolean).join(' · ')],
    ['Reservation', job.reservation],
    ['Batch job', job.batch_id],
]);

/** @param {PostMortem} job */
function verdict(job) {
    const event = job.first_failure;
    if (!event)
        return h('div', { class: 'verdict' }, h('h2', {}, job.start ? 'No failure was logged on its nodes' : 'It has not run'),
            job.state === 'FAILED' && h('p', { class: 'quiet' }, 'The cause may lie in the job itself: see its own output.'));
    const time = parseTime(event.time), beforeEnd = job.end ? parseTime(job.end) - time : 0;
    return h('div', { id: 'first-failure', class: 'verdict bad' },
        h('h2', {}, 'First failure', event.host && [' on ', hostLink(event.host)], ' ', quiet(event.cname)),
        h('pre', {}, event.message?.slice(0, 1000)),
        h('p', { class: 'quiet' }, when(event.time), event.type && ` · ${event.type}`,
            job.start && time >= parseTime(job.start) && ` · ${duration(time - parseTime(job.start))} after the start`,
            Math.abs(beforeEnd) >= SECOND && ` · ${duration(Math.abs(beforeEnd))} ${beforeEnd > 0 ? 'before' : 'after'} the end`),
        event.host && actions(link(address('context', { host: event.host, time: event.time }), 'Lines before and after')));
}

/** @param {PostMortem} job @param {AbortSignal} signal */
function story(job, signal) {
    const told = eventsToTell(job);
    const events = told.filter((event, index) => index < MOST_EVENTS || event.first_failure || event.kind === 'job');
    const hidden = told.length - events.length + (job.left_out ?? 0);
    const lines = new Map(events.map(event => [event, line(event, signal, {
        // The host of a job's own event is only where the scheduler runs.
        host: event.kind === 'job' ? '' : event.nodes ?? event.host, tag: event.type ?? event.program, text: eventText(job, event),
        remark: event.first_failure && h('span', { class: 'flag' }, 'first failure'),
    })]));
    /** @param {JobEvent} event */
    function choose(event) {
        lines.get(event)?.toggleAttribute('open', true);
        lines.get(event)?.querySelector('summary')?.focus();
    }
    if (job.first_failure)
        lines.forEach((element, event) => element.classList.toggle('chosen', Boolean(event.first_failure)));
    return section(['Timeline ', quiet('similar lines are folded into the first; dots run to the last')],
        (job.start || events.length > 0) && timeline(job, events, choose),
        hidden > 0 && notice('warning', `This is partial: ${amount(hidden, 'more event')} can be found in the job's log.`),
        events.length ? lineList([...lines.values()]) : empty('The log has no events for this job.'));
}

/**
 * The API tells the story of an id's latest run only.
 * @param {Job} run @param {string} id
 */
const earlierRun = (run, id) => notice('info', 'This id has run again since. Below is ', link(address('job', { id }), 'its latest run'),
    '. For the run of ', when(run.start), ', see ', link(address('search', {
        nodes: run.nodes, since: run.start, until: run.end && stampOf(parseTime(run.end) + MINUTE),
    }), 'what its nodes logged'), '.');

/** @type {Takes} */
export const JOB_TAKES = { id: {}, start: { accepts: isTime } };

/** @param {Page} page */
export function showJob(page) {
    const id = page.params.get('id') ?? '', start = parseTime(page.params.get('start') ?? '');
    const content = h('div'), state = h('span', { id: 'job-state' }), links = actions();
    /** @param {unknown} error */
    const unknownAsNone = error => error instanceof ApiError && error.status === 404 ? [] : Promise.reject(error);
    /** @param {Job} run */
    const isWanted = run => Math.abs(parseTime(run.start ?? '') - start) <= START_SLACK;

    put(page.root, heading(`Job ${id}`, state, links), content);
    return fill(content, page, async get => {
        /** @type {PostMortem[]} */
        const [job] = id ? await get('job', { id }).catch(unknownAsNone) : [];
        /**
         * Only an addition: the manager answers without the mirrors, which list the runs.
         * @type {Job[]}
         */
        const runs = job ? await get('jobs', { id }).catch(() => []) : [];
        return { job, runs };
    }, ({ job, runs }) => {
        if (!job)
            return empty(isReader() ? 'No such job is known.' : 'You have no such job.', link(address('jobs'), 'List the jobs'));
        const wanted = !isWanted(job) && runs.find(isWanted);
        const isAstray = page.params.has('start') && !isWanted(job) && runs.length > 0 && !wanted;
        put(state, jobState(job));
        put(links, link(address('search', { job: id }), 'Its log'), link(address('search', { job: id, by: 'pattern' }), 'Its patterns'),
            isReader() && job.nodes && link(address('map', { nodes: job.nodes }), 'On the map'),
            !job.end && [link(address('live', { job: id }), 'Follow live'), h('button', { id: 'refresh', click: reload }, 'Refresh')]);
        return [wanted && earlierRun(wanted, id),
            isAstray && notice('warning', `No run of this id started at ${moment(start)}. Below is its latest run.`),
            h('div', { class: 'columns' }, jobFacts(job), verdict(job)), story(job, page.signal),
            runs.length > 1 && section('Runs with this id', jobTable(runs))];
    });
}
