// Shows the view that the address names, once the caller is known.
import { address, current, reload } from './address.js';
import { ApiError, getter } from './api.js';
import { lookForSimulation, showBar } from './bar.js';
import { focusMark, h, put, refocus } from './dom.js';
import { failure } from './panel.js';
import { sift } from './parameters.js';
import { isReader, session, setToken, takeTokenFromAddress } from './session.js';
import { CONTEXT_TAKES, showContext } from './views/context.js';
import { JOB_TAKES, showJob } from './views/job.js';
import { JOBS_TAKES, showJobs } from './views/jobs.js';
import { LIVE_TAKES, showLive } from './views/live.js';
import { MAP_TAKES, showMap } from './views/map.js';
import { NODE_TAKES, showNode } from './views/node.js';
import { SEARCH_TAKES, showSearch } from './views/search.js';
import { showSignIn } from './views/sign-in.js';
import { showStatus } from './views/status.js';
import { TRIGGERS_TAKES, showTriggers } from './views/triggers.js';
import { empty, heading, link } from './widgets.js';

/** @type {Map<string, { tab: string, show: (page: Page) => unknown, takes: Takes, needsReader?: boolean }>} */
const VIEWS = new Map([
    ['search', { tab: 'Search', show: showSearch, takes: SEARCH_TAKES }],
    ['context', { tab: 'Search', show: showContext, takes: CONTEXT_TAKES }],
    ['live', { tab: 'Live', show: showLive, takes: LIVE_TAKES }],
    ['map', { tab: 'Map', show: showMap, takes: MAP_TAKES, needsReader: true }],
    ['node', { tab: 'Map', show: showNode, takes: NODE_TAKES, needsReader: true }],
    ['jobs', { tab: 'Jobs', show: showJobs, takes: JOBS_TAKES }],
    ['job', { tab: 'Jobs', show: showJob, takes: JOB_TAKES }],
    ['triggers', { tab: 'Triggers', show: showTriggers, takes: TRIGGERS_TAKES, needsReader: true }],
    ['status', { tab: 'Status', show: showStatus, takes: {}, needsReader: true }],
]);
const HOME = address('search', { since: '1h' });

const main = document.getElementById('view') ?? document.body;
const lifetime = new AbortController().signal;
/**
 * Where the user was in each entry of the history, for Back.
 * @type {Map<number, { top: number, focus: string }>}
 */
const places = new Map();
let shown = { entry: 0, view: '', leaving: new AbortController() };

/**
 * Returns whether the caller is known; if not, the page says why.
 * @param {Page} page
 */
async function identify(page) {
    try {
        const [caller] = await getter(page.signal)('whoami');
        if (['agent', 'relay'].includes(caller.role))
            throw new ApiError(`the role ${caller.role} may read nothing`, 401);
        session.caller = caller;
        lookForSimulation(lifetime);
        return true;
    } catch (error) {
        if (page.signal.aborted)
            return false;
        if (error instanceof ApiError && error.status === 401) {
            const cause = session.token && error.message;
            setToken('');
            showSignIn(page, cause);
        } else {
            put(page.root, failure(error, reload));
        }
        return false;
    }
}

/** @param {string} name @param {Page} page @param {Child} warning about its address */
function showView(name, page, warning) {
    const view = VIEWS.get(name);
    if (view && (isReader() || !view.needsReader)) {
        put(main, warning, page.root);
        return view.show(page);
    }
    return put(page.root, view
        ? [heading('Not for your role'),
            empty('This view needs the role reader.', 'You can see ', link(address('jobs'), 'your own jobs'), '.')]
        : [heading('No such view'), empty('This address leads nowhere.', link(HOME, 'Search the last hour'))]);
}

/** An address without a view means the search. */
function fullAddress() {
    const { view, params } = current();
    return view ? location.href : String(params) ? address('search', params) : HOME;
}

async function navigate() {
    takeTokenFromAddress();
    if (!history.state)
        history.replaceState(Math.random(), '', fullAddress());
    const { view, params: given } = current();
    const { used: params, warning } = sift(given, VIEWS.get(view)?.takes ?? {});
    const focus = focusMark(), staysInView = view === shown.view;
    places.set(shown.entry, { top: scrollY, focus });
    shown.leaving.abort();
    shown = { entry: history.state, view, leaving: new AbortController() };

    const place = places.get(shown.entry);
    const page = { root: h('div', { class: `view-${VIEWS.has(view) ? view : 'none'}` }), params, signal: shown.leaving.signal };
    put(main, page.root);
    main.setAttribute('aria-busy', 'true');
    const isKnown = session.caller !== undefined || await identify(page);
    if (page.signal.aborted)
        return;
    showBar(VIEWS.get(view)?.tab ?? '', view, params);
    if (isKnown) {
        const loading = showView(view, page, warning), wanted = place?.focus ?? (staysInView ? focus : '');
        scrollTo(0, 0);
        if (!refocus(wanted))
            main.focus({ preventScroll: true });
        await loading;
        if (page.signal.aborted)
            return;
        if (document.activeElement === main)
            refocus(wanted);
        if (place && !scrollY)
            scrollTo(0, place.top);
    }
    main.removeAttribute('aria-busy');
}

history.scrollRestoration = 'manual';
addEventListener('hashchange', navigate);
addEventListener('reload', navigate);
addEventListener('refused', () => {
    session.caller = undefined;
    navigate();
});
// A link to the view that is shown changes no address, but its user wants to see what is new.
addEventListener('click', event => {
    const target = event.target instanceof Element && event.target.closest('a');
    if (target && target.href === location.href && !event.ctrlKey && !event.metaKey && !event.shiftKey)
        reload();
});
addEventListener('keydown', event => {
    const box = main.querySelector('input');
    if (event.key === '/' && box && !(event.target instanceof HTMLInputElement || event.ctrlKey || event.metaKey)) {
        event.preventDefault();
        box.select();
        box.focus();
    }
});
navigate();
