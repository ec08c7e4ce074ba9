// The search: its form, the histogram, and lines, patterns or groups.
import { address, changed, isOn, nodeSetOf, only } from '../address.js';
import { h, put } from '../dom.js';
import { FILTER_KEYS, filterForm, filtersOf, queryOf } from '../filters.js';
import { amount, number, parseTime, stampOf } from '../format.js';
import { barsWanted, histogramChart } from '../histogram.js';
import { PAGE_LINES, pagedLines } from '../pager.js';
import { fill, notice } from '../panel.js';
import { freely, oneOf } from '../parameters.js';
import { narrowerPatterns, patternText } from '../pattern.js';
import { isReader } from '../session.js';
import { actions, choices, empty, link, meter, nodesLink, quiet, ranges, setTitle, table, when } from '../widgets.js';

const MOST_GROUPS = 200;
// Patterns that are too rare to be shown must still be told apart from those that are.
const MOST_GROUPS_READ = 2000;
const MODES = [['', 'Lines'], ['pattern', 'Patterns'], ['host', 'Nodes'], ['program', 'Programs'],
    ['job', 'Jobs'], ['cabinet', 'Cabinets']];

/**
 * The filters that leave only this group's lines.
 * @param {string} key @param {Group} group @param {Group[]} groups @param {URLSearchParams} params
 * @returns {Params}
 */
function narrowing(key, group, groups, params) {
    const value = String(group[key]);
    if (key === 'pattern')
        return {
            pattern: [...new Set([...params.getAll('pattern'), value])],
            not_pattern: [...new Set([...params.getAll('not_pattern'), ...narrowerPatterns(group, groups)])],
        };
    return key === 'host' ? { nodes: nodeSetOf(value) } : key === 'cabinet' ? { nodes: group.nodes } : { [key]: value };
}

/**
 * The group's value, as a link to its lines. Their times are pinned, so that the count still holds later.
 * @param {string} key @param {Group} group @param {Group[]} groups @param {URLSearchParams} params
 */
function groupLink(key, group, groups, params) {
    const value = String(group[key] ?? '');
    if (!value)
        return quiet(`no ${key === 'pattern' ? 'message' : key}`);
    const times = isOn(params, 'received') ? {} : { since: stampOf(parseTime(group.first)), until: stampOf(parseTime(group.last) + 1) };
    return link(address('search', filtersOf(params), { ...narrowing(key, group, groups, params), ...times, counted: group.count }),
        key === 'pattern' ? patternText(value) : value);
}

/**
 * Says so if a group's link has led to other lines than the group counted.
 * @param {URLSearchParams} params @param {number} found
 */
function miscount(params, found) {
    const counted = Number(params.get('counted') ?? found);
    const cause = params.has('pattern') ? 'Lines are found by the pattern’s text, which cannot always tell them from others. '
        : params.has('job') && 'The table gives each line to one job, of any run; a search has all lines of the latest run’s nodes. ';
    return counted !== found && notice('warning',
        h('strong', {}, `The table counted ${amount(counted, 'line')}, but this search finds ${number(found)}. `),
        cause, `The log may ${cause ? 'also ' : ''}have changed since.`);
}

/** @param {Group[]} groups @param {string} key @param {URLSearchParams} params */
function groupTable(groups, key, params) {
    return [
        table(groups.slice(0, MOST_GROUPS), [
            ['Lines', group => meter(group.count, groups[0].count), 'count'],
            [key[0].toUpperCase() + key.slice(1), group => groupLink(key, group, groups, params), 'grow'],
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
    const said = [...results.querySelectorAll('.notice')].map(item => item.textContent);
    chart.querySelectorAll('.notice').forEach(item => said.includes(item.textContent) && item.remove());
}

/** @type {Takes} */
export const SEARCH_TAKES = {
    ...freely(FILTER_KEYS),
    by: oneOf(MODES.map(([mode]) => mode)),
    new: { accepts: (_, params) => params.get('by') === 'pattern' },
    counted: { accepts: value => /^\d+$/.test(value) },
};

/** @param {Page} page */
export function showSearch(page) {
    const params = changed(page.params, { counted: '' });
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
        (/** @type {Histogram[]} */ [histogram]) => [miscount(page.params, histogram.count),
            histogram.count > 0 && histogramChart(histogram, range => address('search', params, range))]);
    const limit = key === 'pattern' ? MOST_GROUPS_READ : MOST_GROUPS + 1;
    const wanted = key ? { by: key, limit, new: onlyNew ? 1 : '' } : { limit: PAGE_LINES };
    const listing = fill(results, page, get => get('search', queryOf(params, wanted)), rows =>
        !rows.length ? nothingFound(params) : key ? groupTable(rows, key, params) : pagedLines(rows, queryOf(params), page.signal));
    return Promise.all([counting, listing]).then(() => sayOnce(chart, results));
}
