// Matches over time, stacked by severity. A drag, a click or the keys choose a range to zoom to.
import { timeAxis } from './axis.js';
import { h, put, setShares } from './dom.js';
import { SECOND, amount, clock, day, duration, moment, now, number, parseTime, stampOf } from './format.js';
import { actions, link, quiet } from './widgets.js';
import { go } from './address.js';

/** From the bottom up, so that the few grave lines have a steady base. */
const LAYERS = [
    { name: 'critical', severities: ['emerg', 'alert', 'crit'] },
    { name: 'error', severities: ['err'] },
    { name: 'warning', severities: ['warning'] },
    { name: 'other', severities: ['notice', 'info', 'debug'] },
];
const HINT = 'Drag to zoom. Keys: ← → choose, Shift widens, Enter zooms, − zooms out.';

export const barsWanted = () => innerWidth < 800 ? 64 : 150;

/** @param {number[]} counts */
const sum = counts => counts.reduce((a, b) => a + b, 0);

/**
 * Fills in the bars that the answer leaves out.
 * @param {Histogram} histogram
 */
function layOut(histogram) {
    const step = histogram.step_ms * 1000;
    const known = parseTime(histogram.bars[0].time);
    const start = known - Math.ceil((known - parseTime(histogram.since)) / step) * step;
    const bars = Array.from({ length: Math.ceil((parseTime(histogram.until) - start) / step) }, () => LAYERS.map(() => 0));
    for (const bar of histogram.bars)
        bars[Math.round((parseTime(bar.time) - start) / step)] =
            LAYERS.map(layer => sum(layer.severities.map(severity => Number(bar[severity] ?? 0))));
    return { start, step, bars };
}

/** @param {number[][]} bars */
const totals = bars => LAYERS.map((_, layer) => sum(bars.map(bar => bar[layer])));

/** @param {number} from @param {number} to */
function rangeText(from, to) {
    const digits = to - from < 10 * SECOND && (from % SECOND || to % SECOND) ? 3 : 0;
    return `${moment(from, digits)} to ${day(from) === day(to) ? clock(to, digits) : moment(to, digits)}`;
}

/**
 * Follows the pointer and the keys over count bars.
 * @param {HTMLElement} plot @param {number} count
 * @param {(first: number, last: number) => void} mark first is -1 for no bar
 * @param {(first: number, last: number) => void} choose
 */
function trackChoice(plot, count, mark, choose) {
    let anchor = -1, head = -1, isDragging = false;
    /** @param {number} index @param {boolean} widens */
    function move(index, widens) {
        head = Math.min(Math.max(index, 0), count - 1);
        anchor = widens && anchor >= 0 ? anchor : head;
        mark(Math.min(anchor, head), Math.max(anchor, head));
    }
    function clear() {
        anchor = head = -1;
        isDragging = false;
        mark(-1, -1);
    }
    const confirm = () => head >= 0 && choose(Math.min(anchor, head), Math.max(anchor, head));
    /** @param {PointerEvent} event */
    const barAt = event => Math.floor((event.clientX - plot.getBoundingClientRect().left) / plot.offsetWidth * count);

    plot.addEventListener('pointermove', event => move(barAt(event), isDragging));
    plot.addEventListener('pointerdown', event => {
        isDragging = event.button === 0;
        plot.setPointerCapture(event.pointerId);
        move(barAt(event), false);
    });
    plot.addEventListener('pointerup', () => isDragging && confirm());
    for (const name of ['pointerleave', 'pointercancel', 'blur'])
        plot.addEventListener(name, () => (name !== 'pointerleave' || !isDragging) && clear());
    plot.addEventListener('keydown', event => {
        const targets = new Map([['ArrowLeft', (head < 0 ? count : head) - 1], ['ArrowRight', head + 1],
            ['PageUp', head - 10], ['PageDown', head + 10], ['Home', 0], ['End', count]]);
        const target = targets.get(event.key);
        if (event.altKey || event.ctrlKey || event.metaKey)
            return;
        if (target !== undefined) {
            event.preventDefault();
            move(target, event.shiftKey);
        } else if (event.key === 'Enter') {
            confirm();
        } else if (event.key === 'Escape') {
            clear();
        }
    });
}

/**
 * @param {Histogram} histogram with at least one bar
 * @param {(range: { since: string, until: string }) => string} addressOf
 */
export function histogramChart(histogram, addressOf) {
    const { start, step, bars } = layOut(histogram);
    const since = parseTime(histogram.since), until = parseTime(histogram.until);
    const tallest = Math.max(...bars.map(sum));
    /** @param {number} from @param {number} to */
    const at = (from, to) => addressOf({ since: stampOf(from), until: stampOf(to) });
    const margin = Math.max(Math.ceil(Math.max(until - since, SECOND) / step), 2) * step;
    const wider = at(Math.max(start - margin, 0), Math.min(start + bars.length * step + margin, Math.max(now(), until)));
    const band = h('div', { class: 'band', hidden: true });
    const readout = h('p', { class: 'readout', 'aria-live': 'polite' }, HINT);
    const plot = h('div', {
        id: 'histogram', class: 'plot', tabindex: 0, role: 'application', 'aria-label': `Lines over time. ${HINT}`,
        keydown: event => event.key === '-' && !event.ctrlKey && !event.metaKey && go(wider),
    }, bars.map(bar => h('div', { class: 'bar' }, bar.map((count, layer) =>
        count > 0 && setShares(h('div', { 'data-layer': LAYERS[layer].name }), { height: count / tallest })))),
    band, h('span', { class: 'scale' }, `${number(tallest)} per ${duration(step)}`));

    trackChoice(plot, bars.length, (first, last) => {
        const counts = totals(bars.slice(first, last + 1));
        band.hidden = first < 0;
        setShares(band, { left: first / bars.length, width: (last + 1 - first) / bars.length });
        put(readout, first < 0 ? HINT : [`${rangeText(start + first * step, start + (last + 1) * step)}: `,
            h('strong', {}, amount(sum(counts), 'line')),
            counts.map((count, layer) => count > 0 && `, ${number(count)} ${LAYERS[layer].name}`)]);
    }, (first, last) => go(at(Math.max(start + first * step, since), Math.min(start + (last + 1) * step, until))));

    return h('figure', { class: 'histogram' },
        h('figcaption', {},
            h('strong', { id: 'total' }, amount(histogram.count, 'line')), quiet(rangeText(since, until)),
            h('span', { class: 'legend' }, totals(bars).map((count, layer) => count > 0 &&
                h('span', {}, h('span', { class: 'key', 'data-layer': LAYERS[layer].name }), `${number(count)} ${LAYERS[layer].name}`)))),
        plot, timeAxis(start, start + bars.length * step),
        h('div', { class: 'under' }, readout, actions(link(wider, 'Zoom out'), link(at(since, until), 'Pin these times'))));
}
