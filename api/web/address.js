// A view's address is #/VIEW?PARAMETERS. The fragment never reaches a server or its logs.

/**
 * A copy with changes. An empty or undefined value removes its key.
 * @param {URLSearchParams | Params} params @param {Params} [changes]
 * @returns {URLSearchParams}
 */
export function changed(params, changes = {}) {
    const result = params instanceof URLSearchParams ? new URLSearchParams(params) : changed(new URLSearchParams(), params);
    for (const [key, values] of Object.entries(changes)) {
        result.delete(key);
        [values].flat().filter(value => value || value === 0).forEach(value => result.append(key, String(value)));
    }
    return result;
}

/** @param {URLSearchParams} params @param {string[]} keys */
export const only = (params, keys) => new URLSearchParams([...params].filter(([key]) => keys.includes(key)));

/**
 * Reads a switch as the API does.
 * @param {URLSearchParams} params @param {string} key
 */
export const isOn = (params, key) => !['0', 'false'].includes(params.get(key) ?? '0');

/** @param {string} view @param {URLSearchParams | Params} [params] @param {Params} [changes] */
export function address(view, params = {}, changes = {}) {
    const query = String(changed(params, changes)).replace(/%3A/g, ':').replace(/%2C/g, ',');
    return `#/${view}${query && '?'}${query}`;
}

export function current() {
    const [, view = '', query = ''] = /^#?\/?([^?]*)\??(.*)$/s.exec(location.hash) ?? [];
    return { view, params: new URLSearchParams(query) };
}

/**
 * Going where one is already shows the view afresh.
 * @param {string} target
 */
export function go(target) {
    if (target === location.hash)
        reload();
    else
        location.hash = target;
}

export function reload() {
    dispatchEvent(new Event('reload'));
}

/**
 * The node set of exactly this host, whatever its name holds.
 * @param {string} host
 */
export const nodeSetOf = host => host.replace(/[,!&^[\]*?\\ \t-\r]|^@/g, '\\$&');
