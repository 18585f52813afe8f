import { Drawing } from './drawing.js';
import { isOf, scopeOf, shownStatus, sign, word, workingTime } from './format.js';
import { h } from './preact.js';
import { currentRoute, link, linkHere } from './route.js';
import { reveal } from './widgets.js';

/** @import { Query, Task, TaskLink } from './types.js' */

/** The scope that is the top. With none, the graph shows that of the chosen task. */
const TOP = '.';
const FEW_TASKS = 12;
const MOST_SUGGESTED = 2000;

/** The calls that are open in place, outermost first: each a task, and its run or its workflow. @param {Query} query */
export const openCalls = (query) =>
  (query.in ?? '')
    .split(',')
    .filter(Boolean)
    .map((entry) => ({ task: entry.slice(0, entry.indexOf(':')), target: entry.slice(entry.indexOf(':') + 1) }));

/** @param {{task: string, target: string}[]} calls */
const written = (calls) => calls.map(({ task, target }) => `${task}:${target}`).join(',');

/** @param {Task} task @returns {TaskLink[]} */
export const linksTo = (task) =>
  task.links.length > 0 ? task.links : task.after.map((from) => ({ from, status: 'succeeded', when: '' }));

/** Empty for one that simply follows a success. @param {TaskLink} link */
export const conditionOf = ({ status, when }) =>
  [status === 'failed' && 'on failure', status === 'any' && !when && 'however it ends', when && `if ${when}`]
    .filter(Boolean)
    .join(', ');

/** Chooses a task of what is open. @param {string} task */
export const taskLink = (task) => linkHere({ task, scope: '', log: '', part: '' });

/**
 * The tasks of one scope. A worklet, a loop, an iteration or a call opens when it is chosen.
 * @param {{tasks: Task[], query: Query, selected: string, live: boolean}} props `live` is false where there is no run
 */
export function TaskGraph({ tasks, query, selected, live }) {
  const scope = query.scope === TOP ? '' : (query.scope ?? scopeOf(selected));
  const scopes = new Set(tasks.map((task) => scopeOf(task.path)));
  const here = tasks.filter((task) => scopeOf(task.path) === scope);
  const page = currentRoute().parts.join('/');
  const calls = openCalls(query);
  const boxes = here.map((task) => {
    const { path, type } = task;
    const target = type === 'call' && (live ? task.calledRun !== '0' && task.calledRun : task.otherWorkflow);
    const opens = target || scopes.has(path);
    const chosen = target
      ? { in: written([...calls, { task: path, target }]), task: '', scope: '' }
      : { in: written(calls), task: path, scope: opens ? path : '' };
    return {
      id: path,
      sign: sign(shownStatus(task)),
      name: path.slice(path.lastIndexOf('.') + 1) + (task.item && `: ${task.item}`),
      note: [type, opens ? 'open ›' : workingTime(task)].filter(Boolean).join(' · '),
      look: shownStatus(task),
      title: [live ? `${path}: ${word(shownStatus(task))}` : path, type, task.item].filter(Boolean).join(', '),
      href: link(page, { ...query, log: '', part: '', ...chosen }),
      onClick: () => reveal(opens ? 'graph' : 'task'),
    };
  });
  const paths = new Set(here.map((task) => task.path));
  const arrows = here.flatMap((task) =>
    linksTo(task)
      .filter(({ from }) => paths.has(from))
      .map((each) => ({ from: each.from, to: task.path, label: conditionOf(each), look: `on-${each.status}` })),
  );
  return h(
    'section',
    { class: 'card', 'aria-label': 'Graph' },
    h(
      'div',
      { class: 'title' },
      h('h2', { id: 'graph', tabIndex: -1 }, 'Graph'),
      tasks.length > FEW_TASKS && finder(tasks),
    ),
    (scope || calls.length > 0) && trail(calls, scope, live),
    h(Drawing, { key: `${query.in} ${scope}`, boxes, arrows, selected }),
  );
}

/** @param {Task[]} tasks */
function finder(tasks) {
  /** @param {Event} event */
  const onSubmit = (event) => {
    event.preventDefault();
    const input = /** @type {HTMLInputElement} */ (/** @type {HTMLElement} */ (event.currentTarget).firstElementChild);
    const found =
      tasks.find((task) => task.path === input.value) ??
      tasks.find((task) => isOf(`${task.path} ${task.item}`, input.value));
    input.setCustomValidity(found ? '' : 'No task has that in its name.');
    if (input.reportValidity() && found) {
      location.hash = taskLink(found.path);
      reveal('task');
    }
    input.addEventListener('input', () => input.setCustomValidity(''), { once: true });
  };
  return h(
    'form',
    { onSubmit },
    h('input', { type: 'search', list: 'task-paths', placeholder: 'Find a task', 'aria-label': 'Find a task' }),
    h(
      'datalist',
      { id: 'task-paths' },
      tasks.slice(0, MOST_SUGGESTED).map((task) => h('option', { value: task.path })),
    ),
  );
}

/** @param {{task: string, target: string}[]} calls @param {string} scope @param {boolean} live */
function trail(calls, scope, live) {
  /** @param {string} label @param {number} depth of calls @param {Query} [query] */
  const step = (label, depth, query = {}) =>
    h(
      'a',
      { href: linkHere({ in: written(calls.slice(0, depth)), scope: '', task: '', log: '', part: '', ...query }) },
      label,
    );
  const names = scope.split('.').filter(Boolean);
  const top = { scope: TOP };
  return h(
    'nav',
    { class: 'trail', 'aria-label': 'Open tasks' },
    step('Workflow', 0, top),
    calls.map(({ task, target }, depth) => [
      ' › ',
      step(task, depth, { task }),
      ' › ',
      step(live ? `run ${target}` : target, depth + 1, top),
    ]),
    names.map((name, depth) => {
      const path = names.slice(0, depth + 1).join('.');
      return [' › ', step(name, calls.length, { scope: path, task: path })];
    }),
  );
}
