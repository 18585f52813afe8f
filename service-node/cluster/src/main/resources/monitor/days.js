// A workflow's tasks by run date, and its backfills.

import { rerunOf } from './actions.js';
import { call, may, useLive } from './api.js';
import { confirmed } from './dialog.js';
import { ACTIVE, duration, shownStatus, sign, word } from './format.js';
import { h, useEffect, useLayoutEffect, useRef, useState } from './preact.js';
import { link, linkHere } from './route.js';
import { backfillButton, startButton } from './start.js';
import { arrowKeys, enteredIn, pending, spoken, status, table } from './widgets.js';
import { worded } from './wording.js';

/** @import { Backfill, Query, Run, Task, User, Workflow } from './types.js' */
/** @typedef {{date: string, runs: Run[], shown: Run | undefined}} Day */

const DAYS = 14;
const RUNS_OF_A_DAY = 60;
const MOST_TASKS = 250;
const MOST_BACKFILLS = 5;

/** @param {string} date @param {number} days */
const shifted = (date, days) => new Date(Date.parse(date) + days * 86_400_000).toISOString().slice(0, 10);

/** Differs whenever the run's tasks may. @param {Run} run */
const stampOf = (run) =>
  `${run.id} ${run.status} ${run.recoveries.length} ${ACTIVE.includes(run.status) && run.workingMillis}`;

/** The tasks of these runs, by run and path. One that has ended is asked for once. @param {Run[]} runs */
function useTasks(runs) {
  const [known, setKnown] = useState(/** @type {Record<string, {stamp: string, tasks: Map<string, Task>}>} */ ({}));
  useEffect(() => {
    const missing = runs.filter((run) => known[run.id]?.stamp !== stampOf(run));
    const entries = missing.map(async (run) => {
      const { tasks } = await call('GetRun', { runId: run.id, brief: true });
      return [run.id, { stamp: stampOf(run), tasks: new Map(tasks.map((task) => [task.path, task])) }];
    });
    // A call that fails is made again with the next list.
    Promise.all(entries).then(
      (found) => found.length > 0 && setKnown((old) => ({ ...old, ...Object.fromEntries(found) })),
      () => {},
    );
  });
  return known;
}

/** @param {string} look @param {string} title @param {string} href */
const cell = (look, title, href, tabIndex = -1) =>
  h('a', { class: `cell ${look}`, title, href, tabIndex }, spoken(sign(look), title));

/** @param {string} verb @param {string} date */
const dated = (verb, date) => [verb, h('span', { class: 'unseen' }, ` for ${date}`)];

/** @param {string} workflow @param {Day} day */
function otherRuns(workflow, { date, runs, shown }) {
  const needy = runs.some((run) => run !== shown && run.recoverable);
  const label = `${runs.length - 1}${runs.length === RUNS_OF_A_DAY ? ' or more' : ''} other runs${needy ? ', of which some need a person' : ''}`;
  const href = link('runs', { workflow, date });
  return (
    runs.length > 1 &&
    h(
      'a',
      { href, class: needy ? 'held' : '', title: label, tabIndex: -1 },
      spoken(`+${runs.length - 1}${needy ? '!' : ''}`, label),
    )
  );
}

