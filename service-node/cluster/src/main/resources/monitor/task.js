import { taskActions } from './actions.js';
import { useLive } from './api.js';
import { count, duration, elapsed, millisOf, time } from './format.js';
import { LogView } from './logs.js';
import { Fragment, h, useRef, useState } from './preact.js';
import { linkHere } from './route.js';
import { button, facts, pending, status, table } from './widgets.js';

/** @import { Run, Task, User } from './types.js' */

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
    task.status === 'RUNNING' ? [rows - first.rows, now.at - first.at] : [Number(task.rowsCommitted), millisOf(task)];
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
      ['Read', count(task.rowsRead)],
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

/** @param {{run: Run, task: Task}} props */
function Rejects({ run, task }) {
  const [cursor, setCursor] = useState('');
  const live = useLive('ListRejects', { runId: run.id, task: task.path, cursor, limit: 20 }, 5000);
  const page = live.data;
  return h(
    'section',
    { 'aria-label': 'Rejected rows' },
    h('h3', null, 'Rejected rows'),
    page
      ? table(
          ['Place', 'Reason', 'Row'],
          page.rejects.map((row) => [row.place, row.reason, h('code', null, row.row)]),
        )
      : pending(live),
    h(
      'p',
      { class: 'pager' },
      cursor && button('First', () => setCursor('')),
      page?.nextCursor && button('Next', () => setCursor(page.nextCursor)),
    ),
  );
}

/** @param {{run: Run, task: Task, logId: string, user: User, explained: boolean}} props */
export function TaskPanel({ run, task, logId, user, explained }) {
  const shown = task.attempts.find((attempt) => attempt.logId === logId) ?? task.attempts.at(-1);
  return h(
    'section',
    { class: 'card', 'aria-label': 'Task' },
    h(
      'div',
      { class: 'title' },
      h('h2', null, task.path, status(task.status)),
      h('div', { class: 'buttons' }, taskActions(run, task, user)),
    ),
    facts([
      ['Type', task.type],
      ['Started', time(task.startTime)],
      ['Time', elapsed(task)],
      ['Waiting', task.waitingFor],
    ]),
    task.error && !explained && h('p', { class: 'problem' }, task.error),
    task.type === 'session' && shown && h(SessionFigures, { task }),
    task.attempts.length > 1 &&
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
          attempt.error && h('span', { class: 'cause', title: attempt.error }, attempt.error),
        ]),
      ),
    shown && h(LogView, { key: shown.logId, runId: run.id, attempt: shown }),
    Number(task.rowsRejected) > 0 && h(Rejects, { run, task }),
  );
}
