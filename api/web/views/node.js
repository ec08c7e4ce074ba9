// A node, or a set of them: its state now, its history, its jobs and its log.
import { address } from '../address.js';
import { noteSimulation } from '../bar.js';
import { h, put } from '../dom.js';
import { ago, amount, reading, zone } from '../format.js';
import { barsWanted, histogramChart } from '../histogram.js';
import { jobTable } from '../job-table.js';
import { line, lineList } from '../lines.js';
import { fill } from '../panel.js';
import {
    NODE_STATES, actions, empty, facts, heading, hostLink, jobLink, link, nodeState, nodesLink, quiet, section, stateLook, table,
    when,
} from '../widgets.js';

const REFRESH_MS = 10000;
const MOST_NODES = 200;
const MOST_CHANGES = 50;
const MOST_JOBS = 10;
const MOST_LINES = 20;

/** @param {string} text */
const none = text => h('p', { class: 'quiet' }, text);
/** @param {ClusterNode} node */
const jobsOf = node => node.jobs?.length ? h('span', { class: 'links' }, node.jobs.map(jobLink)) : undefined;
/** @param {{ source?: string, set_by?: string }} item */
const author = item => [...new Set([item.source, item.set_by].filter(Boolean))].join(', ');

/** @param {ClusterNode} node */
function oneNode(node) {
    const opinions = node.opinions ?? [], readings = node.readings ?? [];
    return h('div', { class: 'columns' },
        facts([
            ['State', [nodeState(node.state, stateLook(node)), node.since && [' ', quiet('since ', when(node.since))]]],
            ['Reason', node.reason],
            ['Running', jobsOf(node) ?? quiet('no job')],
            ['Place', node.cname ?? [node.cabinet, node.chassis, node.slot].filter(Boolean).join(' · ')],
            ['Same slot', node.cname && nodesLink(node.slot)],
            ['Type', node.type],
            ['Aliases', node.aliases?.join(', ')],
            ...Object.entries(node.attrs ?? {}),
        ]),
        h('div', {},
            opinions.length > 0 && table(opinions, [
                ['Opinion of', author], ['State', item => nodeState(item.state)],
                ['Reason', item => item.reason, 'grow'], ['Since', item => item.since && ago(item.since), 'number']]),
            readings.length > 0 && table(readings, [
                ['Reading', item => item.name, 'grow'],
                ['Value', item => [Boolean(item.anomaly) && h('span', { class: 'flag' }, 'unusual'),
                    `${reading(item.value)} ${item.unit ?? ''}`], 'number'],
                ['Taken', item => ago(item.time), 'number']])));
}

/**
 * Of a large set only those are read that will be shown, so it may be a whole machine.
 * @param {import('../api.js').Get} get @param {string} nodes @param {number} count
 * @returns {Promise<ClusterNode[]>}
 */
async function readNodes(get, nodes, count) {
    if (count <= MOST_NODES)
        return get('nodes', { nodes, readings: Number(count === 1) });
    const parts = [NODE_STATES.filter(state => state !== 'up'), 'up'].map(state => get('nodes', { nodes, state }, MOST_NODES));
    return (await Promise.all(parts)).flat();
}

/** @param {ClusterNode[]} nodes @param {number} count of the whole set */
function manyNodes(nodes, count) {
    const notUpFirst = [...nodes].sort((a, b) => Number(a.state === 'up') - Number(b.state === 'up'));
    return section([amount(count, 'node'), ' ',
        count > MOST_NODES && quiet(`the first ${MOST_NODES}; any that are not up come first`)],
    h('div', { class: 'scrolls' }, table(notUpFirst.slice(0, MOST_NODES), [
        ['Node', node => hostLink(node.name)], ['Place', node => node.cname, 'minor'],
        ['State', node => nodeState(node.state, stateLook(node))], ['Jobs', jobsOf], ['Reason', node => node.reason, 'grow']])));
}

/** @param {NodeChange} change */
function whatChanged(change) {
    if (change.state && change.previous && change.state !== change.previous)
        return [nodeState(change.previous), ' → ', nodeState(change.state)];
    if (change.kind === 'set')
        return change.opinion ? ['said ', nodeState(change.opinion)] : 'attributes set';
    return new Map([['clear', 'opinion cleared'], ['reboot', 'rebooted'], ['inventory', 'inventory changed']])
        .get(change.kind) ?? change.kind;
}

/** @param {NodeChange[]} changes @param {boolean} ofMany */
const historyTable = (changes, ofMany) => !changes.length ? none('Nothing has changed.') : [
    h('div', { class: 'scrolls' }, table([...changes].reverse(), [
        ['Time', change => when(change.time), 'folds'],
        ['Node', change => hostLink(change.name), ofMany ? '' : 'needless'],
        ['Change', whatChanged, 'folds'],
        ['By', author, 'minor'],
        ['Why', change => [change.note ?? change.reason, change.evidence && h('div', { class: 'evidence' }, change.evidence)], 'grow'],
    ])),
    changes.length >= MOST_CHANGES && h('p', { class: 'quiet' },
        `These are the newest ${MOST_CHANGES}; `, h('code', {}, 'cms node history'), ' has all.'),
];

/** @type {Takes} */
export const NODE_TAKES = { name: {} };

/** @param {Page} page */
export function showNode(page) {
    const nodes = page.params.get('name') ?? '', day = { nodes, since: '24h' };
    const state = h('div', { id: 'node' }), chart = h('div', { class: 'chart' }), lines = h('div');

    if (!nodes)
        return put(page.root, heading('Node'), empty('The address names no node.', link(address('map'), 'Choose one on the map')));
    put(page.root,
        heading(nodes.replace(/\\(.)/gs, '$1'),
            actions(link(address('search', day), 'Its log'), link(address('live', { nodes }), 'Follow live'),
                link(address('jobs', { nodes }), 'All its jobs'), link(address('map', { nodes }), 'On the map'))),
        state, section('Log of the last 24 hours', chart), section('Latest warnings and errors', lines));

    return Promise.all([
        fill(state, page, async get => {
            const [{ count }] = await get('nodes', { nodes, count: 1 });
            const [found, changes, jobs] = await Promise.all([readNodes(get, nodes, count),
                count ? get('node/history', { nodes, limit: MOST_CHANGES }) : [], get('jobs', { nodes, limit: MOST_JOBS })]);
            return { count, found, changes, jobs };
        }, ({ count, found, changes, jobs }) => {
            noteSimulation(found);
            return [
                found.length > 1 ? manyNodes(found, count) : found.map(oneNode),
                found.length > 0 && section('History', historyTable(changes, found.length > 1)),
                section('Latest jobs', jobs.length ? jobTable(jobs) : none('No job is known to have run here.')),
            ];
        }, REFRESH_MS),
        fill(chart, page, get => get('search', { ...day, tz: zone, histogram: barsWanted() }), ([histogram]) =>
            histogram.count ? histogramChart(histogram, range => address('search', { nodes, ...range })) : none('It has logged nothing.')),
        fill(lines, page, get => get('search', { ...day, severity: 'warning', limit: MOST_LINES }), records => [
            records.length ? lineList(records.reverse().map(record => line(record, page.signal))) : none('None in the last 24 hours.'),
            h('p', {}, link(address('search', { nodes, severity: 'warning' }), 'Search all its warnings and errors'))]),
    ]);
}
