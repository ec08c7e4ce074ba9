// The small pieces that several views share.
import { address, go, nodeSetOf } from './address.js';
import { h, plain, setShares } from './dom.js';
import { ago, moment, number, parseTime } from './format.js';
import { isReader } from './session.js';

export const NODE_STATES = ['up', 'suspect', 'drain', 'down', 'maint', 'unknown'];

/** @param {string} href @param {...Child} children */
export const link = (href, ...children) => h('a', { href }, children);

/** @param {string} text */
export function setTitle(text) {
    document.title = `${plain(text)} · cms`;
}

/** @param {string} title @param {...Child} beside */
export function heading(title, ...beside) {
    setTitle(title);
    return h('div', { class: 'heading' }, h('h1', {}, title), beside);
}

/** @param {Child} title @param {...Child} children */
export const section = (title, ...children) => h('section', {}, h('h2', {}, title), children);

/** @param {Child} what @param {...Child} advice */
export const empty = (what, ...advice) =>
    h('div', { class: 'empty' }, h('p', {}, h('strong', {}, what)), advice.length > 0 && h('p', {}, advice));

/** @param {...Child} children */
export const quiet = (...children) => h('span', { class: 'quiet' }, children);

/** @param {...Child} links */
export const actions = (...links) => h('div', { class: 'actions' }, links);

/** @param {string} label @param {[name: string, href: string, isCurrent: boolean][]} items */
export const choices = (label, items) => h('nav', { class: 'choices', 'aria-label': label },
    items.map(([name, href, isCurrent]) =>
        h('a', { href, id: `${label} ${name}`.replace(/\W+/g, '-'), 'aria-current': isCurrent && 'true' }, name)));

/**
 * Those without a value are left out.
 * @param {[string, Child][]} pairs
 */
export const facts = pairs => h('dl', { class: 'facts' },
    pairs.filter(([, value]) => value || value === 0).map(([name, value]) => [h('dt', {}, name), h('dd', {}, value)]));

/**
 * @template Row
 * @param {Row[]} rows
 * @param {[title: string, cell: (row: Row) => Child, style?: string][]} columns
 */
export const table = (rows, columns) => h('div', { class: 'table' }, h('table', {},
    h('thead', {}, h('tr', {}, columns.map(([title, , style]) => h('th', { scope: 'col', class: style }, title)))),
    h('tbody', {}, rows.map(row => h('tr', {}, columns.map(([, cell, style]) => h('td', { class: style }, cell(row))))))));

/**
 * A count over a bar of its share.
 * @param {number} count @param {number} most
 */
export const meter = (count, most) =>
    setShares(h('span', { class: 'meter' }, number(count)), { '--share': count / most });

/** @param {string | undefined} stamp */
export const when = stamp => stamp && h('time', { datetime: stamp, title: ago(stamp) }, moment(parseTime(stamp)));

/** @param {string} state */
export const swatch = state => h('span', { class: 'cell', 'data-look': state, 'aria-hidden': 'true' });

/** @param {ClusterNode} node */
export const stateLook = node => node.state === 'up' && node.jobs?.length ? 'busy' : node.state;

/** @param {string | undefined} state @param {string} [look] */
export const nodeState = (state, look) => state && h('span', { class: 'state' }, swatch(look ?? state), state);

/** @param {string | undefined} nodes a node set */
export const nodesLink = nodes => nodes && h('a', {
    class: 'nodes', title: nodes.slice(0, 500),
    href: isReader() ? address('node', { name: nodes }) : address('search', { nodes }),
}, nodes.length > 200 ? `${nodes.slice(0, 200)}…` : nodes);

/** @param {string | undefined} host */
export const hostLink = host => host &&
    link(isReader() ? address('node', { name: nodeSetOf(host) }) : address('search', { nodes: nodeSetOf(host) }), host);

/** @param {string | undefined} id */
export const jobLink = id => id && link(address('job', { id }), id);

/** @param {string} label @param {HTMLElement} control @param {string} [style] */
export const field = (label, control, style = '') =>
    h('label', { class: `field ${style}` }, h('span', {}, label), control);

/** @param {string} name @param {string | null} value @param {string} [placeholder] */
export const input = (name, value, placeholder) => h('input', {
    name, id: `field-${name}`, value: value ?? '', placeholder, autocomplete: 'off', spellcheck: 'false', autocapitalize: 'off',
});

/**
 * A value that only the address has is offered too.
 * @param {string} name @param {string} value @param {string[][]} options
 */
export function select(name, value, options) {
    const all = [['', 'any'], ...options];
    if (!all.some(([known]) => known === value))
        all.push([value]);
    return h('select', { name, id: `field-${name}` },
        all.map(([key, label]) => h('option', { value: key, selected: key === value }, label ?? key)));
}

/**
 * A form that leads to an address.
 * @param {(entries: URLSearchParams) => string} target @param {...Child} children
 */
export function form(target, ...children) {
    const element = h('form', { class: 'filters', role: 'search' }, children);
    element.addEventListener('submit', event => {
        const entries = [...new FormData(element)].map(([key, value]) => [key, String(value)]);
        event.preventDefault();
        go(target(new URLSearchParams(entries.filter(([, value]) => value.trim()))));
    });
    return element;
}

/** @param {string} label */
export const submit = label => h('button', { id: 'submit', class: 'primary' }, label);

/** @param {string} view @param {URLSearchParams} params @param {string[]} ages '' is all time */
export const ranges = (view, params, ages) => choices('Time range', ages.map(since =>
    [since || 'All', address(view, params, { since, until: '' }), (params.get('since') ?? '') === since && !params.has('until')]));
