import { sign, word, workingTime } from './format.js';
import { h } from './preact.js';
import { link } from './route.js';
import { arrowKeys, spoken } from './widgets.js';

/** @import { Run } from './types.js' */

/** A bar for each run, oldest first. @param {Run[]} runs newest first */
export function durations(runs, large = false) {
  const longest = Math.max(1, ...runs.map((run) => Number(run.workingMillis)));
  const bars = runs.toReversed().map((run) => {
    const title = `Run ${run.id}: ${word(run.status)}, ${workingTime(run)}`;
    const style = { height: `${(Number(run.workingMillis) * 100) / longest}%` };
    const tabIndex = large && run === runs[0] ? 0 : -1;
    return h(
      'a',
      { class: run.status, href: link(`runs/${run.id}`), title, style, tabIndex },
      spoken(large && sign(run.status), title),
    );
  });
  return runs.length > 0 && h('div', { class: `durations${large ? ' large' : ''}`, onKeyDown: arrowKeys }, bars);
}
