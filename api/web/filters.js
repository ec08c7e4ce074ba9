// The form with the filters of cms search. Its names are those of the API, but for the patterns.
import { address, changed, isOn, only } from './address.js';
import { h } from './dom.js';
import { zone } from './format.js';
import { patternText, regexesOf } from './pattern.js';
import { isReader } from './session.js';
import { NODE_STATES, facts, field, form, input, link, select, submit } from './widgets.js';

const SEVERITIES = ['emerg', 'alert', 'crit', 'err', 'warning', 'notice', 'info'];
const SOURCES = ['syslog', 'console', 'scheduler', 'hardware', 'state', 'monitor', 'trace', 'trigger', 'app'];

/** Each word of these is a value of its own. */
const LISTS = ['text', 'not', 'program', 'type', 'field', 'job'];
const SWITCHES = [['ignore_case', 'Ignore case'], ['word', 'Whole words'], ['received', 'Times are arrivals']];
const RARE = ['regex', 'not', 'facility', 'source', 'type', 'field', 'node_state', 'trusted', ...SWITCHES.map(([key]) => key)];
export const FILTER_KEYS = ['text', 'since', 'until', 'nodes', 'program', 'severity', 'job', ...RARE, 'pattern', 'not_pattern'];

/** @param {URLSearchParams} params */
export const filtersOf = params => only(params, FILTER_KEYS);

/**
 * What to ask the API.
 * @param {URLSearchParams} params @param {Params} [more]
 */
export const queryOf = (params, more) => changed(filtersOf(params), {
    regex: [...params.getAll('regex'), ...regexesOf(params.getAll('pattern'), params.getAll('not_pattern'))],
    pattern: '', not_pattern: '', tz: zone, ...more,
});

/**
 * Words, or phrases in quotes, in which "" is a quote.
 * @param {string} text
 */
const splitWords = text => [...text.matchAll(/"((?:[^"]|"")*)"(?!\S)|\S+/g)]
    .map(([word, phrase]) => phrase === undefined ? word : phrase.replace(/""/g, '"'));

/** @param {string[]} words */
const joinWords = words => words.map(word => /^"|\s/.test(word) ? `"${word.replace(/"/g, '""')}"` : word).join(' ');

/**
 * These come from a click in the table of patterns, so they can be taken off but not edited.
 * @param {string} view @param {URLSearchParams} params
 */
function chosenPatterns(view, params) {
    /** @param {string} key */
    const list = key => params.has(key) && params.getAll(key).map(pattern => h('div', {}, patternText(pattern)));
    return (params.has('pattern') || params.has('not_pattern')) && h('div', { id: 'patterns' },
        facts([['Pattern', list('pattern')], ['But not', list('not_pattern')]]),
        link(address(view, params, { pattern: '', not_pattern: '' }), 'Any pattern'));
}

/** @param {'search' | 'live'} view @param {URLSearchParams} params */
export function filterForm(view, params) {
    /** @param {string} key */
    const values = key => LISTS.includes(key) ? [joinWords(params.getAll(key))] : params.has(key) ? params.getAll(key) : [''];
    /** @param {string} key @param {string} label @param {string} hint @param {string} [style] */
    const box = (key, label, hint, style) => values(key).map(value => field(label, input(key, value, hint), style));
    /** @param {string} key @param {string} label @param {string[][]} options */
    const menu = (key, label, options) => values(key).map(value => field(label, select(key, value, options), 'menu'));
    /** @param {URLSearchParams} entries */
    const target = entries => address(view, entries, {
        ...Object.fromEntries(LISTS.map(key => [key, splitWords(entries.get(key) ?? '')])),
        ...Object.fromEntries(['by', 'pattern', 'not_pattern'].map(key => [key, params.getAll(key)])),
        new: entries.has('since') ? params.getAll('new') : [],
    });

    return form(target,
        h('div', { class: 'row' },
            box('text', 'Text', 'words or "a phrase", all in the message', 'wide'),
            view === 'search' && [box('since', 'Since', '2h, today, 13:05', 'time'), box('until', 'Until', 'now', 'time')],
            submit(view === 'search' ? 'Search' : 'Follow')),
        h('div', { class: 'row' },
            box('nodes', 'Nodes', 'nid[00001-00064] or c0-0', 'wide'),
            box('program', 'Program', 'any'),
            box('job', 'Job', 'any'),
            menu('severity', 'Severity', SEVERITIES.map(name => [name, name === 'emerg' ? name : `${name} or worse`]))),
        h('details', { open: RARE.some(key => params.has(key)) },
            h('summary', {}, 'More filters'),
            h('div', { class: 'row' },
                box('regex', 'Regular expression', '', 'wide'),
                box('not', 'Without', 'words'),
                box('type', 'Type', 'gpu.*'),
                box('field', 'Field', 'xid=79'),
                box('facility', 'Facility', 'any')),
            h('div', { class: 'row' },
                menu('source', 'Source', SOURCES.map(name => [name])),
                isReader() && menu('node_state', 'Nodes that are now', NODE_STATES.map(name => [name])),
                menu('trusted', 'Sender', [['1', 'trusted'], ['0', 'untrusted']]),
                SWITCHES.map(([name, label]) => h('label', { class: 'switch' },
                    h('input', { type: 'checkbox', name, value: 1, checked: isOn(params, name) }), label)))),
        chosenPatterns(view, params));
}
