// The search: its form, the histogram, and lines, patterns or groups.
import { address, changed, isOn, nodeSetOf, only } from '../address.js';
import { h, put } from '../dom.js';
import { FILTER_KEYS, filterForm, filtersOf, queryOf } from '../filters.js';
import { barsWanted, histogramChart } from '../histogram.js';
import { PAGE_LINES, pagedLines } from '../pager.js';
import { fill } from '../panel.js';
import { freely, oneOf } from '../parameters.js';
import { isReader } from '../session.js';
import { actions, choices, empty, link, meter, nodesLink, quiet, ranges, setTitle, table, when } from '../widgets.js';

const MOST_GROUPS = 200;
const MOST_WORDS = 8;
const MODES = [['', 'Lines'], ['pattern', 'Patterns'], ['host', 'Nodes'], ['program', 'Programs'],
    ['job', 'Jobs'], ['cabinet', 'Cabinets']];

/**
 * A pattern's punctuation may differ from its lines', but its words do not.
 * @param {string} pattern
 */
function wordsOf(pattern) {
    const words = [...new Set(pattern.replace(/\\x[0-9a-f]{2}/gi, ' ').match(/[\p{L}_]{3,}/gu))];
    const longest = [...words].sort((a, b) => b.length - a.length).slice(0, MOST_WORDS);
    return words.filter(word => longest.includes(word));
}

/**
 * The group's value, as a link to its lines.
 * @param {string} key @param {Group} group @param {URLSearchParams} params
 */
function groupLink(key, group, params) {
    const value = String(group[key] ?? ''), filters = filtersOf(params);
    if (!value)
        return quiet(`no ${key === 'pattern' ? 'message' : key}`);
    if (key === 'pattern')
        return h('a', {
            class: 'pattern', title: 'Show the lines with these words',
            href: address('search', filters, { text: [...new Set([...params.getAll('text'), ...wordsOf(value)])], word: '' }),
        }, value.split('<*>').map((part, index) => [index > 0 && quiet('<*>'), part]));
    const narrowing = new Map([['host', { nodes: nodeSetOf(value) }], ['cabinet', { nodes: group.nodes }]]).get(key);
    return link(address('search', filters, narrowing ?? { [key]: value }), value);
}

/** @param {Group[]} groups @param {string} key @param {URLSearchParams} params */
function groupTable(groups, key, params) {
    return [
        table(groups.slice(0, MOST_GROUPS), [
            ['Lines', group => meter(group.count, groups[0].count), 'count'],
            [key[0].toUpperCase() + key.slice(1), group => groupLink(key, group, params), 'grow'],
            ['Nodes', group => nodesLink(group.nodes)],
            ['First', group => when(group.first), 'minor'],
            ['Last', group => when(group.last), 'minor'],
        ]),
        groups.length > MOST_GROUPS && h('p', { class: 'foot quiet' },
            `These are the ${MOST_GROUPS} largest. Narrow the search to see others.`),
    ];
}

/** @param {URLSearchParams} params */
function nothingFound(params) {
    const times = only(params, ['since', 'until']), others = changed(filtersOf(params), { since: '', until: '' });
    if (isOn(params, 'new'))
        return empty('No pattern is new in this time.', link(address('search', params, { new: '' }), 'Show all patterns'));
    const howToLog = ['Send syslog to the manager, or try ', h('code', {}, 'cms log hello'), ' or ', h('code', {}, 'cms import FILE'), '.'];
    if (String(times) || String(others))
        return empty(String(others) ? 'No lines match.' : 'No lines in this time.', actions(
            String(times) && link(address('search', params, { since: '', until: '' }), 'Search all time'),
            String(others) && link(address('search', times), 'Clear the filters'),
            link(address('live', others), 'Wait for them live')),
        !String(others) && isReader() && h('p', {}, howToLog));
    return isReader()
        ? empty('The log is empty.', howToLog)
        : empty('Your jobs have no lines.', 'Without a role you see only what was logged about your own jobs.');
}

/**
 * The chart and the results ask with the same filters, and so often get the same warning or error.
 * @param {HTMLElement} chart @param {HTMLElement} results
 */
function sayOnce(chart, results) {
    const said = [...results.querySelectorAll('.notice')].map(notice => notice.textContent);
    chart.querySelectorAll('.notice').forEach(notice => said.includes(notice.textContent) && notice.remove());
}

/** @type {Takes} */
export const SEARCH_TAKES = {
    ...freely(FILTER_KEYS),
    by: oneOf(MODES.map(([mode]) => mode)),
    new: { accepts: (_, params) => params.get('by') === 'pattern' },
};

/** @param {Page} page */
export function showSearch(page) {
    const { params } = page;
    const [key, name] = MODES.find(([mode]) => mode === params.get('by')) ?? MODES[0];
    const onlyNew = key === 'pattern' && isOn(params, 'new');
    const chart = h('div', { class: 'chart' }), results = h('div', { id: 'results' });

    setTitle(['Search', ...params.getAll('text')].join(' '));
    put(page.root, h('h1', { class: 'unseen' }, 'Search'), filterForm('search', params),
        h('div', { class: 'toolbar' },
            choices('Show', MODES.map(([by, label]) => [label, address('search', params, { by, new: '' }), label === name])),
            key === 'pattern' && params.has('since') && choices('Patterns', [
                ['All', address('search', params, { new: '' }), !onlyNew],
                ['New in this time', address('search', params, { new: 1 }), onlyNew]]),
            ranges('search', changed(params, { new: '' }), ['15m', '1h', '6h', '24h', '7d', ''])),
        chart, results);

    const counting = fill(chart, page, get => get('search', queryOf(params, { histogram: barsWanted() })),
        (/** @type {Histogram[]} */ [histogram]) =>
            histogram.count > 0 && histogramChart(histogram, range => address('search', params, range)));
    const wanted = key ? { by: key, limit: MOST_GROUPS + 1, new: onlyNew ? 1 : '' } : { limit: PAGE_LINES };
    const listing = fill(results, page, get => get('search', queryOf(params, wanted)), rows =>
        !rows.length ? nothingFound(params) : key ? groupTable(rows, key, params) : pagedLines(rows, queryOf(params), page.signal));
    return Promise.all([counting, listing]).then(() => sayOnce(chart, results));
}
