// The machine, coloured by state or by errors, with what needs attention beside it.
import { address, changed, nodeSetOf, only } from '../address.js';
import { noteSimulation } from '../bar.js';
import { h, put } from '../dom.js';
import { createFloor } from '../floor.js';
import { MINUTE, ago, amount, now, number, zone } from '../format.js';
import { fill } from '../panel.js';
import { oneOf } from '../parameters.js';
import {
    NODE_STATES, choices, empty, facts, field, form, heading, hostLink, input, jobLink, link, meter, nodeState, nodesLink, quiet,
    ranges, section, stateLook, swatch, table,
} from '../widgets.js';

const REFRESH_MS = 5000;
const MOST_LISTED = 15;
const GRAVEST_FIRST = ['down', 'drain', 'suspect', 'unknown', 'maint'];
const ERROR_LEVELS = ['none', '1–9', '10–99', '100–999', '1,000 or more'];

/**
 * @typedef {object} Survey
 * @property {ClusterNode[]} nodes
 * @property {NodeSummary[]} summary
 * @property {Group[]} errors
 * @property {string[]} [chosen]
 */

/** @param {number} count */
const errorLevel = count => count ? Math.min(String(count).length, ERROR_LEVELS.length - 1) : 0;

/**
 * The nodes and their floor outlive the view, so that another colouring neither reads nor builds them again.
 * @type {{ summary: string, at: number, nodes: ClusterNode[] }}
 */
let known = { summary: '', at: 0, nodes: [] };
/** @type {{ places: string, floor: ReturnType<typeof createFloor> } | undefined} */
let built;
/** @type {(index: number) => void} */
let point = () => undefined;

/**
 * The summary is small. The nodes and the errors are read again only when it changes, or after a minute.
 * @param {URLSearchParams} params @param {string} since '' to count no errors
 */
function surveyor(params, since) {
    /** @type {Survey | undefined} */
    let last;
    return async (/** @type {import('../api.js').Get} */ get) => {
        const summary = await get('nodes', { summary: 1 });
        const isFresh = JSON.stringify(summary) === known.summary && now() - known.at < MINUTE;
        if (last && isFresh)
            return last;
        const [nodes, errors, chosen] = await Promise.all([
            isFresh ? known.nodes : get('nodes'),
            since ? get('search', { severity: 'err', since, tz: zone, by: 'host' }) : [],
            params.has('nodes') ? get('nodes', only(params, ['nodes'])) : undefined,
        ]);
        // An answer that was cut short, as by leaving the view, must not pass for the whole machine.
        if (!isFresh && nodes.length === summary.reduce((count, item) => count + item.count, 0))
            known = { summary: JSON.stringify(summary), at: now(), nodes };
        last = { nodes, summary, errors, chosen: chosen?.map(node => node.name) };
        return last;
    };
}

/** @param {NodeSummary[]} summary */
function notUp(summary) {
    const items = GRAVEST_FIRST.flatMap(state => summary.filter(item => item.state === state));
    return section('Not up', !items.length ? h('p', { class: 'quiet' }, 'Every node is up.') : [
        h('ul', { class: 'attention' }, items.slice(0, MOST_LISTED).map(item => h('li', {},
            h('div', {}, nodeState(item.state), nodesLink(item.nodes)),
            item.reason && h('p', {}, item.reason),
            quiet([item.count > 1 && amount(item.count, 'node'), item.source, item.since && ago(item.since)]
                .filter(Boolean).join(' · '))))),
        items.length > MOST_LISTED && h('p', { class: 'quiet' },
            `${items.length - MOST_LISTED} more reasons are listed by `, h('code', {}, 'cms nodes'), '.'),
    ]);
}

/** @param {Group[]} errors @param {string} since */
const mostErrors = (errors, since) => section('Most errors', !errors.length ? h('p', { class: 'quiet' }, 'No errors in this time.') : [
    table(errors.slice(0, MOST_LISTED), [
        ['Lines', group => meter(group.count, errors[0].count), 'count'],
        ['Node', group => hostLink(String(group.host ?? '')), 'grow'],
    ]),
    h('p', {}, link(address('search', { severity: 'err', since, by: 'pattern' }), 'What they say')),
]);

