// Asks the manager, and reads its JSON lines as they come.
import { changed } from './address.js';
import { now, offsetText, zone } from './format.js';
import { session } from './session.js';

export class ApiError extends Error {
    /** @param {string} message @param {number} status 0 without an answer; 200 if it failed after it had begun */
    constructor(message, status) {
        super(message);
        this.status = status;
    }
}

/**
 * @param {string} route @param {URLSearchParams | Params} params @param {AbortSignal} signal
 * @returns {Promise<ReadableStream<Uint8Array>>}
 */
async function ask(route, params, signal) {
    if (/[^ -~]/.test(session.token))
        throw new ApiError('a token has only plain letters, digits and signs', 401);
    const response = await fetch(`v1/${route}?${changed(params)}`, {
        signal,
        cache: 'no-store',
        headers: session.token ? { Authorization: `Bearer ${session.token}` } : {},
    }).catch(() => {
        throw new ApiError('the manager cannot be reached', 0);
    });
    if (response.ok && response.body)
        return response.body;
    const refusal = await response.json().catch(() => ({}));
    // Browsers still use old names, such as Asia/Calcutta, that a server's zone data may lack.
    if (response.status === 400 && changed(params).get('tz') === zone && refusal.error?.includes(zone))
        return ask(route, changed(params, { tz: offsetText(now()) }), signal);
    if (response.status === 401 && session.caller)
        dispatchEvent(new Event('refused'));
    throw new ApiError(refusal.error ?? `the answer has the status ${response.status}`, response.status);
}

/**
 * Gives each line but an error, which it throws. Leaving the loop ends the request.
 * @param {string} route @param {URLSearchParams | Params} params @param {AbortSignal} signal
 * @returns {AsyncGenerator<any>}
 */
export async function* stream(route, params, signal) {
    const reader = (await ask(route, params, signal)).getReader();
    const decoder = new TextDecoder();
    let unfinished = '';
    try {
        for (;;) {
            const { done, value } = await reader.read().catch(() => {
                throw new ApiError('the connection to the manager was lost', 200);
            });
            const lines = (unfinished + (done ? '\n' : decoder.decode(value, { stream: true }))).split('\n');
            unfinished = lines.pop() ?? '';
            for (const line of lines.filter(Boolean)) {
                const row = JSON.parse(line);
                if (row.error)
                    throw new ApiError(row.error, 200);
                yield row;
            }
            if (done)
                return;
        }
    } finally {
        reader.cancel().catch(() => undefined);
    }
}

/** @typedef {(route: string, params?: URLSearchParams | Params, most?: number) => Promise<any[]>} Get */

/**
 * Makes a function that gets an answer's rows, or the first of them. What is amiss with an answer that
 * still has rows goes into caveats.
 * @param {AbortSignal} signal @param {Set<string>} [caveats]
 * @returns {Get}
 */
export function getter(signal, caveats = new Set()) {
    return async (route, params = {}, most = Infinity) => {
        const rows = [];
        try {
            for await (const row of stream(route, params, signal)) {
                if (row.warning)
                    caveats.add(`Warning: ${row.warning}`);
                else if (rows.push(row) >= most)
                    break;
            }
        } catch (error) {
            if (!rows.length || !(error instanceof ApiError))
                throw error;
            caveats.add(`This answer is partial: ${error.message}`);
        }
        return rows;
    };
}

/** @param {unknown} error */
export const causeOf = error => error instanceof Error ? error.message : String(error);

/**
 * Resolves after the time, or as soon as the signal ends.
 * @param {number} milliseconds @param {AbortSignal} signal
 */
export function rest(milliseconds, signal) {
    return new Promise(resolve => {
        const finish = () => {
            clearTimeout(timer);
            signal.removeEventListener('abort', finish);
            resolve(undefined);
        };
        const timer = setTimeout(finish, signal.aborted ? 0 : milliseconds);
        signal.addEventListener('abort', finish);
    });
}
