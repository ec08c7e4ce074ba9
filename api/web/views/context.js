// What one host logged before and after a moment.
import { address, nodeSetOf } from '../address.js';
import { h, put } from '../dom.js';
import { isTime, moment, parseTime, stampOf } from '../format.js';
import { line, lineList } from '../lines.js';
import { fill, notice } from '../panel.js';
import { isReader } from '../session.js';
import { actions, empty, heading, link, quiet } from '../widgets.js';

const NEIGHBOURS = 50;
// In a storm, thousands of a host's lines may have one stamp.
const MOST_LINES = 500;

/** @type {Takes} */
export const CONTEXT_TAKES = { host: {}, time: { accepts: isTime } };

/** @param {Page} page */
export async function showContext(page) {
    const host = page.params.get('host') ?? '', time = parseTime(page.params.get('time') ?? '');
    const nodes = nodeSetOf(host), results = h('div', { id: 'results' });
    const instant = { nodes, since: stampOf(time), until: stampOf(time + 1) };
    const nothing = empty('There is no such line.', link(address('search', { nodes }), 'Search the log'));
    /** @param {LogRecord} record @param {string} text */
    const around = (record, text) => link(address('context', { host, time: record.time }), text);

    if (!host || Number.isNaN(time)) {
        put(page.root, heading('Context'), nothing);
        return;
    }
    put(page.root, heading(host, quiet(`around ${moment(time, 3)}, oldest first`),
        actions(isReader() && link(address('node', { name: nodes }), 'Node'),
            link(address('search', { nodes }), 'Search its log'))), results);
    await fill(results, page, get => get('search', { ...instant, context: NEIGHBOURS }, MOST_LINES + 1),
        (/** @type {LogRecord[]} */ records) => !records.length ? nothing : [
            records[NEIGHBOURS - 1]?.context && parseTime(records[NEIGHBOURS - 1].time) < time &&
                h('div', { class: 'foot' }, around(records[0], 'Earlier lines')),
            lineList(records.slice(0, MOST_LINES).map(record => {
                const element = line(record, page.signal);
                element.classList.toggle('chosen', !record.context);
                return element;
            })),
            records.length > MOST_LINES && notice('warning', 'This is partial: too many lines have this very time. ',
                link(address('search', instant), 'Search them')),
            records.filter(record => parseTime(record.time) > time).length >= NEIGHBOURS &&
                h('div', { class: 'foot' }, around(records[records.length - 1], 'Later lines')),
        ]);
    results.querySelector('.chosen')?.scrollIntoView({ block: 'center' });
    results.querySelector('.chosen')?.querySelector('summary')?.focus();
}
