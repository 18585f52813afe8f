import { useLive } from './api.js';
import { DaysCard } from './days.js';
import { durations } from './durations.js';
import { duration, hasMapping } from './format.js';
import { openCalls, TaskGraph } from './graph.js';
import { MappingCard } from './mapping.js';
import { outlineFacts, taskCard } from './outline.js';
import { Fragment, h } from './preact.js';
import { link, versionsLink } from './route.js';
import { runTable } from './runs.js';
import { nextFire, resumeButton, scheduleButton } from './schedule.js';
import { startButton } from './start.js';
import { VariablesCard } from './variables.js';
import { card, empty, facts, pending, status, table, useTitle } from './widgets.js';

/** @import { Query, Run, User, Workflow } from './types.js' */

/** The graph and the chosen task: of the page's workflow, or of one that it calls. @param {Workflow} workflow @param {Query} query @param {User} user */
function definition({ name, tasks }, query, user) {
  const task = tasks.find((each) => each.path === query.task);
  return [
    h(TaskGraph, { tasks, query, selected: task?.path ?? '', live: false }),
    task &&
      taskCard(
        task,
        task.status === 'DISABLED' && status(task.status),
        startButton('Run only this', { workflow: name, onlyTask: task.path }, user),
        task.description && h('p', { class: 'description' }, task.description),
        facts(outlineFacts(task)),
      ),
    task &&
      hasMapping(task) &&
      h(MappingCard, { key: task.path, of: { workflow: name }, task: task.path, ended: false, query }),
  ];
}

/** @param {string} name @param {Run[]} runs */
function pastRuns(name, runs) {
  // A run that is under way, has failed or is of one part says nothing of how long the work takes.
  const times = runs
    .filter((run) => run.status === 'SUCCEEDED' && !run.onlyTask && !run.fromTask)
    .map((run) => Number(run.workingMillis));
  return runs.length === 0
    ? empty('It has not run.')
    : [
        times.length > 0 &&
          facts([
            ['Longest success', duration(Math.max(...times))],
            ['Shortest success', duration(Math.min(...times))],
          ]),
        durations(runs, true),
        runTable(runs.slice(0, 10)),
        h('p', { class: 'pager' }, h('a', { href: link('runs', { workflow: name }) }, 'All its runs')),
      ];
}

/** @param {{query: Query, user: User}} props */
export function WorkflowPage({ query, user }) {
  const name = query.name ?? '';
  useTitle(name);
  const live = useLive('GetWorkflow', { workflow: name }, 3000);
  const called = openCalls(query).at(-1)?.target;
  const inner = useLive('GetWorkflow', called ? { workflow: called } : null, 3000);
  const past = useLive('ListRuns', { workflow: name, limit: 40 }, 3000);

  const [workflow, open] = [live.data, called ? inner.data : live.data];
  if (!workflow) {
    return pending(live);
  }
  const parameters = workflow.parameters.map((each) => [
    h('div', null, each.name, h('small', null, each.description)),
    each.type,
    each.defaultValue === undefined ? h('em', null, 'none') : h('code', null, each.defaultValue),
  ]);
  return h(
    Fragment,
    null,
    h(
      'div',
      { class: 'title' },
      h('h1', null, name),
      h(
        'div',
        { class: 'buttons' },
        resumeButton(workflow, user),
        scheduleButton(workflow, user),
        startButton('Start', { workflow: name }, user, 'primary'),
      ),
    ),
    workflow.description && h('p', { class: 'description' }, workflow.description),
    facts([
      ['Version', h('a', { href: versionsLink(name) }, workflow.folderVersion)],
      ['Schedule', workflow.schedule || 'none'],
      ['Next', nextFire(workflow)],
      ['Concurrent', workflow.concurrent],
    ]),
    h('div', null, open ? definition(open, query, user) : pending(inner)),
    h(DaysCard, { workflow, query, user }),
    parameters.length > 0 && card('Parameters', table(['Name', 'Type', 'Default'], parameters)),
    h(VariablesCard, { workflow: name, query, user }),
    card('Past runs', past.data ? pastRuns(name, past.data.runs) : pending(past)),
  );
}
