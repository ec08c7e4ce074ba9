// Asks for a token. The address stays, so the view that was wanted comes next.
import { reload } from '../address.js';
import { h, put } from '../dom.js';
import { notice } from '../panel.js';
import { setToken } from '../session.js';
import { field, heading, submit } from '../widgets.js';

/** @param {Page} page @param {string} cause why the last token was refused, or '' */
export function showSignIn(page, cause) {
    const token = h('input', { id: 'token', type: 'password', required: true, autocomplete: 'off' });
    /** @param {Event} event */
    function signIn(event) {
        event.preventDefault();
        setToken(token.value.trim().replace(/^.*#token=/, ''));
        reload();
    }
    put(page.root, h('form', { class: 'sign-in', submit: signIn },
        heading('Sign in'),
        cause && notice('error', h('strong', {}, 'That token was refused: '), cause),
        h('div', { class: 'row' }, field('Token', token, 'wide'), submit('Sign in')),
        h('p', { class: 'quiet' }, 'It is kept until you close this tab. ', h('code', {}, 'cms up'),
            ' prints a link with one, and an administrator can make you your own:'),
        h('pre', {}, 'cms token create NAME --role reader')));
    token.focus();
}
