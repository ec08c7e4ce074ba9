// Who is using the page. The token lasts as long as the tab.

const KEY = 'cms-token';
const READERS = ['reader', 'writer', 'operator', 'admin'];

/** A browser may be set to refuse all storage; the token then lasts until the page is reloaded. */
function storage() {
    try {
        return sessionStorage;
    } catch {
        return undefined;
    }
}

/** @type {{ token: string, caller?: Caller }} */
export const session = { token: storage()?.getItem(KEY) ?? '' };

/** @param {string} token '' to forget it */
export function setToken(token) {
    session.token = token;
    session.caller = undefined;
    if (token)
        storage()?.setItem(KEY, token);
    else
        storage()?.removeItem(KEY);
}

/** Moves a token from the address, and so from the tab's history, into the session. */
export function takeTokenFromAddress() {
    const token = new URLSearchParams(location.hash.slice(1)).get('token');
    if (!location.hash.startsWith('#token=') || token === null)
        return;
    history.replaceState(null, '', location.pathname);
    setToken(token);
}

/** Whether the caller may see more than their own jobs. The daemons decide; this only spares refusals. */
export const isReader = () => READERS.includes(session.caller?.role ?? '');
