// The lines of a pattern. The API has no such filter, since patterns belong to one answer, so regular expressions stand in.
import { h } from './dom.js';
import { quiet } from './widgets.js';

const MASK = '<*>';
// With more, a request could outgrow the manager's limit on a URL.
const MOST_EXCEPTIONS = 200;

// A byte that is not UTF-8 comes spelt out. No expression matches it, or across it.
const BAD_BYTE = /\\x[89a-f][0-9a-f]/;

/** @param {string} pattern */
const piecesOf = pattern => pattern.split(MASK);

/** @param {string} text */
export const quoted = text => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');

/**
 * A mask stands for anything. If that is nothing, one space may serve on both its sides.
 * Each piece but the last takes its first place for good, so that a long message costs no backtracking.
 * @param {string} pattern
 */
function expressionOf(pattern) {
    const [first, ...others] = piecesOf(pattern).map(quoted);
    const rest = others.map(piece => piece.replace(/^ /, '(?<= )'))
        .map((piece, index) => index < others.length - 1 ? `(?>.*?${piece})` : `.*${piece}`);
    return `${first}${rest.join('')}\\s*\\z`;
}

/** @param {string} pattern */
function demands(pattern) {
    const texts = piecesOf(pattern).flatMap(piece => piece.split(BAD_BYTE)).sort((a, b) => b.length - a.length).map(quoted);
    // The manager skips blocks by a plain text, which it does not look for in an expression with options.
    return BAD_BYTE.test(pattern) ? texts : [texts[0], `(?s-i)^${expressionOf(pattern)}`];
}

/**
 * The API's filters for messages that fit all the patterns and none of the exceptions.
 * @param {string[]} patterns @param {string[]} exceptions
 */
export const regexesOf = (patterns, exceptions) =>
    [...patterns.flatMap(demands), ...exceptions.map(pattern => `(?s-i)^(?!${expressionOf(pattern)})`)];

/**
 * As expressionOf() would match.
 * @param {string[]} pieces @param {string} text
 */
function fits([first, ...others], text) {
    if (!others.length || !text.startsWith(first))
        return text === first;
    let end = first.length;
    return others.every((piece, index) => {
        const from = piece.startsWith(' ') ? Math.max(end - 1, 0) : end;
        const at = index < others.length - 1 ? text.indexOf(piece, from) : text.length - piece.length;
        end = at + piece.length;
        return at >= from && text.startsWith(piece, at);
    });
}

/**
 * The other patterns whose lines would pass for this group's, as those of "closed by <*> at once" would for "closed by <*>".
 * @param {Group} group @param {Group[]} groups
 */
export function narrowerPatterns(group, groups) {
    const pieces = piecesOf(String(group.pattern));
    return groups.filter(other => other.pattern && other.pattern !== group.pattern && fits(pieces, String(other.pattern)))
        .slice(0, MOST_EXCEPTIONS).map(other => String(other.pattern));
}

/** @param {string} pattern */
export const patternText = pattern =>
    h('bdi', { class: 'pattern', dir: 'ltr' }, pattern.split(MASK).map((part, index) => [index > 0 && quiet(MASK), part]));
