// The bar at the top: the views that the caller may use, and who that is.
import { address, changed, reload } from './address.js';
import { getter } from './api.js';
import { h, put } from './dom.js';
import { filtersOf } from './filters.js';
import { zone } from './format.js';
import { isReader, session, setToken } from './session.js';

// Enough to pass the few real nodes that may sort first, without reading a large machine whole.
const NODES_SAMPLED = 64;

const label = h('span', { id: 'simulated', hidden: true, title: 'These nodes, jobs and faults are made up.' }, 'Simulated data');

/** @param {ClusterNode[]} nodes */
export function noteSimulation(nodes) {
    if (nodes.some(node => node.attrs?.simulated === 'true'))
        label.hidden = false;
}

/**
 * The views tell when nodes cannot be read, so a failure here is passed over.
 * @param {AbortSignal} signal
 */
export function lookForSimulation(signal) {
    if (isReader())
        getter(signal)('nodes', {}, NODES_SAMPLED).then(noteSimulation, () => undefined);
}

function signOut() {
    setToken('');
    reload();
}

/** @param {string} tab @param {string} view @param {URLSearchParams} params */
export function showBar(tab, view, params) {
    const { caller } = session;
    const filters = changed(view === 'search' || view === 'live' ? filtersOf(params) : {}, { since: '', until: '' });
    const tabs = [
        ['Search', address('search', view === 'live' ? filters : {}, { since: '1h' })],
        ['Live', address('live', filters)],
        ...isReader() ? [['Map', address('map')]] : [],
        ['Jobs', address('jobs')],
        ...isReader() ? [['Triggers', address('triggers', { since: '24h' })], ['Status', address('status')]] : [],
    ];
    put(document.getElementById('bar') ?? document.body,
        h('button', { class: 'skip', click: () => document.getElementById('view')?.focus() }, 'Skip to the view'),
        h('span', { class: 'brand' }, h('img', { src: 'web/icon.svg', alt: '', width: 16, height: 16 }), 'cms'),
        caller && [
            h('nav', { 'aria-label': 'Views' },
                tabs.map(([name, href]) => h('a', { href, 'aria-current': name === tab && 'page' }, name))),
            label,
            h('span', { class: 'caller' },
                h('span', { class: 'zone' }, `Times in ${zone}`),
                h('span', { id: 'caller' }, h('bdi', {}, caller.name), caller.role === 'user' ? ' · own jobs only' : ` · ${caller.role}`),
                session.token && h('button', { click: signOut }, 'Sign out')),
        ]);
}
