// A search's lines, newest first, with a button for older ones.
import { changed, isOn } from './address.js';
import { getter } from './api.js';
import { h, put } from './dom.js';
import { parseTime, stampOf } from './format.js';
import { line, lineList } from './lines.js';
import { failure, notice } from './panel.js';
import { quiet } from './widgets.js';

export const PAGE_LINES = 200;

/**
 * @param {LogRecord[]} records the answer to the query with the limit PAGE_LINES
 * @param {URLSearchParams} query
 * @param {AbortSignal} signal
 * @param {(record: LogRecord) => HTMLElement} [draw]
 */
export function pagedLines(records, query, signal, draw = record => line(record, signal, { filters: query })) {
    const shown = [...records].reverse();
    const list = lineList(shown.map(draw));
    const foot = h('div', { class: 'foot' });

    // Lines may share a stamp, so a page overlaps the one before, and what is shown already is taken out.
    // Bounds on arrival cannot follow the stamps at all: there the whole list overlaps.
    async function older() {
        const oldest = shown[shown.length - 1].time, byArrival = isOn(query, 'received');
        const overlap = shown.filter(record => byArrival || record.time === oldest).map(record => JSON.stringify(record));
        const limit = overlap.length + PAGE_LINES, caveats = new Set();
        put(foot, h('span', { class: 'loading' }, 'Loading…'));
        try {
            /** @type {LogRecord[]} */
            const page = await getter(signal, caveats)('search',
                changed(query, byArrival ? { limit } : { limit, until: stampOf(parseTime(oldest) + 1) }));
            if (caveats.size) { // it lacks its newest lines, which would leave a hole
                finish(true, [...caveats].map(caveat => notice('warning', caveat)));
                return;
            }
            const fresh = page.reverse().filter(record => {
                const index = overlap.indexOf(JSON.stringify(record));
                overlap.splice(index, index < 0 ? 0 : 1);
                return index < 0 && record.time <= oldest;
            });
            const lines = fresh.map(draw);
            shown.push(...fresh);
            list.append(...lines);
            lines[0]?.querySelector('summary')?.focus({ preventScroll: true });
            finish(page.length >= limit);
        } catch (error) {
            put(foot, failure(error, older));
        }
    }

    /** @param {boolean} hasMore @param {Child} [remark] */
    function finish(hasMore, remark) {
        put(foot, remark, hasMore ? h('button', { id: 'older', click: older }, 'Show older lines') : quiet('No older lines match.'));
    }

    finish(records.length >= PAGE_LINES);
    return [list, foot];
}
