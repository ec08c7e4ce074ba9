// Sorts an address's parameters into those that its view uses and the rest, which the page names.
import { h } from './dom.js';
import { notice } from './panel.js';

/** @param {string[]} keys that may repeat, with any value: the API judges them @returns {Takes} */
export const freely = keys => Object.fromEntries(keys.map(key => [key, { repeats: true }]));

/** @param {string[]} values */
export const oneOf = values => ({ accepts: (/** @type {string} */ value) => values.includes(value) });

/** @param {string[]} keys */
const offer = keys => keys.length ? `It takes ${keys.join(', ')}.` : 'It takes none.';

/**
 * @param {URLSearchParams} params @param {Takes} takes
 * @returns {{ used: URLSearchParams, warning: Child }}
 */
export function sift(params, takes) {
    const used = new URLSearchParams(), unknown = new Set();
    /** @type {Child[]} */
    const unfit = [];
    for (const [key, value] of params) {
        if (!Object.hasOwn(takes, key))
            unknown.add(key);
        else if (used.has(key) && !takes[key].repeats)
            unfit.push([h('code', {}, `${key}=${value}`), ` comes after another ${key}. `]);
        else if (takes[key].accepts?.(value, params) === false)
            unfit.push([h('code', {}, `${key}=${value}`), ' has no meaning here. ']);
        else
            used.append(key, value);
    }
    return {
        used,
        warning: unfit.length + unknown.size > 0 && h('div', { id: 'unused' },
            notice('warning', h('strong', {}, 'Part of the address was not used: '), unfit, unknown.size > 0 && [
                'This view has no parameter ', [...unknown].map((key, index) => [index > 0 && ' or ', h('code', {}, key)]),
                '. ', offer(Object.keys(takes))])),
    };
}
