import { word } from './format.js';
import { h, useState } from './preact.js';
import { linkHere } from './route.js';
import { button, excerpt, reveal } from './widgets.js';
import { worded } from './wording.js';

/** @import { Run, Task } from './types.js' */

const FIRST_CAUSES = 3;
const MOST_CAUSES = 100;

/** The tasks that went wrong themselves, the likeliest cause first. @param {Run} run */
export function culprits(run) {
  const byPath = new Map(run.causes.length > 0 ? run.tasks.map((task) => [task.path, task]) : []);
  return run.causes.flatMap((path) => byPath.get(path) ?? []);
}

/** @param {string} error */
export const errorOf = (error) => (error.includes('\n') ? excerpt(error) : worded(error));

/** @param {Task} task */
const cause = (task) =>
  h(
    'div',
    { key: task.path },
    h(
      'a',
      { href: linkHere({ task: task.path, in: '', scope: '', log: '', part: '' }), onClick: () => reveal('task') },
      task.path,
    ),
    ` ${word(task.status).toLowerCase()}${task.caught ? ', and was caught' : ''}${task.error && ': '}`,
    errorOf(task.error),
  );

/** @param {{run: Run}} props */
export function Causes({ run }) {
  const [all, setAll] = useState(false);
  const tasks = culprits(run);
  const real = tasks.filter((task) => !task.caught);
  const shown = all ? tasks.slice(0, MOST_CAUSES) : real.slice(0, FIRST_CAUSES);
  const own = real.some((task) => task.error && run.error.includes(task.error.slice(-200))) ? '' : run.error;
  const caught = tasks.length - real.length;
  const rest = [
    real.length > shown.length && `${real.length - shown.length} more`,
    !all && caught > 0 && `${caught} caught`,
  ];
  return own || tasks.length > 0
    ? h(
        'section',
        {
          class: `causes ${real.length > 0 && run.status === 'RUNNING' ? 'FAILED' : run.status}`,
          'aria-label': 'Cause',
        },
        own && h('div', null, errorOf(own)),
        shown.map(cause),
        rest.some(Boolean) &&
          (all ? rest[0] : button(rest.filter(Boolean).join(', and '), () => setAll(true), 'plain')),
      )
    : null;
}
