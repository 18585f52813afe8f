import { runActions } from './actions.js';
import { useLive } from './api.js';
import { Causes, culprits } from './causes.js';
import { ACTIVE, hasMapping, time, word, workingTime } from './format.js';
import { openCalls, TaskGraph } from './graph.js';
import { MappingCard } from './mapping.js';
import { Fragment, h, useRef } from './preact.js';
import { link, versionsLink, workflowLink } from './route.js';
import { TaskPanel } from './task.js';
import { timeline } from './timeline.js';
import { card, facts, pending, status, table, useTitle, valueTable, warning } from './widgets.js';
import { worded } from './wording.js';

/** @import { Query, RecoveryRecord, Run, Task, User } from './types.js' */

/** The task that a reader most likely came for. @param {Run} run @param {Task | undefined} shown */
function mostTelling(run, shown) {
  const working = run.tasks.filter((task) => ACTIVE.includes(task.status) && task.attempts.length > 0);
  return (
    culprits(run).find((task) => !task.caught) ??
    working.find((task) => task.path === shown?.path) ??
    working[0] ??
    run.tasks.find((task) => task.waitingFor) ??
    run.tasks.find((task) => task.path === shown?.path) ??
    run.tasks.find((task) => task.attempts.length > 0) ??
    run.tasks[0]
  );
}

/** @param {RecoveryRecord} record @param {number} version the one that it went on with */
const changesOf = (record, version) =>
  [
    version !== record.earlierVersion && `Version ${version} in place of ${record.earlierVersion}`,
    ...record.skipTasks.map((path) => `Skipped ${path}`),
    ...record.restartTasks.map((path) => `Restarted ${path}`),
    ...record.values.map(({ name, task, before, after }) => [
      `${name}${task && ` of ${task}`} was `,
      h('code', null, before || '(empty)'),
      ', and became ',
      h('code', null, after || '(empty)'),
    ]),
    record.force && 'Went on anyway',
  ].map((line) => line && h('div', null, line));

/** @param {Run} run */
const recoveries = ({ recoveryRecords: records, folderVersion }) =>
  records.length > 0 &&
  card(
    'Recoveries',
    table(
      ['When', 'By', 'Changes'],
      records.map((record, number) => [
        time(record.time),
        record.by || 'its schedule',
        changesOf(record, records[number + 1]?.earlierVersion ?? folderVersion),
      ]),
    ),
  );

/** @param {Run} run */
function values(run) {
  const ofTasks = run.inputs.filter((input) => input.task);
  const tables = [
    valueTable(run.parameters, 'Parameter'),
    ofTasks.length > 0 &&
      valueTable(
        Object.fromEntries(
          ofTasks.map((each) => [`${each.task}: ${each.name}`, each.secret ? '***' : (each.value ?? '')]),
        ),
        'For one task',
      ),
    valueTable(run.variables, 'Variable'),
  ];
  return tables.some(Boolean) && card('Parameters and variables', ...tables);
}

/** The graph and the chosen task: of the page's run, or of one that it has called. @param {{run: Run, query: Query, user: User}} props */
function Work({ run, query, user }) {
  const shown = useRef(/** @type {Task | undefined} */ (undefined));
  const workflow = useLive('GetWorkflow', { workflow: run.workflow }, 30_000).data;
  const task = run.tasks.find((each) => each.path === query.task) ?? mostTelling(run, shown.current);
  shown.current = task;
  const selected = task?.path ?? '';
  const description = workflow?.tasks.find((each) => each.path === (task?.writtenPath || selected))?.description ?? '';
  return h(
    Fragment,
    null,
    workflow?.description && h('p', { class: 'description' }, workflow.description),
    h(
      'div',
      { class: 'columns' },
      h(TaskGraph, { tasks: run.tasks, query, selected, live: true }),
      task && h(TaskPanel, { run, task, description, logId: query.log ?? '', user }),
      h(
        'div',
        null,
        task &&
          hasMapping(task) &&
          h(MappingCard, {
            key: selected,
            of: { runId: run.id },
            task: selected,
            ended: task.status === 'SUCCEEDED',
            query,
          }),
        card('Timeline', timeline(run, selected)),
        recoveries(run),
        values(run),
      ),
    ),
  );
}

/** @param {{id: string, query: Query, user: User}} props */
export function RunPage({ id, query, user }) {
  const live = useLive('GetRun', { runId: id }, 1000);
  const called = openCalls(query).at(-1)?.target;
  const inner = useLive('GetRun', called ? { runId: called } : null, 1000);
  const [run, open] = [live.data, called ? inner.data : live.data];
  useTitle(run ? `${word(run.status)}: ${run.workflow} ${id}` : `Run ${id}`);
  if (!run) {
    return pending(live);
  }
  const recoverers = [...new Set(run.recoveryRecords.map((record) => record.by || 'its schedule'))];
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
      ['Run date', run.runDate],
      ['Started', time(run.startTime)],
      ['Ended', time(run.endTime)],
      ['Working time', workingTime(run)],
      ['By', run.startedBy || 'its schedule'],
      ['Called by', run.calledBy !== '0' && h('a', { href: link(`runs/${run.calledBy}`) }, `run ${run.calledBy}`)],
      ['Backfill', run.backfill !== '0' && run.backfill],
      ['Only', run.onlyTask],
      ['From', run.fromTask],
      ['Instance', run.instance],
      ['Service', run.service],
      ['Version', h('a', { href: versionsLink(run.workflow) }, run.folderVersion)],
      ['Failovers', run.failovers.length],
      ['Recoveries', run.recoveries.length],
      ['Recovered by', recoverers.join(', ')],
      ['Skipped tasks', run.tasks.filter((task) => task.skipped).length],
      ['Failed tasks', run.failedTasks],
      ['Rejected rows', Number(run.rowsRejected)],
      ['Discarded', run.discarded && 'yes'],
    ]),
    h(Causes, { run }),
    run.warnings.map((text) => warning(worded(text))),
    open ? h(Work, { key: open.id, run: open, query, user }) : pending(inner),
  );
}
