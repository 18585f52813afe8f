import { runActions } from './actions.js';
import { useLive } from './api.js';
import { ACTIVE, culprits, elapsed, scopeOf, time, word } from './format.js';
import { Graph } from './graph.js';
import { Fragment, h, useRef } from './preact.js';
import { linkHere, workflowLink } from './route.js';
import { TaskPanel } from './task.js';
import { timeline } from './timeline.js';
import { card, facts, pending, status, useTitle, valueTable } from './widgets.js';

/** @import { Query, Run, Task, User } from './types.js' */

const MOST_CAUSES = 3;

/** @param {Run} run */
const blamed = (run) =>
  culprits(run)
    .filter((task) => task.error)
    .slice(0, MOST_CAUSES);

/** @param {Run} run */
function causes(run) {
  const tasks = blamed(run);
  const own = tasks.some((task) => run.error.includes(task.error)) ? '' : run.error;
  return (
    (own || tasks.length > 0) &&
    h(
      'section',
      { class: `causes ${run.status}`, 'aria-label': 'Cause' },
      own && h('p', null, own),
      tasks.map((task) =>
        h(
          'p',
          null,
          h('a', { href: linkHere({ task: task.path, log: '', scope: '' }) }, task.path),
          ` ${word(task.status).toLowerCase()}: ${task.error}`,
        ),
      ),
    )
  );
}

/** The task that a reader most likely came for. @param {Run} run @param {Task | undefined} shown */
function mostTelling(run, shown) {
  const working = run.tasks.filter((task) => ACTIVE.includes(task.status) && task.attempts.length > 0);
  return (
    culprits(run)[0] ??
    working.find((task) => task.path === shown?.path) ??
    working[0] ??
    run.tasks.find((task) => task.path === shown?.path) ??
    run.tasks.find((task) => task.attempts.length > 0) ??
    run.tasks[0]
  );
}

/** @param {{id: string, query: Query, user: User}} props */
export function RunPage({ id, query, user }) {
  const live = useLive('GetRun', { runId: id }, 1000);
  const shown = useRef(/** @type {Task | undefined} */ (undefined));
  const run = live.data;
  useTitle(run ? `${word(run.status)}: ${run.workflow} ${id}` : `Run ${id}`);
  if (!run) {
    return pending(live);
  }
  const task = run.tasks.find((each) => each.path === query.task) ?? mostTelling(run, shown.current);
  shown.current = task;
  const selected = task?.path ?? '';
  const inputs = [valueTable(run.parameters, 'Parameter'), valueTable(run.variables, 'Variable')];
  return h(
    Fragment,
    null,
    h(
      'div',
      { class: 'title' },
      h(
        'h1',
        null,
        h('a', { href: workflowLink(run.workflow) }, run.workflow),
        h('span', { class: 'number' }, `run ${run.id}`),
        status(run.status),
      ),
      h('div', { class: 'buttons' }, runActions(run, user)),
    ),
    facts([
      ['Started', time(run.startTime)],
      ['Time', elapsed(run)],
      ['By', run.startedBy || 'its schedule'],
      ['Instance', run.instance],
      ['Version', run.folderVersion],
      ['Failovers', run.failovers.length],
      ['Recoveries', run.recoveries.length],
      ['Discarded', run.discarded && 'yes'],
    ]),
    causes(run),
    run.warnings.map((warning) => h('p', { class: 'causes SUSPENDED' }, warning)),
    h(
      'div',
      { class: 'columns' },
      h(
        'div',
        null,
        card(
          'Graph',
          h(Graph, { tasks: run.tasks, selected, scope: query.scope ?? scopeOf(query.task ?? ''), live: true }),
        ),
        card('Timeline', timeline(run, selected)),
        inputs.some(Boolean) && card('Parameters and variables', ...inputs),
      ),
      task &&
        h(TaskPanel, {
          key: task.path,
          run,
          task,
          logId: query.log ?? '',
          user,
          explained: blamed(run).includes(task),
        }),
    ),
  );
}
