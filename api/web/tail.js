// Follows the log from a cursor, so that neither a pause nor a lost connection misses or repeats a line.
import { changed } from './address.js';
import { ApiError, causeOf, rest, stream } from './api.js';

const FIRST_LINES = 50;
const RETRY_MS = 2000;
// The manager sends something every second, once it has found the first lines.
const SILENCE_MS = 15000;

/**
 * @typedef {object} Listener
 * @property {(record: LogRecord) => void} record
 * @property {(cause: string) => void} gap
 * @property {(text: string) => void} warning
 * @property {() => void} connected
 * @property {(cause: string) => void} lost it will try again
 * @property {(error: unknown) => void} refused it will not
 */

/**
 * Makes a function that follows until its signal ends, and goes on from there when called again.
 * @param {URLSearchParams} query @param {Listener} listener
 */
export function createTail(query, listener) {
    let cursor = '';

    /** @param {AbortController} connection */
    async function read(connection) {
        /**
         * Lines before the first cursor would come again after a break, so they are held back.
         * @type {LogRecord[]}
         */
        const held = [];
        let heardAt = Date.now(), isNew = true;
        const watch = setInterval(() => cursor && Date.now() - heardAt > SILENCE_MS && connection.abort(), 1000);
        try {
            for await (const row of stream('tail', changed(query, cursor ? { cursor } : { limit: FIRST_LINES }), connection.signal)) {
                const { gap, warning, time, cursor: next } = /** @type {TailLine} */ (row);
                if (connection.signal.aborted)
                    return;
                if (isNew)
                    listener.connected();
                heardAt = Date.now();
                isNew = false;
                cursor = next ?? cursor;
                if (gap)
                    listener.gap(gap);
                if (warning)
                    listener.warning(warning);
                if (time)
                    held.push(row);
                if (cursor)
                    held.splice(0).forEach(record => listener.record(record));
            }
        } finally {
            clearInterval(watch);
        }
    }

    /** @param {AbortSignal} signal */
    return async signal => {
        while (!signal.aborted) {
            const connection = new AbortController(), hangUp = () => connection.abort();
            signal.addEventListener('abort', hangUp);
            const error = await read(connection).then(() => new Error('the manager ended the connection'), thrown => thrown);
            signal.removeEventListener('abort', hangUp);
            if (signal.aborted)
                return;
            if (error instanceof ApiError && error.status >= 400 && error.status < 500) {
                listener.refused(error);
                return;
            }
            listener.lost(causeOf(error));
            await rest(RETRY_MS, signal);
        }
    };
}