/** @param {{workflow: Workflow, days: Day[], user: User}} props */
function Grid({ workflow: { name, tasks }, days, user }) {
  const known = useTasks(days.flatMap((day) => day.shown ?? []));
  const loops = tasks.filter((task) => task.type === 'for-each').map((task) => `${task.path}.`);
  const rows = tasks.filter((task) => !loops.some((loop) => task.path.startsWith(loop)));
  const frame = useRef(/** @type {HTMLDivElement | null} */ (null));
  useLayoutEffect(() => frame.current?.scrollTo(frame.current.scrollWidth, 0), []);
  const last = days.findLast((day) => day.shown);
  /** @param {string} heading @param {(day: Day) => import('./types.js').Children} content */
  const row = (heading, content) =>
    h(
      'tr',
      { key: heading },
      h('th', { scope: 'row', title: heading }, heading),
      days.map((day) => h('td', null, content(day))),
    );
  /** @param {string} path @param {Day} day */
  const ofTask = (path, { date, shown }) => {
    const task = shown && known[shown.id]?.tasks.get(path);
    const title = task && `${path} on ${date}: ${word(shownStatus(task))}, ${duration(Number(task.workingMillis))}`;
    return task && cell(shownStatus(task), title ?? '', link(`runs/${shown.id}`, { task: path }));
  };
  return h(
    'div',
    {
      class: 'days',
      ref: frame,
      onKeyDown: arrowKeys,
      tabIndex: last ? undefined : 0,
      role: 'group',
      'aria-label': 'Tasks by run date',
    },
    h(
      'table',
      null,
      h(
        'thead',
        null,
        h(
          'tr',
          null,
          h('th', { scope: 'col' }, days[0]?.date.slice(0, 4)),
          days.map(({ date }) => h('th', { scope: 'col' }, date.slice(5))),
        ),
      ),
      h(
        'tbody',
        null,
        may(user, 'OPERATOR', name) &&
          row('New run', ({ date, shown }) =>
            shown && !shown.onlyTask
              ? startButton(dated('Rerun', date), { ...rerunOf(shown), runDate: date }, user, 'plain')
              : startButton(dated('Start', date), { workflow: name, runDate: date }, user, 'plain'),
          ),
        row('Last run', (day) => {
          const { date, shown } = day;
          const title =
            shown &&
            `Run ${shown.id}${shown.instance && ` of instance ${shown.instance}`} for ${date}: ${word(shown.status)}${shown.onlyTask && `, only ${shown.onlyTask}`}`;
          return (
            shown && [
              cell(shown.status, title ?? '', link(`runs/${shown.id}`), day === last ? 0 : -1),
              otherRuns(name, day),
            ]
          );
        }),
        rows.slice(0, MOST_TASKS).map(({ path }) => row(path, (day) => ofTask(path, day))),
      ),
    ),
    rows.length > MOST_TASKS && h('small', null, `The first ${MOST_TASKS} of ${rows.length} tasks`),
  );
}

/** @param {Backfill} backfill */
const steering = ({ id, status }) =>
  status === 'RUNNING'
    ? confirmed('Stop', `backfill ${id}`, 'It starts no further run. Those that are under way go on.', (send) =>
        send('StopBackfill', { id }),
      )
    : status !== 'SUCCEEDED' &&
      confirmed('Continue', `backfill ${id}`, 'It recovers its runs that did not succeed, and goes on.', (send) =>
        send('ContinueBackfill', { id }),
      );

/** @param {{workflow: string, user: User}} props */
function Backfills({ workflow, user }) {
  const all = useLive('ListBackfills', { workflow }, 2000).data?.backfills ?? [];
  const rows = all
    .filter((each, number) => number < MOST_BACKFILLS || each.status !== 'SUCCEEDED')
    .map((each) => [
      `${each.id}: ${each.from} to ${each.to}`,
      status(each.status),
      `${each.succeeded} of ${each.total} succeeded${each.skipped ? `, and ${each.skipped} had before` : ''}`,
      worded(each.error || each.waitingFor),
      may(user, 'OPERATOR', workflow) && steering(each),
    ]);
  return rows.length > 0 ? table(['Backfill', 'Status', 'Runs', 'Note', ''], rows) : null;
}

/** @param {{workflow: Workflow, query: Query, user: User}} props */
export function DaysCard({ workflow, query, user }) {
  const { name, today } = workflow;
  const to = /^2\d{3}-\d\d-\d\d$/.test(query.to ?? '') && Date.parse(query.to ?? '') ? (query.to ?? '') : today;
  const from = shifted(to, 1 - DAYS);
  const wanted = { fromDate: from, toDate: to, group: 'RUN_DATE', groupLimit: RUNS_OF_A_DAY, byLastStart: true };
  const live = useLive('ListRuns', { workflow: name, ...wanted, limit: DAYS * RUNS_OF_A_DAY }, 3000);
  const days = Array.from({ length: DAYS }, (_, number) => {
    const date = shifted(from, number);
    const runs = live.data?.runs.filter((run) => (run.runDate || run.startTime?.slice(0, 10)) === date) ?? [];
    return { date, runs, shown: runs.find((run) => !run.onlyTask) ?? runs[0] };
  });
  /** @param {Event} event */
  const onChange = (event) => {
    location.hash = linkHere({ to: enteredIn(event) });
  };
  return h(
    'section',
    { class: 'card', 'aria-label': 'Run dates' },
    h(
      'div',
      { class: 'title' },
      h('h2', null, 'Run dates'),
      h(
        'div',
        { class: 'buttons' },
        h('a', { href: linkHere({ to: shifted(to, -DAYS) }) }, 'Earlier'),
        h('a', { href: linkHere({ to: shifted(to, DAYS) }) }, 'Later'),
        h('input', { type: 'date', value: to, onChange, 'aria-label': 'Last day shown' }),
        backfillButton(name, from, to, user),
      ),
    ),
    live.data ? h(Grid, { workflow, days, user }) : pending(live),
    h(Backfills, { workflow: name, user }),
  );
}
