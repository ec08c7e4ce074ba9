// Builds elements. Every string goes in as text, with the characters that could mislead spelt out.

// Controls, bidi marks and other invisible characters.
const UNSEEN = /([\p{Cc}\p{Cf}\p{Zl}\p{Zp}])/gu;
const SHORT_ESCAPES = new Map([['\n', '\\n'], ['\r', '\\r'], ['\t', '\\t']]);

/** @param {string} character */
function spell(character) {
    const code = character.codePointAt(0) ?? 0;
    const hex = code.toString(16);
    return SHORT_ESCAPES.get(character) ?? (code < 0x80 ? `\\x${hex.padStart(2, '0')}` : `\\u{${hex}}`);
}

/**
 * For where only a string fits, such as a title.
 * @param {string} text
 */
export function plain(text) {
    return text.replace(UNSEEN, spell);
}

/** @param {Element} parent @param {Child} child */
function append(parent, child) {
    if (Array.isArray(child)) {
        child.forEach(item => append(parent, item));
    } else if (child instanceof Node) {
        parent.append(child);
    } else if (child || child === 0) {
        String(child).split(UNSEEN).forEach((part, index) =>
            parent.append(index % 2 ? h('span', { class: 'escape' }, spell(part)) : part));
    }
}

/**
 * An attribute that is false or undefined is left out, and a function listens for the event of its name.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string | number | boolean | undefined | ((event: any) => unknown)>} [attributes]
 * @param {...Child} children
 */
export function h(tag, attributes = {}, ...children) {
    const element = document.createElement(tag);
    for (const [name, value] of Object.entries(attributes)) {
        if (typeof value === 'function')
            element.addEventListener(name, value);
        else if (value !== false && value !== undefined)
            element.setAttribute(name, value === true ? '' : name === 'value' ? String(value) : plain(String(value)));
    }
    append(element, children);
    return element;
}

/** @param {Element} element @param {...Child} children */
export function put(element, ...children) {
    element.replaceChildren();
    append(element, children);
}

/**
 * The policy forbids style attributes, but not this.
 * @param {HTMLElement} element @param {Record<string, number>} shares
 */
export function setShares(element, shares) {
    for (const [property, share] of Object.entries(shares))
        element.style.setProperty(property, `${100 * share}%`);
    return element;
}

/** A selector that finds the focused element again once it has been built anew, or ''. */
export function focusMark() {
    const element = document.activeElement;
    const href = element?.getAttribute('href');
    if (element?.id)
        return `#${CSS.escape(element.id)}`;
    return href ? `main a[href="${CSS.escape(href)}"]` : '';
}

/** @param {string} mark */
export function refocus(mark) {
    const element = mark ? document.querySelector(mark) : null;
    if (element instanceof HTMLElement)
        element.focus({ preventScroll: true });
    return element !== null;
}
