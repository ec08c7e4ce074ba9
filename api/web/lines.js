// Records as lines that open to their fields.
import { address, isOn, nodeSetOf } from './address.js';
import { getter } from './api.js';
import { h, put } from './dom.js';
import { amount, clock, day, moment, number, parseTime, stampOf } from './format.js';
import { quoted } from './pattern.js';
import { actions, facts, hostLink, jobLink, link, nodesLink, quiet, when } from './widgets.js';

const MOST_SHOWN = 400;

/** @param {string} message @param {URLSearchParams} [filters] */
function marked(message, filters) {
    const texts = filters?.getAll('text').filter(Boolean) ?? [];
    if (!texts.length)
        return message;
    const pattern = texts.map(quoted).join('|');
    return message.split(new RegExp(`(${pattern})`, filters && isOn(filters, 'ignore_case') ? 'i' : ''))
        .map((part, index) => index % 2 ? h('mark', {}, part) : part);
}

/**
 * A line seldom names a job, but its node was running one.
 * @param {LogRecord} record @param {AbortSignal} signal
 */
function jobsOnNode(record, signal) {
    const found = h('span', { class: 'links' }, quiet('…'));
    const time = parseTime(record.time);
    getter(signal)('jobs', { nodes: nodeSetOf(record.host ?? ''), since: record.time, until: stampOf(time + 1), limit: 20 }).then(
        (/** @type {Job[]} */ jobs) => put(found, jobs.length ? jobs.map(job => h('span', {},
            link(address('job', { id: job.id, start: job.start }), job.id), ' ', quiet([job.name, job.user].filter(Boolean).join(', '))))
            : quiet('none on this node then')),
        () => put(found, quiet('cannot be looked up now')));
    return found;
}

/** @param {LogRecord & Partial<JobEvent>} record @param {AbortSignal} signal */
function details(record, signal) {
    /** @param {string} key @param {string | undefined} value @param {string} [shown] */
    const filter = (key, value, shown = value) => value && link(address('search', { [key]: value }), shown);
    return h('div', { class: 'opened' },
        h('pre', {}, (record.message ?? '').split('\n').map(part => h('div', {}, part || ' '))),
        facts([
            ['node', record.host && [hostLink(record.host), ' ', quiet(record.cname)]],
            ['job', record.job ? jobLink(record.job) : record.host && jobsOnNode(record, signal)],
            ['time', moment(parseTime(record.time), 6)],
            ['first of', record.last && [`${amount(record.count ?? 1, 'similar line')} until `, when(record.last),
                record.nodes && [', on ', nodesLink(record.nodes)]]],
            ['received', record.received && moment(parseTime(record.received))],
            ['program', record.program && [filter('program', record.program), record.pid && ` [${record.pid}]`]],
            ['priority', `${record.facility}.${record.severity}`],
            ['source', [record.source, record.origin && ` from ${record.origin}`, record.trusted ? ', trusted' : ', untrusted']],
            ['type', filter('type', record.type)],
            ['msgid', record.msgid],
            ...Object.entries(record.fields ?? {}).map(([key, value]) => /** @type {[string, Child]} */ (
                [key, value.length > 100 ? value : filter('field', `${key}=${value}`, value)])),
        ]),
        record.host && actions(link(address('context', { host: record.host, time: record.time }), 'Lines before and after')));
}

/**
 * @param {LogRecord} record
 * @param {AbortSignal} signal
 * @param {{ filters?: URLSearchParams, host?: string, tag?: string, text?: string, remark?: Child }} [options]
 *        host, tag and text stand in for the record's host, program and message until the line is opened
 */
export function line(record, signal, options = {}) {
    const { filters, host = record.host, tag = record.program, text = record.message ?? '', remark } = options;
    const time = parseTime(record.time), count = record.count ?? 1;
    const element = h('details', { class: 'line', 'data-severity': record.severity },
        h('summary', {},
            h('time', { datetime: record.time }, h('span', { class: 'day' }, `${day(time)} `), clock(time, 3)),
            h('span', { class: 'severity' }, record.severity),
            h('bdi', { class: 'host', title: host?.slice(0, 500) }, host),
            h('bdi', { class: 'program', title: tag }, tag),
            h('span', { class: 'message' }, remark, count > 1 && h('span', { class: 'repeats' }, `${number(count)}×`),
                h('bdi', { dir: 'ltr' }, marked(text.slice(0, MOST_SHOWN), filters)))));
    element.addEventListener('toggle', () => element.append(details(record, signal)), { once: true });
    return element;
}

/**
 * The arrows, Home and End move between its lines.
 * @param {...Child} children
 */
export function lineList(...children) {
    const list = h('div', { class: 'lines' }, children);
    list.addEventListener('keydown', event => {
        const lines = [...list.querySelectorAll('summary')];
        const index = lines.findIndex(item => item === event.target);
        const next = new Map([['ArrowDown', index + 1], ['ArrowUp', index - 1], ['Home', 0], ['End', lines.length - 1]]).get(event.key);
        if (index >= 0 && next !== undefined) {
            event.preventDefault();
            lines[next]?.focus();
        }
    });
    return list;
}
