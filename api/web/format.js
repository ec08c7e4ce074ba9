// Numbers and times for people. A time is microseconds since 1970, which a double holds exactly until 2255.

export const SECOND = 1e6;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

export const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
export const now = () => Date.now() * 1000;

/** @param {number} value @param {number} [width] */
const pad = (value, width = 2) => String(value).padStart(width, '0');
/** @param {number} time */
const dateOf = time => new Date(Math.floor(time / 1000));
/** @param {number} time */
const fractionOf = time => pad((time % SECOND + SECOND) % SECOND, 6);

/** @param {string} stamp RFC 3339 */
export function parseTime(stamp) {
    const fraction = /\.(\d{1,6})/.exec(stamp)?.[1] ?? '';
    return Date.parse(stamp.replace(/\.\d+/, '')) * 1000 + Number(fraction.padEnd(6, '0'));
}

/** @param {string} stamp */
export const isTime = stamp => !Number.isNaN(parseTime(stamp));

/**
 * How far local time is ahead of UTC.
 * @param {number} time
 */
export const zoneOffset = time => -dateOf(time).getTimezoneOffset() * MINUTE;

/** @param {number} time */
export function offsetText(time) {
    const minutes = Math.trunc(zoneOffset(time) / MINUTE);
    return `${minutes < 0 ? '-' : '+'}${pad(Math.floor(Math.abs(minutes) / 60))}:${pad(Math.abs(minutes) % 60)}`;
}

/** @param {number} time */
export function day(time) {
    const date = dateOf(time);
    return `${pad(date.getFullYear(), 4)}-${pad(date.getMonth() + 1)}-${pad(date.getDate())}`;
}

/** @param {number} time @param {number} [digits] of the second's fraction */
export function clock(time, digits = 0) {
    const date = dateOf(time);
    const fraction = digits ? `.${fractionOf(time).slice(0, digits)}` : '';
    return `${pad(date.getHours())}:${pad(date.getMinutes())}:${pad(date.getSeconds())}${fraction}`;
}

/** @param {number} time @param {number} [digits] */
export const moment = (time, digits = 0) => `${day(time)} ${clock(time, digits)}`;

/**
 * Local time with its offset, so that a shared address means the same everywhere.
 * @param {number} time
 */
export function stampOf(time) {
    return `${day(time)}T${clock(time, 6).replace(/\.?0*$/, '')}${zoneOffset(time) ? offsetText(time) : 'Z'}`;
}

/**
 * In its two largest units.
 * @param {number} length
 */
export function duration(length) {
    if (length > 0 && length < SECOND)
        return `${Math.ceil(length / 1000)} ms`;
    const parts = [length / DAY, length % DAY / HOUR, length % HOUR / MINUTE, length % MINUTE / SECOND].map(Math.floor);
    const first = parts.findIndex(part => part > 0);
    const words = parts.map((part, index) => part > 0 && `${part}${'dhms'[index]}`);
    return first < 0 ? '0s' : words.slice(first, first + 2).filter(Boolean).join(' ');
}

/** @param {string} stamp */
export const ago = stamp => `${duration(Math.max(now() - parseTime(stamp), SECOND))} ago`;

const numbers = new Intl.NumberFormat('en', { maximumFractionDigits: 1 });
/** @param {number} value */
export const number = value => numbers.format(value);

const readings = new Intl.NumberFormat('en', { maximumSignificantDigits: 4 });
/**
 * A measured value, which may be far below 1.
 * @param {number} value
 */
export const reading = value => (Math.abs(value) < 100 ? readings : numbers).format(value);

/** @param {number} count @param {string} noun */
export const amount = (count, noun) => `${number(count)} ${noun}${count === 1 ? '' : 's'}`;

/** @param {number} count */
export function bytes(count) {
    const power = Math.min(Math.floor(Math.log2(count || 1) / 10), 4);
    return `${number(count / 1024 ** power)} ${['bytes', 'KiB', 'MiB', 'GiB', 'TiB'][power]}`;
}
