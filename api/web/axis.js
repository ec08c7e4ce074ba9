// A time axis with labels at round local times.
import { h, setShares } from './dom.js';
import { DAY, HOUR, MINUTE, SECOND, clock, day, zoneOffset } from './format.js';

const STEPS = [
    ...[1, 2, 5, 10, 20, 50, 100, 200, 500].map(count => count * 1000),
    ...[SECOND, MINUTE].flatMap(unit => [1, 2, 5, 10, 15, 30].map(count => count * unit)),
    ...[1, 2, 3, 6, 12].map(count => count * HOUR),
];

/** @param {number} time @param {number} step */
function label(time, step) {
    if (step >= DAY || clock(time, 3) === '00:00:00.000')
        return day(time);
    return step >= MINUTE ? clock(time).slice(0, 5) : clock(time, step < SECOND ? 3 : 0);
}

/** @param {number} from @param {number} to */
export function timeAxis(from, to) {
    const least = (to - from) / (innerWidth < 800 ? 4 : 10);
    const step = STEPS.find(candidate => candidate >= least) ?? Math.ceil(least / DAY) * DAY;
    const offset = zoneOffset(from);
    const axis = h('div', { class: 'axis', 'aria-hidden': 'true' });
    for (let time = Math.ceil((from + offset) / step) * step - offset; time < to - least / 2; time += step)
        axis.append(setShares(h('span', {}, label(time, step)), { left: (time - from) / (to - from) }));
    return axis;
}
