import { startButton } from './actions.js';
import { change, may, useLive } from './api.js';
import { duration, elapsed, fullTime, millisOf, sign, word } from './format.js';
import { Graph } from './graph.js';
import { Fragment, h } from './preact.js';
import { link, workflowLink } from './route.js';
import { runTable } from './runs.js';
import { card, confirmed, empty, facts, pending, status, table, useTitle, valueTable } from './widgets.js';

/** @import { Query, Run, User, Workflow } from './types.js' */

/** A bar for each run, oldest first. @param {Run[]} runs newest first */
function durations(runs, kind = '') {
  const longest = Math.max(1, ...runs.map(millisOf));
  return (
    runs.length > 0 &&
    h(
      'div',
      { class: `durations ${kind}` },
      runs.toReversed().map((run) => {
        const title = `Run ${run.id}: ${word(run.status)}, ${elapsed(run)}`;
        const style = { height: `${(millisOf(run) * 100) / longest}%` };
        return h(
          'a',
          {
            class: run.status,
            href: link(`runs/${run.id}`),
            title,
            'aria-label': title,
            style,
            tabIndex: kind ? 0 : -1,
          },
          kind && h('span', null, sign(run.status)),
        );
      }),
    )
  );
}

/** @param {Workflow} workflow */
const nextTime = (workflow) => workflow.schedule && (workflow.scheduleOn ? fullTime(workflow.nextFireTime) : 'Off');

/** @param {{user: User}} props */
export function WorkflowsPage({ user }) {
  useTitle('Workflows');
  const live = useLive('ListWorkflows', {}, 3000);
  const recent = useLive('ListRuns', { limit: 1000 }, 15_000).data?.runs ?? [];
  const rows = live.data?.workflows.map((workflow) => [
    h('a', { href: workflowLink(workflow.name) }, workflow.name),
    workflow.schedule,
    nextTime(workflow),
    workflow.lastRunId !== '0' && h('a', { href: link(`runs/${workflow.lastRunId}`) }, status(workflow.lastStatus)),
    durations(recent.filter((run) => run.workflow === workflow.name).slice(0, 20)),
    startButton(workflow, user),
  ]);
  const headings = ['Workflow', 'Schedule', 'Next', 'Last run', 'Durations', ''];
  return h(
    Fragment,
    null,
    h('div', { class: 'title' }, h('h1', null, 'Workflows')),
    h(
      'div',
      { class: 'card' },
      rows
        ? rows.length > 0
          ? table(headings, rows)
          : empty('No workflows. Add a folder with: pawl deploy DIR')
        : pending(live),
    ),
  );
}

/** @param {Workflow} workflow */
function scheduleButton({ name, scheduleOn }) {
  const action = () => change('SetSchedule', { workflow: name, on: !scheduleOn });
  return scheduleOn
    ? confirmed('Unschedule', name, 'It no longer starts by itself.', action)
    : confirmed('Schedule', name, 'It starts by itself again.', action);
}

/** @param {{query: Query, user: User}} props */
export function WorkflowPage({ query, user }) {
  const name = query.name ?? '';
  useTitle(name);
  const live = useLive('GetWorkflow', { workflow: name }, 3000);
  const runs = useLive('ListRuns', { workflow: name, limit: 40 }, 3000).data?.runs ?? [];
  const variables = valueTable(useLive('GetVariables', { workflow: name }, 5000).data?.values ?? {}, 'Variable');
  const workflow = live.data;
  if (!workflow) {
    return pending(live);
  }
  const parameters = workflow.parameters.map((each) => [
    each.name,
    each.type,
    each.defaultValue ?? h('em', null, 'required'),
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
        workflow.schedule && may(user, 'OPERATOR', name) && scheduleButton(workflow),
        startButton(workflow, user, 'primary'),
      ),
    ),
    facts([
      ['Version', workflow.folderVersion],
      ['Schedule', workflow.schedule || 'none'],
      ['Next', nextTime(workflow)],
      ['Concurrent', workflow.concurrent],
    ]),
    card('Graph', h(Graph, { tasks: workflow.tasks, scope: query.scope ?? '', selected: '', live: false })),
    parameters.length > 0 && card('Parameters', table(['Name', 'Type', 'Default'], parameters)),
    variables && card('Persistent variables', variables),
    card(
      'Past runs',
      runs.length === 0
        ? empty('It has not run.')
        : [
            facts([
              ['Longest', duration(Math.max(...runs.map(millisOf)))],
              ['Shortest', duration(Math.min(...runs.map(millisOf)))],
            ]),
            durations(runs, 'large'),
            runTable(runs.slice(0, 10)),
            h('p', { class: 'pager' }, h('a', { href: link('runs', { workflow: name }) }, 'All its runs')),
          ],
    ),
  );
}