/** @param {ClusterNode} node @param {Child} errors */
const glance = (node, errors) => facts([
    ['Node', [link(address('node', { name: nodeSetOf(node.name) }), node.name), ' ', quiet(node.cname)]],
    ['State', nodeState(node.state, stateLook(node))],
    ['Reason', node.reason],
    ['Jobs', node.jobs?.length ? h('span', { class: 'links' }, node.jobs.map(jobLink)) : quiet('none')],
    ['Errors', errors],
]);

/** @param {string[]} looks each node's @param {boolean} byErrors */
function legend(looks, byErrors) {
    const keys = byErrors ? ERROR_LEVELS.map((name, level) => [`errors-${level}`, name])
        : [['busy', 'up, in a job'], ...NODE_STATES.map(state => [state, state === 'up' ? 'up, idle' : state])];
    return h('p', { class: 'legend' }, byErrors && quiet('Errors logged by a node:'), keys.map(([look, name]) =>
        h('span', {}, swatch(look), name, ' ', quiet(`(${number(looks.filter(other => other === look).length)})`))));
}

/** @type {Takes} */
export const MAP_TAKES = {
    colour: oneOf(['', 'state', 'errors']),
    since: { accepts: (_, params) => params.get('colour') === 'errors' },
    nodes: { repeats: true },
};

/** @param {Page} page */
export function showMap(page) {
    const byErrors = page.params.get('colour') === 'errors';
    const since = byErrors ? page.params.get('since') || '1h' : '';
    const params = changed(page.params, { since });
    const content = h('div'), pointed = h('div', { class: 'glance' }, quiet('Point at a node, or Tab to the map and use the arrow keys.'));

    /** @param {Survey} survey */
    function render({ nodes, summary, errors, chosen }) {
        if (!nodes.length)
            return empty('No nodes are known yet.', 'Load the inventory with ', h('code', {}, 'cms node import FILE'),
                ', or start an agent. Until then, see ', link(address('search', { by: 'host' }), 'the hosts that have logged'), '.');
        const counts = new Map(errors.map(group => [group.host, group.count])), bright = chosen && new Set(chosen);
        /** @param {ClusterNode} node */
        const countOf = node => counts.get(node.name) ?? 0;
        const looks = nodes.map(node => byErrors ? `errors-${errorLevel(countOf(node))}` : stateLook(node));
        const places = JSON.stringify(nodes.map(node => [node.name, node.cabinet, node.chassis, node.slot]));
        if (built?.places !== places)
            built = { places, floor: createFloor(nodes, index => point(index)) };
        const { floor } = built;
        point = index => put(pointed, glance(nodes[index], byErrors && number(countOf(nodes[index]))));
        nodes.forEach((node, index) => floor.paint(index, looks[index],
            `${node.name}: ${byErrors ? amount(countOf(node), 'error') : node.state}`, bright !== undefined && !bright.has(node.name)));
        noteSimulation(nodes);
        return h('div', { class: 'with-aside' }, h('div', {}, legend(looks, byErrors), floor.element),
            h('aside', {}, pointed, byErrors ? mostErrors(errors, since) : notUp(summary)));
    }

    put(page.root, heading('Map',
        choices('Colour by', [
            ['State', address('map', params, { colour: '', since: '' }), !byErrors],
            ['Errors', address('map', params, { colour: 'errors' }), byErrors]]),
        byErrors && ranges('map', params, ['15m', '1h', '24h', '7d']),
        form(entries => address('map', params, { nodes: entries.getAll('nodes') }),
            field('Highlight', input('nodes', params.get('nodes'), 'nid[00001-00064] or c0-0'), 'inline'))), content);
    return fill(content, page, surveyor(params, since), render, REFRESH_MS);
}
