// A job's run and its events, in a lane for each kind.
import { timeAxis } from './axis.js';
import { h, setShares } from './dom.js';
import { SECOND, clock, now, parseTime } from './format.js';
import { eventText } from './milestones.js';

const LANES = [['job', 'Scheduler'], ['state', 'Node states'], ['hardware', 'Node health'], ['warning', 'Warnings'],
    ['trace', 'Traces']];
const MARGIN = 0.02;

/**
 * The list of events below it says the same in words, so it is hidden from screen readers.
 * @param {PostMortem} job with a start or events @param {JobEvent[]} events @param {(event: JobEvent) => void} choose
 */
export function timeline(job, events, choose) {
    const start = job.start && parseTime(job.start);
    const end = job.end ? parseTime(job.end) : start && !job.end_unknown && now();
    // A long wait in the queue would squeeze the run into a corner.
    const drawn = events.filter(event => !start || event.type !== 'job.submit' || parseTime(event.time) >= start);
    const times = [start, end, ...drawn.flatMap(event => [event.time, event.last ?? event.time].map(parseTime))]
        .filter(Boolean).map(Number);
    const first = Math.min(...times), length = Math.max(Math.max(...times) - first, SECOND);
    const from = first - MARGIN * length, to = first + (1 + MARGIN) * length;
    /** @param {HTMLElement} element @param {number} since @param {number} until */
    const place = (element, since, until) =>
        setShares(element, { left: (since - from) / (to - from), width: (until - since) / (to - from) });
    /** @param {JobEvent} event */
    const mark = event => place(h('span', {
        class: event.first_failure ? 'mark first' : 'mark', 'data-severity': event.severity,
        title: `${clock(parseTime(event.time))} ${eventText(job, event).slice(0, 200)}`, click: () => choose(event),
    }), parseTime(event.time), parseTime(event.last ?? event.time));

    return h('div', { class: 'timeline', 'aria-hidden': 'true' },
        LANES.filter(([kind]) => kind === 'job' || drawn.some(event => event.kind === kind)).map(([kind, name]) => [
            h('span', { class: 'lane-name' }, name),
            h('div', { class: 'lane' }, start && end && place(h('span', { class: 'run' }), start, end),
                drawn.filter(event => event.kind === kind).map(mark)),
        ]),
        h('span'), timeAxis(from, to));
}
