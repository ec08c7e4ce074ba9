// The list of jobs.
import { address, changed } from '../address.js';
import { h, put } from '../dom.js';
import { number, zone } from '../format.js';
import { jobTable } from '../job-table.js';
import { fill } from '../panel.js';
import { freely } from '../parameters.js';
import { isReader } from '../session.js';
import { choices, empty, field, form, heading, input, link, submit } from '../widgets.js';

const PAGE_JOBS = 200;
const REFRESH_MS = 10000;
const STATES = [['All', ''], ['Running', 'RUNNING'], ['Waiting', 'PENDING'],
    ['Failed', 'FAILED,NODE_FAIL,OUT_OF_MEMORY,BOOT_FAIL,TIMEOUT'], ['Completed', 'COMPLETED']];

/** @type {Takes} */
export const JOBS_TAKES = {
    ...freely(['user', 'nodes', 'state']),
    id: {}, since: {}, until: {},
    limit: { accepts: value => /^[1-9]\d*$/.test(value) },
};

/** @param {Page} page */
export function showJobs(page) {
    const filters = changed(page.params, { limit: '' });
    const limit = Number(page.params.get('limit')) || PAGE_JOBS;
    const results = h('div', { id: 'results' });
    /** @param {string} key @param {string} label @param {string} hint @param {string} [style] */
    const box = (key, label, hint, style) =>
        (filters.has(key) ? filters.getAll(key) : ['']).map(value => field(label, input(key, value, hint), style));
    const nothing = String(filters) ? empty('No jobs match.', link(address('jobs'), 'Show all jobs'))
        : !isReader() ? empty('You have no jobs here.')
            : empty('No jobs are known yet.',
                'Let cms follow the scheduler, or load its accounting with ', h('code', {}, 'cms import FILE'), '.');

    put(page.root,
        heading('Jobs', choices('State', STATES.map(([name, state]) =>
            [name, address('jobs', filters, { state }), (filters.get('state') ?? '') === state]))),
        form(entries => address('jobs', entries, { state: filters.getAll('state') }), h('div', { class: 'row' },
            box('id', 'Job', 'any'), isReader() && box('user', 'User', 'any'), box('nodes', 'Nodes', 'nid[00001-00064] or c0-0', 'wide'),
            box('since', 'Since', '2h, today, 13:05'), box('until', 'Until', 'now'), submit('List'))),
        results);
    return fill(results, page, get => get('jobs', changed(filters, { limit, tz: zone })), jobs => !jobs.length ? nothing : [
        jobTable(jobs),
        jobs.length >= limit && h('p', { class: 'foot' }, `These are the newest ${number(limit)}. `,
            link(address('jobs', filters, { limit: 4 * limit }), 'Show more')),
    ], REFRESH_MS);
}
