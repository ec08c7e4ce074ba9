// New lines as they come, the newest on top.
import { address, reload } from '../address.js';
import { h, put } from '../dom.js';
import { FILTER_KEYS, filterForm, queryOf } from '../filters.js';
import { amount, clock, now, number } from '../format.js';
import { line, lineList } from '../lines.js';
import { failure, notice } from '../panel.js';
import { freely } from '../parameters.js';
import { createTail } from '../tail.js';
import { actions, empty, link, quiet, setTitle } from '../widgets.js';

const MOST_LINES = 500;
const DRAW_MS = 250;

export const LIVE_TAKES = freely(FILTER_KEYS.filter(key => key !== 'since' && key !== 'until'));

/** @param {Page} page */
export function showLive(page) {
    const list = lineList(), gaps = h('div'), trouble = h('div');
    const waiting = empty('No matching lines yet.', 'They will appear here as they arrive.');
    const state = h('strong', { id: 'following', role: 'status' }), tally = quiet();
    const button = h('button', { id: 'pause', click: () => setPaused(!isPaused) });
    const search = address('search', page.params, { since: '1h' });
    /**
     * What has come since the last drawing. A flood is cut here, before it costs any elements.
     * @type {LogRecord[]}
     */
    const arrived = [];
    let isPaused = false, count = 0, following = new AbortController();

    /** @param {string} name */
    function setState(name) {
        state.dataset.state = name;
        put(state, name);
    }

    function draw() {
        if (!arrived.length)
            return;
        list.prepend(...arrived.splice(0).slice(-MOST_LINES).reverse().map(record => line(record, page.signal, { filters: page.params })));
        [...list.children].slice(MOST_LINES).forEach(element => element.remove());
        waiting.hidden = true;
        put(tally, amount(count, 'line'), count > MOST_LINES && `, of which the newest ${number(MOST_LINES)} are shown`);
    }

    const follow = createTail(queryOf(page.params), {
        record(record) {
            count++;
            if (arrived.push(record) > 2 * MOST_LINES)
                arrived.splice(0, MOST_LINES);
        },
        gap(cause) {
            draw();
            list.prepend(h('div', { class: 'gap' }, 'Lines are missing here'));
            put(gaps, notice('warning', h('strong', {}, `Lines were missed before ${clock(now())}: `),
                `${cause}. `, link(search, 'Search for them')));
        },
        warning: text => put(trouble, notice('warning', `Warning: ${text}`)),
        connected() {
            setState('Live');
            put(trouble);
        },
        lost(cause) {
            setState('Reconnecting');
            put(trouble, notice('warning', h('strong', {}, 'Not live: '), `${cause}. It will go on from where it stopped.`));
        },
        refused(error) {
            setState('Stopped');
            waiting.hidden = true;
            put(trouble, failure(error, reload));
        },
    });

    // A hidden tab lets go too: a browser has only six connections to a server, for all its tabs.
    /** @param {boolean} value */
    function setPaused(value) {
        isPaused = value;
        following.abort();
        following = new AbortController();
        draw();
        put(button, isPaused ? 'Resume' : 'Pause');
        setState(isPaused ? 'Paused' : 'Connecting');
        if (!isPaused && !document.hidden)
            follow(following.signal);
    }

    setTitle('Live');
    put(page.root, h('h1', { class: 'unseen' }, 'Live'), filterForm('live', page.params),
        h('div', { class: 'toolbar' }, button, state, tally, actions(link(search, 'Search with these filters'))),
        gaps, trouble, waiting, list);
    // A line cannot be read while it slides away.
    list.addEventListener('toggle', event => event.target instanceof HTMLDetailsElement && event.target.open && setPaused(true), true);
    document.addEventListener('visibilitychange', () => setPaused(isPaused), { signal: page.signal });
    const timer = setInterval(draw, DRAW_MS);
    page.signal.addEventListener('abort', () => {
        clearInterval(timer);
        following.abort();
    });
    setPaused(false);
}
