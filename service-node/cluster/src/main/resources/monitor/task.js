import { taskActions } from './actions.js';
import { errorOf } from './causes.js';
import { count, duration, elapsed, shownStatus, time, workingTime } from './format.js';
import { LogView } from './logs.js';
import { outlineFacts, taskCard } from './outline.js';
import { Fragment, h, useRef } from './preact.js';
import { Rejects } from './rejects.js';
import { linkHere } from './route.js';
import { facts, status, table } from './widgets.js';
import { inWords, worded } from './wording.js';

/** @import { Attempt, Run, Task, User } from './types.js' */

const RATE_MILLIS = 10_000;

/** Rows a second: lately while the session runs, and on average after it. @param {Task} task @param {number} rows */
function useRate(task, rows) {
  const samples = useRef(/** @type {{at: number, rows: number, phase: string}[]} */ ([]));
  const now = { at: Date.now(), rows, phase: task.phase };
  samples.current = [
    ...samples.current.filter((old) => now.at - old.at < RATE_MILLIS && old.phase === now.phase && old.rows <= rows),
    now,
  ];
  const first = samples.current[0] ?? now;
  const [done, millis] =
    task.status === 'RUNNING'
      ? [rows - first.rows, now.at - first.at]
      : [Number(task.rowsCommitted), Number(task.workingMillis)];
  return millis > 0 ? Math.round((done * 1000) / millis) : 0;
}

/** @param {{task: Task}} props */
function SessionFigures({ task }) {
  const total = Number(task.rowsTotal);
  const rows = total ? Math.max(Number(task.rowsWritten), Number(task.rowsCommitted)) : Number(task.rowsRead);
  const rate = useRate(task, rows);
  const running = task.status === 'RUNNING';
  return h(
    Fragment,
    null,
    total > 0 &&
      h('progress', { max: total, value: running ? rows : Number(task.rowsCommitted), 'aria-label': 'Rows loaded' }),
    facts([
      ['Phase', task.phase],
      ['Read', count(task.sources.reduce((sum, each) => sum + Number(each.rowsRead), 0) || task.rowsRead)],
      ['Committed', count(task.rowsCommitted)],
      ['Rejected', count(task.rowsRejected)],
      ['Rate', rate && `${count(rate)}/s`],
      ['Left', running && rate && total > rows && duration(((total - rows) * 1000) / rate)],
      ['Lag', Number(task.lagMillis) && duration(Number(task.lagMillis))],
      ['Checkpoint', task.checkpoint],
    ]),
    task.sources.length + task.targets.length > 0 &&
      table(
        ['Source or target', 'Read', 'Written', 'Rejected'],
        [
          ...task.sources.map((each) => [`from ${each.name}`, count(each.rowsRead), '', count(each.rowsRejected)]),
          ...task.targets
            .filter((each) => each.name)
            .map((each) => [`to ${each.name}`, '', count(each.rowsCommitted), count(each.rowsRejected)]),
        ],
      ),
  );
}

/** @param {Task} task @param {Attempt | undefined} shown */
const attemptTable = (task, shown) =>
  table(
    ['Attempt', 'Node', 'Status', 'Time', 'Cause'],
    task.attempts.map((attempt) => [
      h(
        'a',
        { href: linkHere({ task: task.path, log: attempt.logId }), 'aria-current': attempt === shown },
        attempt.number,
        attempt.partition > 0 && ` of #${attempt.partition}`,
      ),
      attempt.node,
      status(attempt.status),
      elapsed(attempt),
      attempt.error && h('span', { class: 'cause', title: attempt.error }, inWords(attempt.error)),
    ]),
  );

/** @param {{run: Run, task: Task, description: string, logId: string, user: User}} props */
export function TaskPanel({ run, task, description, logId, user }) {
  const shown = task.attempts.find((attempt) => attempt.logId === logId) ?? task.attempts.at(-1);
  return taskCard(
    task,
    status(shownStatus(task)),
    taskActions(run, task, user),
    description && h('p', { class: 'description' }, description),
    facts([
      ...outlineFacts(task),
      ['Started', time(task.startTime)],
      ['Working time', workingTime(task)],
      ['Usual', task.usualMillis !== '0' && duration(Number(task.usualMillis))],
      ['Waits for', task.waitingFor && worded(task.waitingFor)],
      ['Its failure', task.caught && 'was caught, and does not fail the run'],
    ]),
    task.error && !task.skipped && h('div', { class: 'problem' }, errorOf(task.error)),
    task.type === 'session' && shown && h(SessionFigures, { task }),
    task.attempts.length > 1 && attemptTable(task, shown),
    Number(task.rowsRejected) > 0 && h(Rejects, { runId: run.id, task: task.path }),
    shown && h(LogView, { key: shown.logId, runId: run.id, attempt: shown }),
  );
}
