// The machine's nodes as cells, by cabinet, chassis and slot.
import { address, nodeSetOf } from './address.js';
import { h, plain } from './dom.js';
import { amount } from './format.js';
import { link, quiet } from './widgets.js';

const MANY_NODES = 2000;
const SLOT_ROWS = 4;
const HINT = 'Nodes. The arrow keys move, and Enter opens one.';
const natural = new Intl.Collator('en', { numeric: true }).compare;
/** @type {Map<string, number[]>} */
const DIRECTIONS = new Map([['ArrowLeft', [-1, 0]], ['ArrowRight', [1, 0]], ['ArrowUp', [0, -1]], ['ArrowDown', [0, 1]]]);

/**
 * In the order of their names; those without come last.
 * @param {ClusterNode[]} nodes @param {'cabinet' | 'chassis' | 'slot'} key
 */
function groupBy(nodes, key) {
    /** @type {Map<string, ClusterNode[]>} */
    const groups = new Map();
    for (const node of nodes) {
        const name = node[key] ?? '';
        if (!groups.get(name)?.push(node))
            groups.set(name, [node]);
    }
    return [...groups].sort(([a], [b]) => Number(!a) - Number(!b) || natural(a, b));
}

/**
 * Plain columns, because thousands of CSS grids are slow to lay out.
 * @param {ClusterNode[]} blade
 */
function columnsOf(blade) {
    blade.sort((a, b) => natural(a.cname ?? a.name, b.cname ?? b.name));
    return Array.from({ length: Math.ceil(blade.length / SLOT_ROWS) }, (_, at) => blade.slice(at * SLOT_ROWS, (at + 1) * SLOT_ROWS));
}

/**
 * The nearest cell in a direction, and best in the same row or column.
 * @param {HTMLElement[]} cells @param {Element} from @param {number[]} direction
 */
function neighbour(cells, from, [right, down]) {
    const origin = from.getBoundingClientRect();
    let best, least = Infinity;
    for (const cell of cells) {
        const box = cell.getBoundingClientRect(), x = box.left - origin.left, y = box.top - origin.top;
        const ahead = x * right + y * down, cost = ahead + 8 * Math.abs(x * down + y * right);
        if (ahead > 1 && cost < least)
            [best, least] = [cell, cost];
    }
    return best;
}

/**
 * The floor is one stop for Tab, and the arrows move within it.
 * @param {ClusterNode[]} nodes
 * @param {(index: number) => void} point is told which node has the pointer or the focus
 */
export function createFloor(nodes, point) {
    const cells = nodes.map(node => h('a',
        { class: 'cell', tabindex: -1, href: `#/node?name=${encodeURIComponent(nodeSetOf(node.name))}` }));
    const cellOf = new Map(nodes.map((node, index) => [node, cells[index]]));
    /** @param {ClusterNode[]} members */
    const cellsOf = members => members.map(node => cellOf.get(node));
    /** @param {string} cabinet @param {string} name @param {ClusterNode[]} members */
    const chassis = (cabinet, name, members) => h('div', { class: 'chassis' },
        name && h('span', { class: 'label' }, name.startsWith(cabinet) ? name.slice(cabinet.length) : name),
        groupBy(members, 'slot').map(([slot, blade]) => !slot ? h('div', { class: 'loose' }, cellsOf(blade))
            : columnsOf(blade).map(column => h('div', { class: 'slot' }, cellsOf(column)))));

    const element = h('div', { class: nodes.length > MANY_NODES ? 'floor dense' : 'floor', role: 'group', 'aria-label': HINT },
        groupBy(nodes, 'cabinet').map(([name, members]) => h('div', { class: name ? 'cabinet' : 'cabinet unplaced' },
            // A place that is only a number would be taken for a nid.
            h('h3', {}, !name ? 'Without a place' : /^\d+$/.test(name) ? name : link(address('node', { name: nodeSetOf(name) }), name),
                ' ', quiet(amount(members.length, 'node'))),
            groupBy(members, 'chassis').map(([inner, group]) => chassis(name, inner, group)))));
    element.querySelectorAll('h3 a').forEach(anchor => anchor.setAttribute('tabindex', '-1'));

    let stop = /** @type {HTMLElement} */ (element.querySelector('.cell'));
    stop.tabIndex = 0;
    /** @param {Event} event */
    const indexOf = event => cells.findIndex(cell => cell === event.target);
    element.addEventListener('pointerover', event => indexOf(event) >= 0 && point(indexOf(event)));
    element.addEventListener('focusin', event => {
        const index = indexOf(event);
        if (index < 0)
            return;
        stop.tabIndex = -1;
        stop = cells[index];
        stop.tabIndex = 0;
        point(index);
    });
    element.addEventListener('keydown', event => {
        const direction = DIRECTIONS.get(event.key);
        if (!direction || event.altKey || event.metaKey)
            return;
        event.preventDefault();
        neighbour(cells, stop, direction)?.focus();
    });

    /**
     * Touches only what changed, which keeps a refresh cheap.
     * @param {number} index @param {string} look @param {string} label @param {boolean} isDimmed
     */
    function paint(index, look, label, isDimmed) {
        const cell = cells[index], text = plain(label);
        if (cell.getAttribute('data-look') !== look)
            cell.setAttribute('data-look', look);
        if (cell.title !== text)
            cell.title = text;
        cell.classList.toggle('dimmed', isDimmed);
    }
    return { element, paint };
}
