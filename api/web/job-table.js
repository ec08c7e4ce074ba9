// Jobs as rows, and the words for their states and lengths.
import { address } from './address.js';
import { h } from './dom.js';
import { duration, now, parseTime } from './format.js';
import { link, nodesLink, quiet, table, when } from './widgets.js';

const OUTCOMES = new Map([
    ['RUNNING', 'running'], ['COMPLETED', 'good'], ['FAILED', 'bad'], ['NODE_FAIL', 'bad'], ['OUT_OF_MEMORY', 'bad'],
    ['BOOT_FAIL', 'bad'], ['TIMEOUT', 'cut'], ['DEADLINE', 'cut'], ['PREEMPTED', 'cut'],
]);

/** @param {Job} job */
export const jobName = job => `${job.array_id ?? job.id}${job.step ? `.${job.step}` : ''}`;

/** @param {Job} job */
export const jobState = job => [
    h('span', { class: 'outcome', 'data-outcome': OUTCOMES.get(job.state ?? '') }, job.state ?? 'UNKNOWN'),
    job.end_unknown && [' ', quiet('when last heard of')],
    Boolean(job.exit_code) && [' ', quiet(`exit ${job.exit_code}`)],
    Boolean(job.signal) && [' ', quiet(`signal ${job.signal}`)],
];

/** @param {Job} job */
export const runTime = job => job.start && (job.end || (job.state === 'RUNNING' && !job.end_unknown)) &&
    duration(Math.max((job.end ? parseTime(job.end) : now()) - parseTime(job.start), 0));

/** @param {Job[]} jobs as the API gives them; the newest is shown first */
export const jobTable = jobs => table([...jobs].reverse(), [
    ['Job', job => link(address('job', { id: jobName(job), start: job.start }), jobName(job))],
    ['Name', job => job.name, 'wrap'],
    ['User', job => job.user, 'wrap minor'],
    ['State', jobState, 'folds'],
    ['Started', job => when(job.start), 'minor'],
    ['Ran', runTime, 'number'],
    ['Nodes', job => nodesLink(job.nodes), 'grow minor'],
]);
