// A part of a view that waits for the API, and shows whether its content is loading, failed, partial or stale.
import { reload } from './address.js';
import { ApiError, causeOf, getter, rest } from './api.js';
import { focusMark, h, put, refocus } from './dom.js';
import { clock, now } from './format.js';

/** @param {'error' | 'warning' | 'info'} kind @param {...Child} children */
export const notice = (kind, ...children) =>
    h('p', { class: `notice ${kind}`, role: kind === 'error' ? 'alert' : 'status' }, children);

/** @param {unknown} error @param {() => unknown} retry */
export function failure(error, retry) {
    const isMistake = error instanceof ApiError && error.status === 400;
    return notice('error', h('strong', {}, isMistake ? 'That cannot be asked: ' : 'No answer: '), causeOf(error), ' ',
        !isMistake && h('button', { type: 'button', click: retry }, 'Try again'));
}

/**
 * Loads and shows the content. With everyMs it keeps it fresh, and keeps the last good content when that fails.
 * Resolves after the first try.
 * @template Data
 * @param {HTMLElement} element
 * @param {Page} page
 * @param {(get: import('./api.js').Get) => Promise<Data>} load
 * @param {(data: Data) => Child} render
 * @param {number} [everyMs]
 */
export async function fill(element, page, load, render, everyMs) {
    const notices = h('div');
    const content = h('div', {}, h('p', { class: 'loading' }, 'Loading…'));
    /** @type {{ at: number, json: string, data?: Data }} */
    let shown = { at: 0, json: '' };
    let noticed = '';

    /**
     * A notice that is built again is also read aloud again.
     * @param {HTMLElement[]} items
     */
    function tell(items) {
        const text = items.map(item => item.textContent).join();
        if (text !== noticed)
            put(notices, items);
        noticed = text;
    }

    /** @param {Data} data */
    function show(data) {
        const json = everyMs && data !== shown.data ? JSON.stringify(data) : shown.json;
        const mark = content.contains(document.activeElement) ? focusMark() : '';
        if (!shown.at || json !== shown.json) {
            put(content, render(data));
            refocus(mark);
        }
        shown = { at: now(), json, data };
    }

    async function refresh() {
        const caveats = new Set();
        try {
            const data = await load(getter(page.signal, caveats));
            if (page.signal.aborted)
                return;
            show(data);
            tell([...caveats].map(caveat => notice('warning', caveat)));
        } catch (error) {
            if (!shown.at)
                put(content);
            tell([shown.at ? notice('warning', h('strong', {}, 'Stale: '),
                `this is from ${clock(shown.at)}, and ${causeOf(error)}. Trying again.`) : failure(error, reload)]);
        }
    }

    /** @param {number} interval */
    async function keepFresh(interval) {
        while (!page.signal.aborted) {
            await rest(interval, page.signal);
            if (!document.hidden && !page.signal.aborted)
                await refresh();
        }
    }

    put(element, notices, content);
    element.setAttribute('aria-busy', 'true');
    await refresh();
    element.removeAttribute('aria-busy');
    if (everyMs)
        keepFresh(everyMs);
}
