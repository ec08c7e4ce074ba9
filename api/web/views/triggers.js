// What the triggers did: their firings, and the records of their actions.
import { address } from '../address.js';
import { h, put } from '../dom.js';
import { queryOf } from '../filters.js';
import { ago } from '../format.js';
import { barsWanted, histogramChart } from '../histogram.js';
import { line } from '../lines.js';
import { PAGE_LINES, pagedLines } from '../pager.js';
import { fill } from '../panel.js';
import { oneOf } from '../parameters.js';
import { actions, choices, empty, heading, link, meter, nodesLink, ranges, section, table } from '../widgets.js';

const KINDS = [['Firings', ''], ['Actions', 'actions'], ['Everything', 'all']];
const TYPES = new Map([['', 'trigger.fired'], ['actions', 'trigger.action']]);
const FAILURES = ['failed', 'timeout', 'interrupted'];

/** @type {Takes} */
export const TRIGGERS_TAKES = { since: {}, until: {}, rule: {}, show: oneOf(KINDS.map(([, kind]) => kind)) };

/** @param {Page} page */
export function showTriggers(page) {
    const { params } = page;
    const rule = params.get('rule'), show = params.get('show') ?? '';
    const filters = { source: 'trigger', type: TYPES.get(show), field: rule ? `trigger=${rule}` : '' };
    const rules = h('div'), chart = h('div', { class: 'chart' }), results = h('div', { id: 'results' });
    /** @param {LogRecord} record */
    const draw = record => line(record, page.signal, {
        host: record.fields?.nodes ?? record.host, tag: record.fields?.trigger,
        remark: FAILURES.includes(record.fields?.result ?? '') && h('span', { class: 'flag' }, record.fields?.result),
    });
    const nothing = empty(show ? 'The triggers recorded nothing in this time.' : 'No trigger fired in this time.',
        params.has('since') && [link(address('triggers', params, { since: '', until: '' }), 'Look at all time'), '. '],
        h('code', {}, 'cms trigger list'), ' shows the rules in force.');

    put(page.root,
        heading(rule ? `Trigger ${rule}` : 'Triggers',
            choices('Show', KINDS.map(([name, kind]) => [name, address('triggers', params, { show: kind }), kind === show])),
            ranges('triggers', params, ['1h', '24h', '7d', '30d', '']),
            actions(rule && link(address('triggers', params, { rule: '' }), 'All rules'), link(address('live', filters), 'Follow live'))),
        chart, rules, results);
    return Promise.all([
        fill(chart, page, get => get('search', queryOf(params, { ...filters, histogram: barsWanted() })), ([histogram]) =>
            histogram.count > 0 && histogramChart(histogram, range => address('triggers', params, range))),
        fill(rules, page, get => get('search', queryOf(params, { ...filters, type: 'trigger.fired', by: 'fields.trigger' })),
            (/** @type {Group[]} */ groups) => groups.length > 0 && section('By rule', table(groups, [
                ['Firings', group => meter(group.count, groups[0].count), 'count'],
                ['Rule', group => link(address('triggers', params, { rule: group['fields.trigger'] }), group['fields.trigger'])],
                ['Hosts', group => nodesLink(group.nodes), 'grow'],
                ['Last', group => ago(group.last), 'number'],
            ]))),
        fill(results, page, get => get('search', queryOf(params, { ...filters, limit: PAGE_LINES })), records =>
            records.length ? section('Newest first', pagedLines(records, queryOf(params, filters), page.signal, draw)) : nothing),
    ]);
}
