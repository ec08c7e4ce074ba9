// How the manager and the nodes are doing, in words.
import { address } from '../address.js';
import { h, put } from '../dom.js';
import { SECOND, amount, bytes, duration, number } from '../format.js';
import { fill, notice } from '../panel.js';
import { NODE_STATES, facts, heading, link, nodeState, section, table, when } from '../widgets.js';

const REFRESH_MS = 3000;
const BLEMISHES = [['dropped', 'dropped'], ['rejected', 'rejected'], ['truncated', 'cut short'],
    ['unparsed', 'kept without a header'], ['bad_stamp', 'with an unlikely time']];

/** @param {Status} status */
function intakeWords({ intake }) {
    const blemishes = BLEMISHES.filter(([key]) => intake[key]).map(([key, words]) => `${number(intake[key])} ${words}`);
    return `${amount(intake.received, 'record')} since the start, now ${number(intake.rate)} a second. ` +
        (blemishes.length ? `Of all that came: ${blemishes.join(', ')}.` : 'None was dropped.');
}

/** @param {Status} status */
const databaseWords = ({ store }) => store && (!store.connected
    ? `Away. ${amount(store.lag_records, 'record')} wait in the journal, and searches fail until it is back.`
    : `Connected, and holding ${bytes(store.bytes)}. ` +
        (store.lag_seconds > 1 ? `Storing is ${duration(store.lag_seconds * SECOND)} behind.` : 'Storing keeps up.'));

/** @param {Status} status */
const journalWords = ({ journal }) => `${bytes(journal.bytes)} of ${bytes(journal.max_bytes)}. ` +
    (journal.lasts_seconds ? `At the recent rate it would bridge an outage of ${duration(journal.lasts_seconds * SECOND)}.` : '');

/** @param {Status} status */
const managerReport = status => [
    status.problems.length ? status.problems.map(problem => notice('error', h('strong', {}, 'Problem: '), problem))
        : notice('info', h('strong', {}, 'All is well. '), 'The manager reports no problem.'),
    facts([
        ['Manager', [`Version ${status.version}, running since `, when(status.started), '.']],
        ['Intake', intakeWords(status)],
        ['Database', databaseWords(status)],
        ['Relay', status.relay && `${amount(status.relay.lag_records, 'record')} wait to be forwarded.`],
        ['Journal', journalWords(status)],
    ]),
    status.inputs.length > 0 && section('Inputs', table(status.inputs, [
        ['Type', item => item.type], ['Address', item => item.address, 'grow'],
        ['Connections', item => item.connections, 'number minor'],
        ['Received', item => number(item.received ?? 0), 'number'], ['Dropped', item => number(item.dropped ?? 0), 'number']])),
    status.relays.length > 0 && section('Relays', table(status.relays, [
        ['Name', item => item.name, 'grow'], ['Received', item => number(item.received), 'number'],
        ['Waiting', item => number(item.lag_records), 'number'],
        ['Silent for', item => duration(item.silent_seconds * SECOND), 'number']])),
];

/** @param {Record<string, number>} counts */
const nodeReport = counts => !counts.count ? h('p', { class: 'quiet' }, 'No nodes are known yet.') : h('p', { class: 'legend' },
    NODE_STATES.filter(state => counts[state]).map(state => h('span', {}, nodeState(state), ` ${number(counts[state])}`)),
    link(address('map'), 'See the map'));

/** @param {Page} page */
export function showStatus(page) {
    const manager = h('div', { id: 'manager' }), nodes = h('div');
    put(page.root, heading('Status'), manager, section('Nodes', nodes),
        h('p', { class: 'quiet' }, h('code', {}, 'cms status'), ' also covers each mirror and the trigger daemon.'));
    return Promise.all([
        fill(manager, page, get => get('status'), ([status]) => managerReport(status), REFRESH_MS),
        fill(nodes, page, get => get('nodes', { count: 1 }), ([counts]) => nodeReport(counts), REFRESH_MS),
    ]);
}
